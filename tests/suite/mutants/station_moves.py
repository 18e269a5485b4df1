from itertools import permutations

from verifiers.rules.station_moves_data import Scheme


def mutants(case, plan, terms):
    """Mostly the reference with another last round, which no later round depends on."""
    scheme = Scheme(case, terms)
    yield "service", [{"runs": [], "changes": {}, "valets": []}] * len(plan)
    lasts = _runs(scheme, terms) if terms["worked_by"] == "trikes" else _changes(scheme, plan, terms)
    for rule, last in lasts:
        yield rule, [*plan[:-1], plan[-1] | last]


def _runs(scheme, terms):
    busy, easy = set(), []
    for start, to in permutations(scheme.stations, 2):
        run = {"from": start, "to": to, "bikes": 1}
        rise = int(scheme.stations[to]["height_m"]) - int(scheme.stations[start]["height_m"])
        far, steep = scheme.km(run) > terms["reach_km"], rise > terms["climb_m"]
        if far or steep:
            yield "reach" if far else "climb", {"runs": [run]}
            continue
        yield from ((rule, {"runs": [run]}) for rule in ("river", "repeat-call", "pedestrian"))
        yield "once", {"runs": [run, run]}
        if not (busy & {start, to}):
            busy |= {start, to}
            easy.append(run)
            yield "riders", {"runs": [*easy]}
        yield "trike-load", {"runs": [run | {"bikes": terms["trike_load"] + 1}]}


def _changes(scheme, plan, terms):
    cage = terms.get("cage_bikes", 1)
    for name, docks in scheme.docks.items():
        yield "stock", {"changes": {name: -cage * (docks // cage + 1)}}
        yield from ((rule, {"changes": {name: -1}}) for rule in ("quiet", "closure", "nights-running", "cages"))
        yield "store", {"changes": plan[-1]["changes"] | {name: 2 * cage}}
        if terms["worked_by"] == "lorries":
            kept = sorted(scheme.booked(plan[:-1]))
            yield "footway", {"valets": [*kept, name]}
            yield "booking", {"valets": kept[1:]}
