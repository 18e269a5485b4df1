from itertools import permutations, product

from verifiers.rules.store_runs_data import DEPOT, STARTS, Day


def mutants(case, plan, terms):
    day, routes, carried = Day(case, terms), plan["routes"], plan["carrier"]
    alone = [{"vehicle": vehicle, "start": start} for vehicle, start in product(day.fleet, STARTS)]

    def with_route(route, carrier=()):
        """The plan with these orders taken out of it, and given to a new route or to the carrier."""
        moved = {*route["stops"], *carrier} - {DEPOT}
        rest = [one | {"stops": [stop for stop in one["stops"] if stop not in moved]} for one in routes]
        return {"routes": [*rest, route], "carrier": [*(one for one in carried if one not in moved), *carrier]}

    due, idle = [name for name in day.orders if name not in day.cancelled], alone[0] | {"stops": []}
    yield "service", {"routes": routes[1:], "carrier": carried}
    for count in range(1, len(ambient := [name for name in due if not day.orders[name].chilled])):
        yield "carrier-limit", with_route(idle, ambient[:count])
        yield "carrier-limit", with_route(idle, ambient[-count:])
    for name, lorry in product(day.orders, alone):
        yield "cancelled" if name in day.cancelled else "access", with_route(lorry | {"stops": [name]})
    for name in due:
        yield "carrier-goods", with_route(idle, [name])
    for vehicle in day.fleet:
        spare = [{"vehicle": vehicle, "start": STARTS[0], "stops": [DEPOT]}] * int(day.fleet[vehicle]["available"])
        yield "fleet", plan | {"routes": routes + spare}
    for route, lorry in product(routes, alone):
        for rule in "cages", "empties", "window", "shift", "chilled-time":
            yield rule, with_route(route | lorry)
        yield "trips", with_route(route | {"stops": [*route["stops"], DEPOT, DEPOT]})
    for pair, lorry in product(permutations(due[:8], 2), alone):
        for rule in "shift", "chilled-time":
            yield rule, with_route(lorry | {"stops": [*pair]})
