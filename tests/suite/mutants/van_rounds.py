from itertools import permutations, product

from verifiers.rules import van_rounds_data as data
from verifiers.rules.kit import document, minutes, table
from verifiers.rules.van_rounds import Route, breaches
from verifiers.rules.van_rounds_data import STARTS


def mutants(case, plan, terms):
    changed = _waves(case, plan, terms) if isinstance(plan, list) else _day(case, plan, terms)
    return ((None, one) for one in changed)


def _overloaded(case, vehicle, start, rows, terms, rule):
    """The stops of a route that takes the largest of these orders that it can, until it breaks just this rule."""
    route, places = (
        Route(data.fleet(table(case.parent / "fleet.csv"), terms)[vehicle], minutes(start), []),
        data.places(case),
    )
    orders = [data.order(row, places, terms) for row in rows if row["order"] not in data.void(rows, terms)]
    for order in sorted(orders, key=lambda one: -one.totes):
        for at in range(len(route.stops) + 1) if order.ready <= route.start and not order.packed_in else ():
            longer = route._replace(stops=[*route.stops[:at], order, *route.stops[at:]])
            if (broken := {name for name, _ in breaches(longer, terms)}) == {rule}:
                return [stop.name for stop in longer.stops]
            if not broken:
                route = longer
                break
    return []


def _without(plan, stops):
    return [route | {"stops": [stop for stop in route["stops"] if stop not in stops]} for route in plan["routes"]]


def _day(case, plan, terms):
    routes, vehicles = plan["routes"], [row["vehicle"] for row in table(case.parent / "fleet.csv")]
    orders = [row["order"] for row in table(case / "orders.csv")]
    yield {"routes": routes[1:]}
    for start in STARTS:
        stops = _overloaded(case, "DIESEL", start, data.booked(case, terms), terms, "payload")
        yield {"routes": [*_without(plan, stops), {"vehicle": "DIESEL", "start": start, "stops": stops}]}
    for route, vehicle in product(routes, vehicles):
        yield {"routes": [*_without(plan, route["stops"]), route | {"vehicle": vehicle}]}
    for source, target in permutations(routes, 2):
        for stop, at in product(source["stops"][:3], range(len(target["stops"]) + 1)):
            longer = target | {"stops": [*target["stops"][:at], stop, *target["stops"][at:]]}
            yield {"routes": [*_without(plan, longer["stops"]), longer]}
    for order, start in product(orders[:6], STARTS):
        yield {"routes": [*_without(plan, [order]), {"vehicle": "EV", "start": start, "stops": [order]}]}


def _waves(case, plan, terms):
    times, rows = document(case / "day.json")["waves"], table(case.parents[1] / "future" / case.name / "orders.csv")
    waves = range(len(times))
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
        some = _overloaded(case, "BIKE", times[wave], rows, terms, "totes")
        moved = [{"routes": _without(decision, some)} for decision in plan]
        rest = [[stop] for stop in stops if stop not in some]
        yield [*moved[:wave], {"routes": _on("BIKE", [some]) + _on("VAN", rest)}, *moved[wave + 1 :]]


def _on(vehicle, routes):
    return [{"vehicle": vehicle, "stops": stops} for stops in routes]
