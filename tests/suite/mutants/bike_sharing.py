from itertools import permutations

from verifiers.rules.kit import keyed, table


def mutants(case, plan, terms):
    stations = keyed(table(case / "stations.csv"), "station")
    if "cost_per_km" in terms:
        return _routes(stations, plan["routes"], terms)
    idle = {"runs": [], "changes": {}, "valets": []}
    firsts = _runs(case, stations, terms) if "run_cost" in terms else _changes(stations, terms)
    # The first round's change is alone, but a valet stays on unless the rule under test is the booking.
    return (
        (rule, [idle | first, *[idle | {"valets": first.get("valets", []) * (rule != "booking")}] * (len(plan) - 1)])
        for rule, first in firsts
    )


def _routes(stations, routes, terms):
    def alone(name, vehicle="VAN"):
        row = stations[name]
        short = int(row["target"]) + int(row["flagged"]) - int(row["bikes"])
        return {"vehicle": vehicle, "load": max(0, short), "stops": [name]}

    yield "coverage", {"routes": routes[1:]}
    yield "fleet", {"routes": [alone(stop) for route in routes for stop in route["stops"]]}
    for name in stations:
        for rule in "closed", "needless":
            yield rule, {"routes": [*routes, alone(name)]}
    for route in routes:
        others = [one for one in routes if one is not route]
        yield "load", {"routes": [*others, route | {"load": 0}]}
        yield "trailer", {"routes": [*others, route | {"vehicle": "VAN+T"}]}
        yield "spares", {"routes": [*others, route | {"vehicle": "VAN+T", "load": terms["spare_bikes"] + 1}]}


def _runs(case, stations, terms):
    lanes, busy, easy = keyed(table(case / "cycle_km.csv"), "from"), set(), []
    for start, to in permutations(stations, 2):
        run = {"from": start, "to": to, "bikes": 1}
        far = float(lanes[start][to]) > terms["reach_km"]
        steep = int(stations[to]["height_m"]) - int(stations[start]["height_m"]) > terms["climb_m"]
        if far or steep:
            yield "reach" if far else "climb", {"runs": [run]}
            continue
        yield "once", {"runs": [run, run]}
        yield "trike-load", {"runs": [run | {"bikes": terms["trike_load"] + 1}]}
        yield "stock", {"runs": [run | {"bikes": int(stations[start]["bikes"]) + 1}]}
        if not busy & {start, to}:
            busy |= {start, to}
            easy.append(run)
    yield "riders", {"runs": easy}


def _changes(stations, terms):
    def rooms(rows):
        return {row["station"]: int(row["docks"]) - int(row["bikes"]) for row in rows}

    if "crew_fee" in terms:
        rows = [row for row in stations.values() if row["district"] == "D1" and row["site"] != terms["quiet_code"]]
        fullest = sorted(rows, key=lambda row: -int(row["bikes"]))[: terms["crew_stops"]]
        yield "crew-stops", {"changes": {row["station"]: -1 for row in rows}}
        yield "crew-lifts", {"changes": {row["station"]: -int(row["bikes"]) for row in fullest}}
        yield "store", {"changes": rooms(rows[:3])}
        yield from (("quiet", {"changes": {name: -1}}) for name in stations)
        return
    cage, wide = (
        terms["cage_bikes"],
        [n for n, row in stations.items() if float(row["footway_m"]) >= terms["footway_m"]],
    )
    yield "cages", {"changes": {wide[0]: -1}}
    yield "lorry", {"changes": {name: -(int(row["bikes"]) // cage * cage) for name, row in stations.items()}}
    yield "valets", {"valets": wide}
    yield "booking", {"valets": wide[:1]}
    yield from (("footway", {"valets": [name]}) for name in stations)
