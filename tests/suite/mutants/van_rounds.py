from itertools import permutations, product

from verifiers.rules.kit import document, table
from verifiers.rules.van_rounds import RULES
from verifiers.rules.van_rounds_data import STARTS


def mutants(case, plan, terms):
    changed = _waves(case, plan) if isinstance(plan, list) else _day(case, plan)
    yield from product(RULES, list(changed))


def _without(plan, stops):
    return [route | {"stops": [stop for stop in route["stops"] if stop not in stops]} for route in plan["routes"]]


def _day(case, plan):
    routes, vehicles = plan["routes"], [row["vehicle"] for row in table(case.parent / "fleet.csv")]
    orders = [row["order"] for row in table(case / "orders.csv")]
    yield {"routes": routes[1:]}
    for route, vehicle in product(routes, vehicles):
        yield {"routes": [*_without(plan, route["stops"]), route | {"vehicle": vehicle}]}
    for order, start in product(orders[:6], STARTS):
        yield {"routes": [*_without(plan, [order]), {"vehicle": "EV", "start": start, "stops": [order]}]}


def _waves(case, plan):
    waves = range(len(document(case / "day.json")["waves"]))
    for source, target in permutations(waves, 2):
        for stop in (stop for route in plan[source]["routes"] for stop in route["stops"] if abs(source - target) == 1):
            moved = [{"routes": _without(decision, [stop])} for decision in plan]
            moved[target]["routes"].append({"vehicle": "VAN", "stops": [stop]})
            yield moved
    for wave in waves:
        stops = [stop for route in plan[wave]["routes"] for stop in route["stops"]]
        for routes in [stops], [[stop] for stop in stops]:
            for vehicle in "VAN", "BIKE":
                yield [
                    *plan[:wave],
                    {"routes": [{"vehicle": vehicle, "stops": one} for one in routes]},
                    *plan[wave + 1 :],
                ]
