"""The records of past work in each town. They obey the rules, and are the evidence for them."""

from math import inf
from random import Random

from scenarios.suite.bike_sharing.city import Record
from scenarios.suite.bike_sharing.station_moves.town import Town
from verifiers.rules.station_moves_data import ban, lifts_a_bike, ridden_km, run_pay, trike_load

Logs = dict[str, list[Record]]


def trike_logs(town: Town, dice: Random) -> Logs:
    """Each day ends when the next run would pass the day's kilometres. The desk mostly spares riders a hard run."""
    terms, work = town.terms, list[Record]()
    for day in range(1, 9):
        left, runs = terms["day_km"], list[Record]()
        while True:
            period, (start, to) = dice.choice(town.periods), (town.stations[one] for one in dice.sample(town.names, 2))
            rise = to["height_m"] - start["height_m"]
            km = ridden_km(town.km(start["station"], to["station"]), rise, terms)
            barred = ban(start, period, terms) or ban(to, period, terms)
            crosses = start["bank"] != to["bank"] and "river_barred" in terms
            if barred or crosses or km > terms["reach_km"] or rise > terms["climb_m"]:
                continue
            if (left := left - km) < 0:
                break
            bikes = trike_load(rise, terms) - dice.choice([0, 0, 0, 1, 2])
            bikes = min(bikes, int(terms["hard_bike_km"] / km)) if dice.random() < 0.55 else bikes
            run = {"day": day, "period": period, "from": start["station"], "to": to["station"], "km": km}
            runs.append(run | {"bikes": bikes})
        work += sorted(runs, key=lambda run: run["period"])
    pay = [
        {"run": number, "paid": round(run_pay(run["km"], run["bikes"], terms), 2)} for number, run in enumerate(work, 1)
    ]
    return {"history/work": [{"run": number} | run for number, run in enumerate(work, 1)], "history/pay": pay}


def crew_logs(town: Town, dice: Random) -> Logs:
    terms, running, work, sheets = town.terms, dict.fromkeys(town.districts, 0), list[Record](), list[Record]()
    for night in range(1, 29):
        rested = [name for name, nights in running.items() if nights < terms.get("nights_running", inf)]
        worked = sorted(dice.sample(rested, min(len(rested), terms["crews"])))
        running = {name: (nights + 1) * (name in worked) for name, nights in running.items()}
        before = {call["station"] for call in work if call["night"] == night - 1}
        for district in worked:
            crew, (changes, lifts) = {"night": night, "crew": district}, _crew_night(town, dice, district, before)
            work += [crew | {"station": name, "change": change} for name, change in changes.items()]
            calls = len(changes) * terms["call_cost"] + len(before & changes.keys()) * terms["call_back_fee"]
            sheets += [crew | {"lifts": lifts, "invoiced": terms["crew_fee"] + calls}] if changes else []
    return {"history/work": work, "history/crew_sheets": sheets}


def _crew_night(town: Town, dice: Random, district: str, before: set[str]) -> tuple[dict[str, int], int]:
    """Its changes and lifts. Most crews only collect or only deliver, and are seldom sent back to a station."""
    terms, changes, lifts = town.terms, dict[str, int](), 0
    rows = [row for row in town.stations.values() if row["district"] == district and not ban(row, "", terms)]
    rows = [row for row in rows if row["station"] not in before or dice.random() < 0.15]
    sign, mixed = dice.choice([-1, 1]), dice.random() < 0.25
    for row in dice.sample(rows, min(len(rows), terms["crew_stops"])):
        restack = terms.get("restack_lifts", 0) * (mixed and len(changes) == 1)
        if (bikes := min(dice.randint(6, 16), (terms["crew_lifts"] - lifts - restack) // lifts_a_bike(row, terms))) > 0:
            lifts += bikes * lifts_a_bike(row, terms) + restack
            changes[row["station"]], sign = sign * bikes, -sign if mixed else sign
    return changes, lifts


def festival_logs(town: Town, dice: Random) -> Logs:
    """The lorries do all that they can each day, and mostly at other stations than the day before."""
    terms, valets, work, called = town.terms, dict[str, int](), list[Record](), list[str]()
    wide = [name for name, row in town.stations.items() if row["footway_m"] >= terms["footway_m"]]
    for day in range(1, 43):
        free = [name for name in wide if name not in valets]
        valets = {
            name: days + 1 for name, days in valets.items() if days < terms["booking_days"] or dice.random() < 0.92
        }
        valets |= dict.fromkeys(dice.sample(free, min(len(free), terms["valet_teams"] - len(valets))), 1)
        rows: list[tuple[str, str, object, int]] = [
            (name, "valet", "", terms["valet_cost"] + (days == 1) * terms.get("opening_fee", 0))
            for name, days in valets.items()
        ]
        opened = [name for name, days in valets.items() if days == 1 and "barrier_bikes" in terms]
        room, before, called = terms["lorry_bikes"] - len(opened) * terms.get("barrier_bikes", 0), called, []
        for name in sorted(town.names, key=lambda name: dice.random() + 0.45 * (name in before)):
            if bikes := min(room, terms["cage_bikes"] * dice.randint(1, 4)):
                room, invoiced = room - bikes, terms["call_cost"] + (name in before) * terms["call_back_fee"]
                rows.append((name, "lorry", bikes * dice.choice([-1, 1]), invoiced))
                called.append(name)
        rows += [(name, "lorry", 0, 0) for name in opened]
        work += [dict(zip(("day", "station", "work", "change", "invoiced"), (day, *row), strict=True)) for row in rows]
    return {"history/work": work}
