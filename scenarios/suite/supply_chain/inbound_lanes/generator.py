"""Suppliers spread over a continent, their call-offs, and the paperwork of a trial that ran into every rule."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, product
from math import ceil, inf, sqrt
from typing import Any

from scenarios.suite.kit import Draw, csv_file, emails, json_file
from verifiers.rules.inbound_lanes_data import RANKS, filled, flow, missed_sort, pallet_rate

Record = dict[str, Any]
STARTS = {"spring": "2027-03-01", "autumn": "2027-09-06"}
COUNTRIES = ("DE", "DE", "PL", "IT", "CZ", "TR", "RS")
EMAILS = emails(
    ("2026-11-16", "Production", "Line stop", "JIT parts came once a week in your trial. We have no room for that."),
    ("2026-11-17", "Purchasing", "Re: Line stop", "Then find room. We are not paying for extra collections."),
    ("2026-12-01", "Legal", "Hauliers", "I am still reading the standing orders, and will come back to you."),
)


class Map:
    def __init__(self, draw: Draw) -> None:
        self.dice = dice = draw.dice
        suppliers, docks, plants = (360, 14, 5) if draw.full else (22, 4, 3)
        self.suppliers = [f"V{n:03}" for n in range(1, suppliers + 1)]
        self.docks, self.plants = [f"X{n}" for n in range(1, docks + 1)], [f"W{n}" for n in range(1, plants + 1)]
        self.places = {name: (dice.uniform(0, 1100), dice.uniform(0, 1100)) for name in self.suppliers}
        self.places |= {name: (dice.uniform(100, 1000), dice.uniform(100, 1000)) for name in self.docks}
        self.places |= {name: (dice.uniform(900, 1500), dice.uniform(200, 1300)) for name in self.plants}

    def lane(self, start: str, to: str) -> Record:
        (x, y), (u, v) = self.places[start], self.places[to]
        km = 1.2 * sqrt((x - u) * (x - u) + (y - v) * (y - v))
        return {"from": start, "to": to, "euros": round(140 + 1.15 * km), "hours": ceil(1 + km / 70)}


def generate(draw: Draw) -> dict[str, bytes]:
    dice, terms, area = draw.dice, draw.terms, Map(draw)
    flows: list[Record] = [{"flow": f"F{n:04}"} | one for n, one in enumerate(_flows(draw, area), 1)]
    call_offs, direct, sized = list[Record](), Counter[str](), list[Record]()
    for one in flows:
        rows, pieces = _call_offs(draw, one)
        true = flow(one, pieces, terms)
        call_offs += rows
        direct[true.plant] += max(true.least_trailers, filled([true], terms))
        sized.append(one | {"pallets": true.pallets})
    pallets = sum(one["pallets"] for one in sized)
    docks = [_dock(draw, name, pallets / terms["most_docks"]) for name in area.docks]
    lanes = [area.lane(one["supplier"], one["plant"]) for one in flows]
    standing = [{"from": one["from"], "to": one["to"], "trailers": 1} for one in lanes if dice.random() < 0.1]
    for name in area.suppliers:
        lanes += sorted((area.lane(name, dock) for dock in area.docks), key=lambda lane: lane["euros"])[:6]
    lanes += [area.lane(*pair) for pair in product(area.docks, area.plants)]
    master, changes = _stale(draw, flows)
    share = 0.85 if draw.full else 1
    return {
        "flows.csv": csv_file(master),
        "packaging_changes.csv": csv_file(changes),
        "call_offs.csv": csv_file(sorted(call_offs, key=lambda row: (row["week"], row["flow"]))),
        "docks.csv": csv_file(docks),
        "plants.csv": csv_file([{"plant": name, "gate_slots": int(share * direct[name]) - 1} for name in area.plants]),
        "lanes.csv": csv_file(lanes),
        "standing_orders.csv": csv_file(standing),
        "season.json": json_file({"starts": STARTS[draw.case]}),
        "trial/trailers.csv": csv_file([_trailer(draw, dice.choice(lanes)) for _ in range(300)]),
        **_trial(draw, docks, sized, lanes),
        "emails.txt": EMAILS,
    }


def _flows(draw: Draw, area: Map) -> Iterator[Record]:
    dice = draw.dice
    for name in area.suppliers:
        supplier, goods = {"supplier": name, "country": dice.choice(COUNTRIES)}, _goods(draw)
        goods["goods"] = dice.choice(["G1", "G1", "G1", "G2", "G3", "G4", "G4"])
        for plant in sorted(dice.sample(area.plants, dice.randint(2 if draw.full else 3, min(4, len(area.plants))))):
            hours = area.lane(name, plant)["hours"] + dice.choice([12, 18, 24, 30, 36, 48, 60, 72])
            limits = {"call_off": "JIT" if dice.random() < 0.1 else "weekly", "max_hours": hours}
            yield supplier | {"plant": plant} | goods | {"pieces_per_pallet": dice.choice([24, 40, 60, 120])} | limits


def _goods(draw: Draw) -> Record:
    kilos = draw.dice.randint(110, 620) if draw.dice.random() < 0.6 else draw.dice.randint(800, 1400)
    return {"packaging": draw.dice.choice(["KLT", "GIB", "KLT", "GIB", "EUR"]), "pallet_kg": kilos}


def _call_offs(draw: Draw, one: Record) -> tuple[list[Record], int]:
    """A flow's rows, and its pieces in the standard week."""
    dice, size = draw.dice, draw.dice.random()
    usual = one["pieces_per_pallet"] * (1.5 + 24 * size * size * size)
    weeks, raised = [round(usual * dice.uniform(0.55, 1.35)) for _ in range(13)], dice.random() < 0.3
    rows = []
    for week, pieces in enumerate(weeks, 1):
        issues = [round(pieces * dice.uniform(0.4, 0.7)), pieces] if raised and pieces > usual else [pieces]
        some = [{"week": week, "flow": one["flow"], "issue": n, "pieces": count} for n, count in enumerate(issues, 1)]
        rows += dice.sample(some, len(some))
    return rows, sorted(weeks)[-RANKS[draw.terms["busy_rank"]]]


def _dock(draw: Draw, name: str, fair_share: float) -> Record:
    dice = draw.dice
    pallets = fair_share * dice.uniform(*(0.38, 0.68) if draw.full else (0.8, 1.2))
    brochure = 10 * ceil(10 * pallets / draw.terms["usable_pct"])
    fee = 10 * round(pallets * dice.uniform(0.3, 0.7))
    return {"dock": name, "weekly_fee": fee, "brochure_pallets": brochure, "permit": dice.choice(["PA", "PB"])}


def _stale(draw: Draw, flows: list[Record]) -> tuple[list[Record], list[Record]]:
    """The flows as last year's file has them, and the changes since. Some of those have yet to take effect."""
    master, changes = [dict(one) for one in flows], []
    for number, row in enumerate(draw.dice.sample(master, len(master) // 5)):
        true, other, ahead = row["pieces_per_pallet"], 2 * row["pieces_per_pallet"], number % 4 == 3
        row["pieces_per_pallet"] = true if ahead else other
        effective = f"{2027 if ahead else 2026}-{draw.dice.randint(10, 12)}-{draw.dice.randint(1, 28):02}"
        change = {"effective": effective, "flow": row["flow"], "field": "pieces_per_pallet"}
        changes.append(change | {"value": other if ahead else true})
    return master, sorted(changes, key=lambda change: change["effective"])


def _trailer(draw: Draw, lane: Record) -> Record:
    term, goods = draw.terms.get, _goods(draw)
    floor = draw.terms["floor_spaces"]
    most = min(floor * (2 if goods["packaging"] == term("stackable_code") else 1), 27_000 // goods["pallet_kg"])
    pallets = draw.dice.randint(most // 2, most)
    crushed = pallets > floor and goods["pallet_kg"] > term("crush_kg", inf)
    outcomes = ["fined"] * (pallets * goods["pallet_kg"] > term("payload_kg", inf)) + ["crushed"] * crushed
    invoiced = lane["euros"] + (lane["hours"] > term("one_driver_hours", inf)) * term("driver_euros", 0)
    load = {"pallets": pallets, "invoiced": invoiced, "outcome": " and ".join(outcomes) or "delivered"}
    return {"from": lane["from"], "to": lane["to"]} | goods | load


def _trial(draw: Draw, docks: list[Record], flows: list[Record], lanes: list[Record]) -> dict[str, bytes]:
    """Each week the nearer suppliers offer a dock some of their flows, and it takes them until it is full."""
    dice, terms, weeks, consignments = draw.dice, draw.terms, [], []
    own = {name: list(some) for name, some in groupby(flows, lambda one: one["supplier"])}
    for week in range(1, 13):
        unsent = set(own)
        for dock in docks[week // 7 :][: min(terms["most_docks"], week)]:
            near = [lane for lane in lanes if lane["to"] == dock["dock"] and lane["from"] in unsent]
            room = dock["brochure_pallets"] * terms["usable_pct"] // 100
            wanted, offered, rows = dock["brochure_pallets"] * dice.uniform(0.5, 0.95), 0, []
            for lane in sorted(near, key=lambda lane: lane["hours"] * dice.uniform(0.5, 1.5)):
                if offered >= wanted:
                    break
                unsent.remove(lane["from"])
                some = own[lane["from"]]
                sent = dice.sample(some, min(len(some), dice.choice([1, 1, 1, 2, 2, 2, 2, 2, 3])))
                taken = []
                for one in sent:
                    pallets = ceil(one["pallets"] * dice.uniform(0.6, 1.2))
                    taken += [(one, min(pallets, room - offered))] * (offered < room)
                    offered += pallets
                rows += [_consignment(draw, lane, one, pallets, len(taken)) for one, pallets in taken]
            row = {"week": week, "dock": dock["dock"]}
            consignments += [row | one for one in dice.sample(rows, len(rows))]
            row |= {"pallets": min(offered, room), "turned_away": max(0, offered - room)}
            weeks.append(row | {"billed": dock["weekly_fee"] + sum(one["billed"] for one in rows)})
    return {"trial/dock_weeks.csv": csv_file(weeks), "trial/consignments.csv": csv_file(consignments)}


def _consignment(draw: Draw, lane: Record, one: Record, pallets: int, flows_sent: int) -> Record:
    term = draw.terms.get
    held = (one["country"] == term("customs_country")) * term("customs_hours", 0)
    hours = term("dwell_hours", 0) + held + missed_sort(lane["hours"], draw.terms) + draw.dice.randint(-2, 2)
    row = {"supplier": one["supplier"], "flow": one["flow"], "pallets": pallets, "hours_at_dock": hours}
    return row | {"billed": round(pallets * pallet_rate(flows_sent, draw.terms))}
