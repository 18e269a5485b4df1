"""A warehouse's files, read as one who knows these terms would. The verifier and the solver both read with it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from math import ceil, inf
from pathlib import Path
from typing import Any, NamedTuple

from verifiers.rules.kit import Row, Terms, document, exceeds, keyed, minutes, table

Place = tuple[int, int]
"""An aisle and a bay."""
BENCH = (1, 0)


class Order(NamedTuple):
    picks: list[tuple[Place, float]]  # Each line's place, and its minutes.
    loads: dict[str, float]  # What it takes of each of the floor's limits.
    marks: frozenset[str]  # The classes of its goods, and whether it is to be kept apart.
    van: str


class Picker(NamedTuple):
    starts: float = 0
    per_minute: float = 1
    slowness: float = 1
    signed_off: bool = True


class Floor:
    def __init__(self, case: Path, terms: Terms, pick_seconds: Mapping[str, float]) -> None:
        self.terms, self.method, term = terms, terms["method"], terms.get
        self.site, self._seconds = document(case.parent / "site.json"), pick_seconds
        self.length: float = (self.site["bays"] + 1) * self.site["bay_m"]
        self.zones = {aisle: zone for zone, aisles in self.site.get("zones", {}).items() for aisle in aisles}
        self._skus = _skus(case, terms)
        # A limit's name is its rule's, and then perhaps a colon and a zone.
        limits = {"positions": self.site["positions"], "weight": term("most_kg"), "bulky": term("most_bulky")}
        limits |= {"locked-boxes": term("locked_boxes")}
        limits |= {f"conveyor:{zone}": term("conveyor_units") for zone in self.site.get("zones", {})}
        limits["conveyor:chute"] = term("chute_units")
        self.limits: dict[str, float] = {name: most for name, most in limits.items() if most is not None}
        # What an empty tote between two orders of several totes takes of each limit.
        self.spacer: dict[str, float] = (
            {"positions": 1, "weight": term("tote_kg", 0)} if "spacer_totes" in terms else {}
        )
        clashes = {"taint": (term("taint_class", ""), "FEED"), "breakage": (term("crush_class", ""), "GLASS")}
        clashes["channel"] = ("apart", "ordinary")
        self.clashes: dict[str, tuple[str, str]] = {rule: marks for rule, marks in clashes.items() if marks[0]}
        rows, units = keyed(table(case / "orders.csv"), "order"), self._units(case)
        self.orders = {name: self._order(row, units[name]) for name, row in rows.items()}
        self.due = [name for name, row in rows.items() if row["status"] != term("held_status")]
        self.together = _groups([rows[name] for name in self.due] if "same_address" in terms else [], "address")
        self.started = _groups(table(case / "printed.csv") if "printed_hold" in terms else [], "trolley")
        self.pickers, self.deadlines = {"": Picker()}, {"": inf}
        if self.method == "carts":
            self.pickers = {row["picker"]: _picker(row, terms) for row in table(case / "pickers.csv")}
            departures = {row["van"]: minutes(row["departs"]) for row in table(case.parent / "vans.csv")}
            self.deadlines = {van: time - term("checking_min", 0) for van, time in departures.items()}

    def metres(self, start: Place, to: Place) -> float:
        """The shortest walk, which changes aisle only by the front or the back."""
        here, there = (bay * self.site["bay_m"] for _, bay in (start, to))
        along = abs(here - there) if start[0] == to[0] else min(here + there, 2 * self.length - here - there)
        return float(along + abs(start[0] - to[0]) * self.site["aisle_pitch_m"])

    def _units(self, case: Path) -> dict[str, Counter[str]]:
        units = defaultdict[str, Counter[str]](Counter)
        for line in table(case / "lines.csv"):
            if (quantity := int(line["qty"])) > 0 or "net_lines" in self.terms:
                by_case = line.get("unit") == "CS" and "case_sizes" in self.terms
                size = int(self._skus[line["sku"]]["case_size"]) if by_case else 1
                units[line["order"]][line["sku"]] += quantity * size
        return units

    def _order(self, row: Row, units: Counter[str]) -> Order:
        term, picks, loads, marks, litres = self.terms.get, [], defaultdict[str, float](float), set[str](), 0.0
        for name, count in (+units).items():
            sku = self._skus[name]
            place, kind = place_of(sku["location"]), sku["class"]
            picks.append((place, self._seconds.get(name, term("line_sec", 0)) / 60))
            marks.add(kind)
            litres += count * float(sku.get("litres", 0))
            loads["goods"] += count * float(sku.get("kg", 0))
            loads["bulky"] += count * (kind == term("bulky_class"))
            loads[f"conveyor:{self.zones.get(place[0])}"] += count * (term("paper_units", 1) if kind == "PAPER" else 1)
        loads["positions"] = 1 + (units.total() > term("big_units", inf))
        if self.method == "trolleys":
            loads["positions"] = ceil(round(litres / (self.site["tote_litres"] * term("fill_pct", 100) / 100), 6))
            loads["weight"] = loads["goods"] + loads["positions"] * term("tote_kg", 0)
        loads["conveyor:chute"] = loads["conveyor:Z4"] + loads[f"conveyor:{term('joined_zone', '')}"]
        loads["locked-boxes"] = int(term("controlled_class") in marks)
        marks.add("apart" if row.get("channel", "") == term("apart_channel") else "ordinary")
        return Order(picks, loads, frozenset(marks), row.get("van", ""))


def place_of(location: str) -> Place:
    aisle, bay = location.split("-")
    return int(aisle), int(bay)


def location_of(place: Place) -> str:
    return f"{place[0]:02}-{place[1]:02}"


def entry_minutes(aisle: int, terms: Terms) -> float:
    """What a batch spends on an aisle that it picks from, apart from the picks and any metres that are counted."""
    gate = terms.get("gate_sec", 0) if aisle <= terms.get("gated_aisles", 0) else 0
    return float(terms.get("aisle_sec", 0) + gate) / 60


def spacers(totes: Iterable[float]) -> int:
    """The empty totes that go between orders which need these numbers of totes."""
    return max(0, sum(count > 1 for count in totes) - 1)


def ramp_minutes(last_aisle: int, goods_kg: float, terms: Terms) -> float:
    stuck = "ramp_min" in terms and last_aisle >= terms["ramp_aisle"] and exceeds(goods_kg, terms["ramp_kg"])
    return float(terms["ramp_min"]) if stuck else 0


def reload_minutes(lines: int, terms: Terms) -> float:
    """The wait for a handset to load the lines that it could not hold."""
    return float(terms["reload_min"]) if lines > terms.get("handset_lines", inf) else 0


def cage_fee(departures: Collection[float], terms: Terms) -> float:
    return float(terms["cage_fee"]) if max(departures) - min(departures) > terms.get("cage_gap_min", inf) else 0


def emptying_minutes(aisles: Collection[int], site: Mapping[str, Any], terms: Terms) -> float:
    """A carton cage fills where a wave picks on both sides of the boundary between two zones."""
    filled = sum(zone[-1] in aisles and zone[-1] + 1 in aisles for zone in site["zones"].values())
    return float(filled * terms.get("emptying_min", 0))


def _skus(case: Path, terms: Terms) -> dict[str, Row]:
    skus = keyed(table(case.parent / "skus.csv"), "sku")
    for move in table(case.parent / "moves.csv"):
        if move["state"] == terms.get("moved_state"):
            skus[move["sku"]]["location"] = move["to"]
    return skus


def _groups(rows: list[Row], column: str) -> list[list[str]]:
    groups = defaultdict[str, list[str]](list)
    for row in rows:
        groups[row[column]].append(row["order"])
    return [group for group in groups.values() if len(group) > 1]


def _picker(row: Row, terms: Terms) -> Picker:
    agency = row["contract"] == "agency"
    rate = float(row["hourly_rate"]) * (1 + agency * terms.get("markup_pct", 0) / 100)
    slowness = 1 + agency * terms.get("slower_pct", 0) / 100
    return Picker(minutes(row["from"]), rate / 60, slowness, row["grade"] == terms.get("signed_grade", row["grade"]))
