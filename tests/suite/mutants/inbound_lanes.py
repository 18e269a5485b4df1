from itertools import product

from verifiers.rules.inbound_lanes_data import Season


def mutants(case, plan, terms):
    season, via = Season(case, terms), plan["via"]
    yield "service", {"docks": [], "via": {}}
    yield "route", plan | {"docks": plan["docks"][1:]}
    yield "docks", plan | {"docks": list(season.docks)}
    for (name, flow), dock in product(season.flows.items(), plan["docks"]):
        moved = plan | {"via": via | {name: dock}}
        if not season.permitted(flow, dock):
            yield "dangerous", moved
        else:
            yield "one-dock" if season.in_time(flow, dock) else "transit", moved
    for dock in plan["docks"]:
        able = [
            name for name, flow in season.flows.items() if season.permitted(flow, dock) and season.in_time(flow, dock)
        ]
        yield "dock-capacity", {"docks": [dock], "via": dict.fromkeys(able, dock)}
