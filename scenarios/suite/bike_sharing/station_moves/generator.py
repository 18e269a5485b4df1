"""Three towns, each round's forecast and outcome, and last month's paperwork, which obeys the rules."""

from random import Random

from scenarios.suite.bike_sharing.city import Record
from scenarios.suite.bike_sharing.station_moves.town import Town, whole
from scenarios.suite.bike_sharing.station_moves.work_logs import crew_logs, festival_logs, trike_logs
from scenarios.suite.kit import Draw, csv_file, emails, json_file
from verifiers.rules.station_moves_data import importance

STARTS = {"may": "2026-05-11", "september": "2026-09-14"}
EMAILS = {
    "trikes": (
        ("2026-04-02", "Workshop", "Rota", "The people under on_repairs in the rota are ours for that hour."),
        ("2026-04-03", "Desk", "Re: Rota", "Only if it is quiet! Everyone under riders can be sent out."),
    ),
    "crews": (
        ("2026-03-09", "Workshop", "Inspections", "We wish to inspect each collected cycle before it is reissued."),
        ("2026-03-10", "Contractor", "Re: Inspections", "That would stop us reusing them on the same night."),
    ),
    "lorries": (
        ("2026-06-01", "Police", "Closures", "No lorry is to reach the stations in police_closures.csv on those days."),
        ("2026-06-02", "Organisers", "Re: Closures", "Your passes should get you through. We are asking."),
    ),
}


def common(draw: Draw) -> dict[str, bytes]:
    town, dice, terms = Town(draw), draw.dice, draw.terms
    accuracy, refunds = [], []
    for day, means in enumerate([*town.means(dice), *town.means(dice)], 1):
        for name, flow in town.outcome(dice, means).items():
            accuracy.append({"sample": day, "station": name, "expected": round(means[name], 1), "actual": flow})
            if dice.random() < 0.2:
                hires, returns = dice.randint(0, 9), dice.randint(0, 6)
                charged = hires * terms["empty_cost"] * importance(town.stations[name], terms)
                counts = {"sample": day, "station": name, "lost_hires": hires, "refused_returns": returns}
                refunds.append(counts | {"charged": charged + returns * terms["full_cost"]})
    logs = {"trikes": trike_logs, "crews": crew_logs, "lorries": festival_logs}[town.way]
    tables = {"history/accuracy": accuracy, "history/losses": refunds} | logs(town, dice)
    tables["stations"] = list(town.stations.values())
    if town.way == "trikes":
        tables["cycle_km"] = town.roads()
    if town.way == "crews":
        tables["stations"], tables["boundary_changes"] = _boundaries(town, dice)
    return {f"{name}.csv": csv_file(rows) for name, rows in tables.items()} | {"emails.txt": emails(*EMAILS[town.way])}


def generate(draw: Draw) -> dict[str, bytes]:
    town, dice, faults, bikes = Town(draw), draw.dice, list[Record](), {}
    for name, station in town.stations.items():
        docks = dice.sample(range(1, station["docks"] + 1), dice.choice([0, 0, 0, 2, 5, 8]))
        tickets = [{"station": name, "dock": dock, "mended": "yes" * (dice.random() < 0.25)} for dock in docks]
        faults += tickets + tickets[::3]
        working = station["docks"] - sum(not ticket["mended"] for ticket in tickets)
        bikes[name] = min(max(0, round(working * (0.5 + 0.7 * town.pulls[name][1])) + dice.randint(-4, 4)), working)
    start: Record = {"date": STARTS.get(draw.case, "2026-07-14"), "bikes": bikes}
    periods: list[Record] = [{"period": period} for period in town.periods]
    for period in periods if town.way == "trikes" else ():
        period |= {"riders": len(bikes) // 6 + dice.randint(1, 2), "on_repairs": dice.randint(0, 1 + len(bikes) // 25)}
    for period in periods if town.way == "crews" else ():
        period["roster"] = " ".join(sorted(dice.sample(town.districts, draw.terms["crews"])))
    means = town.means(dice)
    tables = {
        "periods": periods,
        "dock_faults": [{"ticket": 5000 + number} | fault for number, fault in enumerate(faults)],
        "expected": [{"period": name} | whole(flows) for name, flows in zip(town.periods, means, strict=True)],
        "future/actual": [town.outcome(dice, flows) for flows in means],
    } | {f"future/forecast-{number}": town.forecast(dice, flows) for number, flows in enumerate(means, 1)}
    if town.way == "lorries":
        closed = ((period, dice.sample(town.names, len(bikes) // 8)) for period in town.periods)
        tables["police_closures"] = [{"period": period, "station": name} for period, some in closed for name in some]
    start |= {} if town.way == "trikes" else {"store": len(bikes)}
    return {f"{name}.csv": csv_file(rows) for name, rows in tables.items()} | {"start.json": json_file(start)}


def _boundaries(town: Town, dice: Random) -> tuple[list[Record], list[Record]]:
    """The station list as it was printed, and changes that have been made or, if they do not hold, only proposed."""
    printed, changes = {name: dict(row) for name, row in town.stations.items()}, []
    for number, name in enumerate(dice.sample(town.names, len(town.names) // 6)):
        true, ahead = printed[name]["district"], number % 4 == 3
        at = town.districts.index(true)
        other, made = town.districts[at - 1 if at else 1], "boundaries_moved" in town.terms and not ahead
        printed[name]["district"], value = (other, true) if made else (true, other)
        effective = "2026-11-02" if ahead else "2026-02-02"
        changes.append({"effective": effective, "station": name, "field": "district", "value": value})
    return list(printed.values()), changes
