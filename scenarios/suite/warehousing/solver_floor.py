"""A case as the search sees it: jobs that cannot be split, and what a batch of them takes and costs."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, reduce
from itertools import pairwise
from math import inf
from operator import gt, or_
from pathlib import Path
from typing import NamedTuple

from verifiers.rules.kit import Row, Terms, document, keyed, minutes, table

FOOD, CHEMICAL, CONTROLLED = 1, 2, 4
WIDTH = 32  # The bits that one aisle has in a set of stops.
AISLE = (1 << WIDTH) - 1


class Job(NamedTuple):
    """An order, or the orders that must stay together. The sets are bits, and the last five fields are loads."""

    orders: tuple[str, ...]
    stops: int
    aisles: int
    kinds: int
    due: float
    lines: int
    positions: int
    tenths_kg: int
    units: int
    bulky: int


class Picker(NamedTuple):
    name: str = ""
    start: float = 0
    per_minute: float = 1
    signed_off: bool = True


class Batch(NamedTuple):
    jobs: tuple[Job, ...]
    picker: Picker
    due: float = inf
    minutes: float = 0
    cost: float = 0


class Floor:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.site, term = terms, document(case / "site.json"), terms.get
        tenths_kg, units, bulky = 10 * term("trolley_kg", inf), term("wave_units", inf), term("deep_cubbies", inf)
        self.limits = inf, self.site["positions"], tenths_kg, units, bulky
        self.pickers, self._departures, self._picking = [Picker()], {}, self._shortest_tour
        if (rota := case / "rota.xlsx").exists():
            self.pickers = [self._picker(row) for row in table(rota, "Pickers")]
            self._departures = {row["van"]: minutes(row["departs"]) for row in table(rota, "Vans")}
            self._picking = self._serpentine
        self._zones = [
            (sum(AISLE << WIDTH * (aisle - 1) for aisle in zone), _bits(aisle - 1 for aisle in zone))
            for zone in self.site.get("zones", {}).values()
        ]
        if self._zones:
            self._picking = self._slowest_zone
        self.routed = not (self._zones or self._departures)
        self.jobs = self._jobs(case)

    def batch(self, jobs: tuple[Job, ...], picker: Picker) -> Batch | None:
        """None if these jobs cannot share a batch, or this picker may not take it."""
        if not jobs:
            return Batch(jobs, picker)
        _, stops, aisles, kinds, dues, *loads = zip(*jobs, strict=True)
        totals, held = [*map(sum, loads)], reduce(or_, kinds)
        if (
            any(map(gt, totals, self.limits))
            or held == FOOD | CHEMICAL
            or (held & CONTROLLED and not picker.signed_off)
        ):
            return None
        handling = self.terms.get("setup_min", 0) + totals[0] * self.terms.get("line_sec", 0) / 60
        taken = handling + self._picking(reduce(or_, stops), reduce(or_, aisles))
        return Batch(jobs, picker, min(dues), taken, taken * picker.per_minute)

    def on_time(self, batches: Iterable[Batch], picker: Picker) -> bool:
        """With the most urgent batch first, which meets the cut-offs if any order of them does."""
        if not self._departures:
            return True
        now = picker.start
        rota = sorted((batch.due, batch.minutes) for batch in batches if batch.picker is picker)
        return all((now := now + taken) <= due for due, taken in rota)

    def _shortest_tour(self, stops: int, aisles: int) -> float:
        """Ratliff and Rosenthal's recursion over the aisles, in bays.

        A partial tour leaves an aisle once by each end (`odd`), twice by the `front`, twice by the `back`, or twice by
        both, and is then `joined` or in two pieces (`apart`). The first two lengths of gangway are added at the end.
        """
        length, extra = self.site["bays"] + 1, 2 * self.site["aisle_pitch_m"] / self.site["bay_m"]
        odd, front, back, joined, apart = inf, 0.0, inf, inf, inf
        while stops:
            if bays := stops & AISLE:
                near, far, both, least = _returns(bays, length)
                one_end = min(front, back, apart)
                odd, joined, apart = (
                    min(odd + least, one_end + length, joined + length),
                    min(odd + length, joined + least, one_end + 2 * length),
                    min(apart + least, front + min(far, both), back + min(near, both)),
                )
                front, back = min(front + near, joined), min(back + far, joined)
            joined, apart, stops = joined + extra, apart + extra, stops >> WIDTH
        return self._walking(min(front, back), aisles)

    def _serpentine(self, stops: int, aisles: int) -> float:
        pairs, odd = divmod(aisles.bit_count(), 2)
        return self._walking(2 * (pairs * (self.site["bays"] + 1) + odd * (stops.bit_length() % WIDTH)), aisles)

    def _walking(self, bays: float, aisles: int) -> float:
        metres = bays * self.site["bay_m"] + 2 * (aisles.bit_length() - 1) * self.site["aisle_pitch_m"]
        return float(metres / self.terms.get("pace", 60))

    def _slowest_zone(self, stops: int, aisles: int) -> float:
        stop, aisle = self.terms.get("stop_sec", 1), self.terms.get("aisle_sec", 0)
        return float(
            max((stops & a).bit_count() * stop + (aisles & b).bit_count() * aisle for a, b in self._zones) / 60
        )

    def _picker(self, row: Row) -> Picker:
        uplift = 1 + (row["contract"] == "agency") * self.terms.get("agency_pct", 0) / 100
        return Picker(
            row["picker"], minutes(row["from"]), uplift * float(row["hourly_rate"]) / 60, row["signed_off"] == "Y"
        )

    def _jobs(self, case: Path) -> list[Job]:
        skus = keyed(table(case / "skus.csv"), "sku")
        lines, groups = defaultdict[str, list[Row]](list), defaultdict[str, list[Row]](list)
        for line in table(case / "lines.csv"):
            lines[line["order"]].append(skus[line["sku"]] | line)
        for order in table(case / "orders.csv"):
            if order["status"] != self.terms.get("hold_status"):
                groups[order["ship_to" if "ship_together" in self.terms else "order"]].append(order)
        return [self._job(some, [line for one in some for line in lines[one["order"]]]) for some in groups.values()]

    def _job(self, orders: list[Row], lines: list[Row]) -> Job:
        term = self.terms.get
        places = [[int(part) - 1 for part in line["location"].split("-")] for line in lines]
        kinds = {"FOOD": FOOD, term("chemical_class"): CHEMICAL, term("controlled_class"): CONTROLLED}
        litres = sum(int(line["qty"]) * int(line.get("litres", 0)) for line in lines)
        totes = -(-100 * litres // (self.site.get("tote_litres", 1) * term("fill_pct", 100)))
        return Job(
            orders=tuple(order["order"] for order in orders),
            stops=_bits(aisle * WIDTH + bay for aisle, bay in places),
            aisles=_bits(aisle for aisle, _ in places),
            kinds=reduce(or_, (kinds.get(line.get("class", ""), 0) for line in lines)),
            due=self._departures.get(orders[0].get("van", ""), inf) - term("checking_min", 0),
            lines=len(lines),
            positions=totes or len(orders),
            tenths_kg=sum(int(line["qty"]) * round(10 * float(line.get("kg", 0))) for line in lines),
            units=sum(int(line["qty"]) for line in lines),
            bulky=sum(order.get("carton", "") == term("bulky_carton") for order in orders),
        )


def _bits(places: Iterable[int]) -> int:
    return sum(1 << place for place in set(places))


@cache
def _returns(bays: int, length: int) -> tuple[int, int, int, int]:
    """The walk in and out of an aisle from the front, from the back, from both around its widest gap, and the least."""
    picks = [bay for bay in range(1, length) if bays >> bay - 1 & 1]
    gap = max((after - before for before, after in pairwise(picks)), default=0)
    walks = 2 * picks[-1], 2 * (length - picks[0]), 2 * (length - gap)
    return *walks, min(walks)
