from itertools import permutations

from verifiers.rules.station_moves import episode
from verifiers.rules.station_moves_data import Scheme, lifts_a_bike, trike_load


def mutants(case, plan, terms):
    """The reference up to some round, then one bad decision, and nothing after but valets that stay on."""
    scheme, idle = Scheme(case, terms), {"runs": [], "changes": {}, "valets": []}
    yield "service", [idle] * len(plan)
    rounds = episode(case, case.parents[1] / "future" / case.name, terms, print)
    states = [next(rounds), *map(rounds.send, plan[:-1])]
    edits = {"trikes": _runs, "crews": _crews, "lorries": _lorries}[terms["worked_by"]]
    for at in reversed(range(1, len(plan))):
        for rule, edit in edits(scheme, states[at], terms):
            bad = idle | {"valets": sorted(scheme.booked(plan[:at])) if "cage_bikes" in terms else []} | edit
            yield rule, [*plan[:at], bad, *[idle | {"valets": bad["valets"]}] * (len(plan) - at - 1)]


def _runs(scheme, state, terms):
    barred, resting = scheme.barred(len(state["earlier"]) + 1), scheme.resting(state["earlier"])
    runs = [{"from": start, "to": to, "bikes": 1} for start, to in permutations(scheme.stations, 2)]
    fine = []
    for run in sorted(runs, key=scheme.km):
        start, to, ends = scheme.stations[run["from"]], scheme.stations[run["to"]], {run["from"], run["to"]}
        rise = int(to["height_m"]) - int(start["height_m"])
        faults = {
            "stock": not state["bikes"][run["from"]] or state["bikes"][run["to"]] == scheme.docks[run["to"]],
            "reach": scheme.km(run) > terms["reach_km"],
            "climb": rise > terms["climb_m"],
            "river": start["bank"] != to["bank"] and "river_barred" in terms,
            "pedestrian": ends & barred.keys(),
            "repeat-call": ends & resting,
        }
        if len(broken := [rule for rule, fault in faults.items() if fault]) == 1:
            yield broken[0], {"runs": [run]}
        if not broken:
            fine.append(run)
            yield "once", {"runs": [run, run]}
            yield "trike-load", {"runs": [run | {"bikes": trike_load(rise, terms) + 1}]}
    for rule, ranked in ("riders", fine), ("mileage", fine[::-1]):
        apart = []
        for run in ranked:
            if not any({run["from"], run["to"]} & {one["from"], one["to"]} for one in apart):
                yield rule, {"runs": (apart := [*apart, run])}


def _crews(scheme, state, terms):
    bikes, districts, barred = state["bikes"], {}, scheme.barred(1)
    yield from (("quiet", {"changes": {name: -1}}) for name in barred)
    for name in sorted(bikes.keys() - barred, key=lambda name: (-bikes[name], name)):
        districts.setdefault(scheme.stations[name]["district"], []).append(name)
    yield "crews", {"changes": {names[0]: -1 for names in districts.values()}}
    drops = {}
    for names in districts.values():
        yield "nights-running", {"changes": {names[0]: -1}}
        yield "crew-stops", {"changes": dict.fromkeys(names[: terms["crew_stops"] + 1], -1)}
        yield "crew-lifts", {"changes": {name: -bikes[name] for name in names[: terms["crew_stops"]]}}
        level = [name for name in names if lifts_a_bike(scheme.stations[name], terms) == 1]
        for name in level[-2:]:
            yield "store", {"changes": (drops := drops | {name: scheme.docks[name] - bikes[name]})}


def _lorries(scheme, state, terms):
    bikes, cage, barred = state["bikes"], terms["cage_bikes"], scheme.barred(len(state["earlier"]) + 1)
    free, drops = [name for name in bikes if name not in barred], {}
    wide = [name for name, row in scheme.stations.items() if float(row["footway_m"]) >= terms["footway_m"]]
    yield from (("closure", {"changes": {name: -cage}}) for name in barred)
    yield "lorry", {"changes": {name: -(bikes[name] // cage * cage) for name in free}}
    yield from (("valets", {"valets": sorted({*scheme.booked(state["earlier"]), *wide[:count]})}) for count in (1, 2))
    yield "booking", {"valets": []}
    yield "footway", {"valets": [name for name in bikes if name not in wide][:1]}
    for name in free:
        yield "cages", {"changes": {name: -1}}
        yield "store", {"changes": (drops := drops | {name: (scheme.docks[name] - bikes[name]) // cage * cage})}
