from itertools import combinations, permutations, product

from verifiers.rules.kit import document, table
from verifiers.rules.van_rounds_data import STARTS


def mutants(case, plan, terms):
    changed = _waves(case, plan) if isinstance(plan, list) else _day(case, plan)
    return ((None, one) for one in changed)


def _without(plan, stops):
    return [route | {"stops": [stop for stop in route["stops"] if stop not in stops]} for route in plan["routes"]]


def _day(case, plan):
    routes, vehicles = plan["routes"], [row["vehicle"] for row in table(case.parent / "fleet.csv")]
    orders = [row["order"] for row in table(case / "orders.csv")]
    yield {"routes": routes[1:]}
    for route, vehicle in product(routes, vehicles):
        yield {"routes": [*_without(plan, route["stops"]), route | {"vehicle": vehicle}]}
    for source, target in permutations(routes, 2):
        for stop, at in product(source["stops"][:3], range(len(target["stops"]) + 1)):
            longer = target | {"stops": [*target["stops"][:at], stop, *target["stops"][at:]]}
            yield {"routes": [*_without(plan, longer["stops"]), longer]}
    for order, start in product(orders[:6], STARTS):
        yield {"routes": [*_without(plan, [order]), {"vehicle": "EV", "start": start, "stops": [order]}]}


def _waves(case, plan):
    waves = range(len(document(case / "day.json")["waves"]))
    totes = {row["order"]: int(row["totes"]) for row in table(case.parents[1] / "future" / case.name / "orders.csv")}
    for source, target in permutations(waves, 2):
        for stop in (stop for route in plan[source]["routes"] for stop in route["stops"] if abs(source - target) == 1):
            moved = [{"routes": _without(decision, [stop])} for decision in plan]
            moved[target]["routes"].append({"vehicle": "VAN", "stops": [stop]})
            yield moved
    for wave in waves:
        stops = [stop for route in plan[wave]["routes"] for stop in route["stops"]]
        for vehicle in "VAN", "BIKE":
            for routes in [stops], [[stop] for stop in stops]:
                yield [*plan[:wave], {"routes": _on(vehicle, routes)}, *plan[wave + 1 :]]
        for some in (some for count in (3, 4, 5) for some in combinations(stops, count)):
            if 14 < sum(totes[stop] for stop in some) < 18:
                routes = _on("BIKE", [[*some]]) + _on("VAN", [[stop] for stop in stops if stop not in some])
                yield [*plan[:wave], {"routes": routes}, *plan[wave + 1 :]]


def _on(vehicle, routes):
    return [{"vehicle": vehicle, "stops": stops} for stops in routes]
