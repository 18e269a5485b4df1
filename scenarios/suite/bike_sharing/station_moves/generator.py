"""Three towns, each round's forecast and outcome, and last month's paperwork, which obeys the rules."""

from collections.abc import Iterator
from math import inf
from random import Random

from scenarios.suite.bike_sharing.city import City, Record
from scenarios.suite.kit import Draw, csv_file, emails, json_file
from verifiers.rules.station_moves_data import ban, bias, importance, lifts_a_bike, trike_load

SITES = ["Street"] * 4 + ["Rail", "Hospital", "Campus", "Park", "Market", "Terrace"]
TIDE = (0.9, 1.2, 0.6, 0.1, -0.1, 0.0, -0.4, -0.9, -1.1, -0.5)  # Towards work, hour by hour.
HOURS = [f"{hour:02}:00" for hour in range(8, 18)]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
STARTS = {"may": "2026-05-11", "september": "2026-09-14"}
OUTLOOKS = 20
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


class Town(City):
    def __init__(self, draw: Draw) -> None:
        dice, self.terms, self.way = draw.world, draw.terms, draw.terms["worked_by"]
        super().__init__(dice, *((160, 3.0) if draw.full else (24, 1.3)))
        self.periods = (HOURS if self.way == "trikes" else DAYS)[: None if draw.full else 5]
        self.districts = [f"D{number}" for number in range(1, 11 if draw.full else 4)]
        self.stations = {name: self._station(dice, name) for name in self.names}
        if not draw.full:  # So few stations might otherwise lack a kind of site that a rule names.
            for name, site in zip(self.names, SITES, strict=False):
                self.stations[name]["site"] = site
        self.pulls = {name: (dice.uniform(-1, 1), dice.uniform(-1, 1)) for name in self.names}

    def _station(self, dice: Random, name: str) -> Record:
        (x, y), row = self.places[name], {"station": name, "docks": dice.randint(18, 32), "site": dice.choice(SITES)}
        if self.way == "trikes":
            return row | {"height_m": round(6 + 11 * abs(y) + dice.uniform(0, 12)), "bank": "NS"[y < 0]}
        if self.way == "lorries":
            return row | {"footway_m": dice.randint(24, 60) / 10}
        rank = sum(self.places[other][0] < x for other in self.names)
        district = self.districts[rank * len(self.districts) // len(self.names)]
        return row | {"land": dice.choice("CCCCCHPR"), "district": district}

    def means(self, dice: Random) -> list[dict[str, float]]:
        """Each period's net inflows, as the forecasters expect them."""
        venues = dice.sample(self.names, len(self.names) // 6) if self.way == "lorries" else []
        shows = {name: (dice.randrange(-1, len(self.periods)), dice.randint(1, 4)) for name in venues}
        periods = []
        for at in range(len(self.periods)):
            flows = {}
            for name, (tidal, steady) in self.pulls.items():
                hourly, daily = 7 * tidal * TIDE[at] + 2.5 * steady, 5 * steady + dice.uniform(-4, 4)
                opens, days = shows.get(name, (0, 0))
                flows[name] = hourly if self.way == "trikes" else daily
                flows[name] += (opens <= at < opens + days) * dice.uniform(34, 46)
            mean = sum(flows.values()) / len(flows)
            periods.append({name: flow - mean for name, flow in flows.items()})
        return periods

    def outlook(self, dice: Random, means: dict[str, float]) -> dict[str, float]:
        """The whole town is busier or quieter, and leans one way, and each station has its own luck."""
        busy, lean, spread = dice.uniform(0.65, 1.35), dice.uniform(-2, 2), 2.5
        return {
            name: mean * busy + lean * self.pulls[name][0] + dice.uniform(-spread, spread)
            for name, mean in means.items()
        }

    def forecast(self, dice: Random, means: dict[str, float]) -> list[Record]:
        if self.way != "lorries":
            return [{"outlook": number} | _whole(self.outlook(dice, means)) for number in range(1, OUTLOOKS + 1)]
        widths = {name: dice.uniform(1, 5) + 0.2 * abs(mean) for name, mean in means.items()}
        return [
            {"outlook": label} | _whole({name: mean + sign * widths[name] for name, mean in means.items()})
            for label, sign in (("low", -1), ("central", 0), ("high", 1))
        ]

    def outcome(self, dice: Random, means: dict[str, float]) -> dict[str, int]:
        flows = self.outlook(dice, means)
        return _whole({name: flow * bias(self.stations[name], self.terms) for name, flow in flows.items()})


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
    log = {"trikes": _runs, "crews": _crew_calls, "lorries": _festival_work}[town.way]
    tables = {"history/accuracy": accuracy, "history/losses": refunds, "history/work": list(log(town, dice))}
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
        "expected": [{"period": name} | _whole(flows) for name, flows in zip(town.periods, means, strict=True)],
        "future/actual": [town.outcome(dice, flows) for flows in means],
    } | {f"future/forecast-{number}": town.forecast(dice, flows) for number, flows in enumerate(means, 1)}
    if town.way == "lorries":
        closed = ((period, dice.sample(town.names, len(bikes) // 8)) for period in town.periods)
        tables["police_closures"] = [{"period": period, "station": name} for period, some in closed for name in some]
    start |= {} if town.way == "trikes" else {"store": len(bikes)}
    return {f"{name}.csv": csv_file(rows) for name, rows in tables.items()} | {"start.json": json_file(start)}


def _whole(flows: dict[str, float]) -> dict[str, int]:
    return {name: round(flow) for name, flow in flows.items()}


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


def _runs(town: Town, dice: Random) -> Iterator[Record]:
    """Each day ends when the next run would pass the day's kilometres."""
    terms = town.terms
    for day in range(1, 9):
        left, runs = terms["day_km"], list[Record]()
        while True:
            period, (start, to) = dice.choice(town.periods), (town.stations[one] for one in dice.sample(town.names, 2))
            km, rise = town.km(start["station"], to["station"]), to["height_m"] - start["height_m"]
            barred = ban(start, period, terms) or ban(to, period, terms)
            crosses = start["bank"] != to["bank"] and "river_barred" in terms
            if barred or crosses or km > terms["reach_km"] or rise > terms["climb_m"]:
                continue
            if (left := left - km) < 0:
                break
            run = {"day": day, "period": period, "from": start["station"], "to": to["station"], "km": km}
            runs.append(run | {"bikes": trike_load(rise, terms) - dice.choice([0, 0, 0, 1, 2])})
        yield from sorted(runs, key=lambda run: run["period"])


def _crew_calls(town: Town, dice: Random) -> Iterator[Record]:
    terms, running = town.terms, dict.fromkeys(town.districts, 0)
    for night in range(1, 29):
        rested = [name for name, nights in running.items() if nights < terms.get("nights_running", inf)]
        worked = sorted(dice.sample(rested, min(len(rested), terms["crews"])))
        running = {name: (nights + 1) * (name in worked) for name, nights in running.items()}
        for district in worked:
            rows = [row for row in town.stations.values() if row["district"] == district]
            rows, lifts = [row for row in rows if not ban(row, "", terms)], terms["crew_lifts"]
            for row in dice.sample(rows, min(len(rows), terms["crew_stops"])):
                if bikes := min(dice.randint(6, 16), lifts // lifts_a_bike(row, terms)):
                    lifts -= bikes * lifts_a_bike(row, terms)
                    call = {"night": night, "crew": district, "station": row["station"]}
                    yield call | {"change": bikes * dice.choice([-1, 1])}


def _festival_work(town: Town, dice: Random) -> Iterator[Record]:
    terms, valets = town.terms, dict[str, int]()
    wide = [name for name, row in town.stations.items() if row["footway_m"] >= terms["footway_m"]]
    for day in range(1, 22):
        valets = {
            name: days + 1 for name, days in valets.items() if days < terms["booking_days"] or dice.random() < 0.4
        }
        free = [name for name in wide if name not in valets]
        valets |= dict.fromkeys(dice.sample(free, min(len(free), terms["valet_teams"] - len(valets))), 1)
        for name, days in valets.items():
            invoiced = terms["valet_cost"] + (days == 1) * terms.get("opening_fee", 0)
            yield {"day": day, "station": name, "work": "valet", "change": "", "invoiced": invoiced}
        room = terms["lorry_bikes"]
        for name in dice.sample(town.names, len(town.names)):
            if (bikes := terms["cage_bikes"] * dice.randint(1, 3)) <= room:
                room, change = room - bikes, bikes * dice.choice([-1, 1])
                yield {"day": day, "station": name, "work": "lorry", "change": change, "invoiced": terms["call_cost"]}
