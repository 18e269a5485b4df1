from itertools import combinations

from verifiers.rules.order_picking_data import Floor, location_of


def mutants(case, plan, terms):
    floor, batches = Floor(case, terms, {}), plan["batches"]

    def holding(batch, orders):
        places = sorted(place for name in orders for place, _ in floor.orders[name].picks)
        return batch | {"orders": [*orders], "route": [*map(location_of, places)]}

    def with_batch(orders, picker=""):
        """The plan with these orders taken out of it, and put in a batch of their own that comes first."""
        rest = [holding(one, [name for name in one["orders"] if name not in orders]) for one in batches]
        return {"batches": [holding({"picker": picker}, orders), *rest]}

    yield "service", {"batches": batches[1:]}
    yield "route", {"batches": [one | {"route": []} for one in batches]}
    yield "departure", {"batches": [holding(one, [name]) for one in batches for name in one["orders"]]}
    for picker in floor.pickers:
        for name in floor.orders:
            for rule in ("together", "printed", "sign-off") if name in floor.due else ("held",):
                yield rule, with_batch([name], picker)
        for limit, most in floor.limits.items():
            heaviest = sorted(floor.due, key=lambda name: -floor.orders[name].loads.get(limit, 0))
            for count in range(2, min(int(most), 8) + 2):
                yield limit.partition(":")[0], with_batch(heaviest[:count], picker)
        for three in combinations([name for name in floor.due if floor.orders[name].loads["locked-boxes"]], 3):
            yield "locked-boxes", with_batch(three, picker)
        for pair in combinations(floor.due[:14], 2):
            yield from ((rule, with_batch(pair, picker)) for rule in floor.clashes)
        for first in range(len(floor.due)):
            yield "vans", with_batch(floor.due[first : first + 3], picker)
        for batch in batches:
            for name in (name for name in floor.due if name not in batch["orders"]):
                yield "positions", with_batch([*batch["orders"], name], picker)
