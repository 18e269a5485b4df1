"""Warehousing: orders picked in batches. Every limit has the kit's tolerance."""

from collections import Counter, defaultdict
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import Any

from verifiers.rules.kit import Plan, Row, Terms, Violations, document, exceeds, keyed, minutes, shaped, table

RULES = {
    "coverage": "DEC",
    "held": "DATA",
    "positions": "CON",
    "route": "DEC",
    "weight": "CON",
    "mixing": "CON",
    "sign-off": "CON",
    "cut-off": "DYN",
    "units": "CON",
    "bulky": "DATA",
    "together": "CON",
}
SWITCHES = {
    "held": "hold_status",
    "route": "free_route",
    "weight": "trolley_kg",
    "mixing": "chemical_class",
    "sign-off": "controlled_class",
    "cut-off": "checking_min",
    "units": "wave_units",
    "bulky": "bulky_carton",
    "together": "ship_together",
}
Place = tuple[int, int]  # An aisle and a bay.
BENCH = (1, 0)


class Floor:
    def __init__(self, case: Path, plan: Any, terms: Terms) -> None:
        self.terms, self.site = terms, document(case / "site.json")
        self.orders, skus = keyed(table(case / "orders.csv"), "order"), keyed(table(case / "skus.csv"), "sku")
        self._lines = defaultdict[str, list[Row]](list)
        for line in table(case / "lines.csv"):
            self._lines[line["order"]].append(line | skus[line["sku"]])
        batch: dict[str, Any] = {"orders": [frozenset(self.orders)]}
        if "free_route" in terms:
            batch["route"] = [frozenset(sku["location"] for sku in skus.values())]
        if "checking_min" in terms:
            self.pickers = keyed(table(case / "rota.xlsx", "Pickers"), "picker")
            self.vans = keyed(table(case / "rota.xlsx", "Vans"), "van")
            batch["picker"] = frozenset(self.pickers)
        self.batches: list[Plan] = [one for one in shaped(plan, {"batches": [batch]})["batches"] if one["orders"]]

    def lines(self, *orders: str) -> list[Row]:
        return [line for order in orders for line in self._lines[order]]

    def positions(self, order: str) -> int:
        if "fill_pct" not in self.terms:
            return 1
        litres = sum(int(line["qty"]) * int(line["litres"]) for line in self.lines(order))
        totes: float = 100 * litres / (self.site["tote_litres"] * self.terms["fill_pct"])
        return ceil(totes)

    def duration(self, batch: Plan) -> float:
        """In minutes."""
        terms, lines = self.terms, self.lines(*batch["orders"])
        places = {_place(line["location"]) for line in lines}
        if "zones" in self.site:
            return float(terms["setup_min"] + max(self._in_zone(places, one) for one in self.site["zones"].values()))
        stops = [*map(_place, batch["route"])] if "free_route" in terms else self._serpentine(places)
        metres = sum(self._metres(*leg) for leg in pairwise([BENCH, *stops, BENCH]))
        return float(terms["setup_min"] + metres / terms["pace"] + len(lines) * terms.get("line_sec", 0) / 60)

    def _in_zone(self, places: set[Place], aisles: list[int]) -> float:
        stops = [aisle for aisle, _ in places if aisle in aisles]
        return float(len(stops) * self.terms["stop_sec"] + len({*stops}) * self.terms["aisle_sec"]) / 60

    def _serpentine(self, places: set[Place]) -> list[Place]:
        aisles, ends = sorted({aisle for aisle, _ in places}), (0, self.site["bays"] + 1)
        stops = [(aisle, ends[(turn + end) % 2]) for turn, aisle in enumerate(aisles) for end in (0, 1)]
        return [*stops[:-1], max(places)] if len(aisles) % 2 else stops

    def _metres(self, start: Place, to: Place) -> float:
        (aisle, bay), (next_aisle, next_bay), back = start, to, self.site["bays"] + 1
        bays = abs(bay - next_bay) if aisle == next_aisle else min(bay + next_bay, 2 * back - bay - next_bay)
        return float(bays * self.site["bay_m"] + abs(aisle - next_aisle) * self.site["aisle_pitch_m"])


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    floor = Floor(case, plan, terms)
    yield from _orders(floor, terms)
    for number, batch in enumerate(floor.batches, 1):
        for check in _loads, _contents:
            yield from ((rule, f"batch {number}: {message}") for rule, message in check(floor, batch, terms))
    if "checking_min" in terms:
        yield from _cut_offs(floor, terms)


def objective(case: Path, plan: Any, terms: Terms) -> float:
    floor = Floor(case, plan, terms)

    def per_minute(batch: Plan) -> float:
        if "picker" not in batch:
            return 1
        picker = floor.pickers[batch["picker"]]
        uplift: float = terms["agency_pct"] if picker["contract"] == "agency" else 0
        return float(picker["hourly_rate"]) * (1 + uplift / 100) / 60

    return round(sum(floor.duration(batch) * per_minute(batch) for batch in floor.batches), 6)


def _orders(floor: Floor, terms: Terms) -> Violations:
    picked = Counter(name for batch in floor.batches for name in batch["orders"])
    for name, order in floor.orders.items():
        if order["status"] == terms.get("hold_status"):
            if picked[name]:
                yield "held", f"{name} is on hold"
        elif picked[name] != 1:
            yield "coverage", f"{name} is picked {picked[name]} times"
    if "ship_together" in terms:
        waves = Counter(to for batch in floor.batches for to in {floor.orders[o]["ship_to"] for o in batch["orders"]})
        yield from (("together", f"{to} is spread over {waves[to]} waves") for to in sorted(waves) if waves[to] > 1)


def _loads(floor: Floor, batch: Plan, terms: Terms) -> Violations:
    lines = floor.lines(*batch["orders"])
    if (taken := sum(map(floor.positions, batch["orders"]))) > floor.site["positions"]:
        yield "positions", f"it needs {taken} positions"
    kg = sum(int(line["qty"]) * float(line.get("kg", 0)) for line in lines)
    if "trolley_kg" in terms and exceeds(kg, terms["trolley_kg"]):
        yield "weight", f"it carries {kg:g} kg"
    if "wave_units" in terms and (units := sum(int(line["qty"]) for line in lines)) > terms["wave_units"]:
        yield "units", f"it has {units} units"
    cartons = Counter(floor.orders[name].get("carton") for name in batch["orders"])
    if "bulky_carton" in terms and (bulky := cartons[terms["bulky_carton"]]) > terms["deep_cubbies"]:
        yield "bulky", f"it has {bulky} bulky orders"


def _contents(floor: Floor, batch: Plan, terms: Terms) -> Violations:
    lines = floor.lines(*batch["orders"])
    classes = {line.get("class") for line in lines}
    if "free_route" in terms and (missed := {line["location"] for line in lines} - {*batch["route"]}):
        yield "route", f"its route misses {min(missed)}"
    if "chemical_class" in terms and {"FOOD", terms["chemical_class"]} <= classes:
        yield "mixing", "it has both food and chemicals"
    controlled = "controlled_class" in terms and terms["controlled_class"] in classes
    if controlled and floor.pickers[batch["picker"]]["signed_off"] != "Y":
        yield "sign-off", f"{batch['picker']} may not pick controlled drugs"


def _cut_offs(floor: Floor, terms: Terms) -> Violations:
    free = {name: minutes(picker["from"]) for name, picker in floor.pickers.items()}
    for batch in floor.batches:
        free[batch["picker"]] += floor.duration(batch)
        ready = free[batch["picker"]] + terms["checking_min"]
        for name in batch["orders"]:
            if exceeds(ready, minutes(floor.vans[floor.orders[name]["van"]]["departs"])):
                yield "cut-off", f"{name} is ready at minute {ready:g}, after its van has left"


def _place(location: str) -> Place:
    aisle, bay = location.split("-")
    return int(aisle), int(bay)
