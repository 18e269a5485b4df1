from itertools import permutations

from verifiers.rules.kit import keyed, minutes, table


def mutants(case, plan, terms):
    """The rules that only waves have are broken by the solver that is ignorant of them."""
    return () if "picking_min" in terms else _static(case, plan, terms)


def _static(case, plan, terms):
    orders, fleet = keyed(table(case / "orders.csv"), "order"), keyed(table(next(case.glob("fleet.*"))), "vehicle")
    routes, carried = plan["routes"], plan["carrier"]
    biggest, *_, smallest = fleet

    def route_for(*stops, vehicle=smallest):
        """The plan with these orders moved to a route of their own, which starts an hour before the first slot."""
        rest = [route | {"stops": [stop for stop in route["stops"] if stop not in stops]} for route in routes]
        own = {"vehicle": vehicle, "start": minutes(orders[stops[0]]["slot_from"]) - 60, "stops": list(stops)}
        return {"routes": [*rest, own], "carrier": [name for name in carried if name not in stops]}

    def last_route(plan, **changes):
        return plan | {"routes": [*plan["routes"][:-1], plan["routes"][-1] | changes]}

    yield "coverage", plan | {"routes": routes[1:]}
    singles = [route_for(stop)["routes"][-1] for route in routes for stop in route["stops"] if stop != "DEPOT"]
    yield "fleet", plan | {"routes": singles}
    for name, order in orders.items():
        alone = route_for(name)
        if order.get("status", "") == terms.get("hold_status"):
            yield "held", alone
        if order.get("zone", "") == terms.get("electric_zone"):
            yield "zone", route_for(name, vehicle=biggest)
        if order.get("access", "") == terms.get("narrow_code"):
            yield "access", route_for(name, vehicle=biggest)
        if order.get("goods", "") == terms.get("carrier_barred"):
            yield "carrier", {"routes": alone["routes"][:-1], "carrier": [*carried, name]}
        yield "slot", last_route(alone, start=minutes(order["slot_to"]))
        yield "trips", last_route(alone, stops=[name, *["DEPOT"] * terms.get("max_trips", 1)])
        if minutes(order["slot_from"]) <= 8 * 60:
            yield "depot-hours", last_route(alone, start=4 * 60)
        if minutes(order["slot_from"]) >= 13 * 60:
            yield "shift", last_route(alone, start=7 * 60)
    for a, b in permutations(orders.values(), 2):
        totes, spaces = int(a["totes"]) + int(b["totes"]), int(fleet[smallest]["tote_spaces"])
        if totes > spaces:
            yield "totes", route_for(a["order"], b["order"])
        elif "empties" in a and int(a["empties"]) / terms["empties_per_space"] + int(b["totes"]) > spaces:
            yield "empties", route_for(a["order"], b["order"])
    for route in routes if "range_km" in terms else ():
        yield "range", plan | {"routes": [one | {"vehicle": "EV"} if one is route else one for one in routes]}
