"""A month at a copper smelter, read as one who knows these terms would. The verifier and the solver read with it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from math import inf
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from verifiers.rules.kit import Row, Terms, keyed, table

HOUSE = "HOUSE"
ELEMENTS = ("Cu", "S", "As", "Bi", "Zn")
Assay = dict[str, float]


class Lot(NamedTuple):
    dry_t: float
    released: int
    margin: float
    moisture_pct: float
    assay: Assay
    self_heating: bool
    owed_t: float


class Limit(NamedTuple):
    """The average by dry weight of this sum of per cents may not pass `most`."""

    rule: str
    weights: Assay
    most: float


class Month:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms = terms
        self.beds, self.days = keyed(table(case / "beds.csv"), "bed"), keyed(table(case / "days.csv"), "day")
        self.house = assay_of(table(case.parent / "house_blend.csv")[0])
        sampled = _sampled(case, terms) if "own_assays" in terms else {}
        self.lots = {row["lot"]: self._lot(row, sampled.get(row["lot"])) for row in table(case / "lots.csv")}
        self.built: dict[str, dict[str, float]] = {}
        for row in table(case / "yard_draft.csv") if "beds_built" in terms else ():
            self.built.setdefault(row["bed"], {})[row["lot"]] = float(row["dry_t"])

    def open_days(self, bed: str) -> list[str]:
        first, last = (int(self.beds[bed][column]) for column in ("first_day", "last_day"))
        return [day for day in self.days if first <= int(day) <= last]

    def in_time(self, lot: str, bed: str) -> bool:
        return self.lots[lot].released <= int(self.beds[bed]["built_on"])

    def yard_cost(self, lots: Iterable[str]) -> float:
        """What a bed of these lots costs, whatever their tonnes."""
        moistures = [self.lots[lot].moisture_pct for lot in lots]
        return float(len(moistures) * self.terms.get("layer_cost", 0) + crusher_cost(moistures, self.terms))

    def limits(self, day: str) -> list[Limit]:
        row, terms = self.days[day], self.terms
        limits = [Limit("specification", {name: 1}, float(row[f"{name}_max"])) for name in ("S", "As", "Bi", "Zn")]
        limits += [Limit("specification", {name: -1}, -float(row[f"{name}_min"])) for name in ("Cu", "S")]
        if "anode_limit" in terms:
            limits.append(Limit("anodes", {"As": 1, "Bi": terms["bismuth_weight"]}, terms["anode_limit"]))
        if row["works_note"] == terms.get("acid_code"):
            limits.append(Limit("acid-plant", {"S": 1}, terms["acid_sulphur"]))
        return limits

    def _lot(self, row: Row, sampled: Assay | None) -> Lot:
        term = self.terms.get
        dry = float(row["tonnes"]) * (1 - ("wet_tonnes" in self.terms) * float(row["moisture_pct"]) / 100)
        return Lot(
            dry_t=dry,
            released=int(row["lands"]) + term("release_days", 0),
            margin=float(row["margin"]),
            moisture_pct=float(row["moisture_pct"]),
            assay=sampled or assay_of(row),
            self_heating=row["mine"] == term("hot_mine"),
            owed_t=dry * term("contract_pct", 0) / 100 * (row["terms"] == "FRAME"),
        )


def crusher_cost(moistures: Collection[float], terms: Terms) -> int:
    cakes = moistures and max(moistures) - min(moistures) > terms.get("moisture_gap", inf)
    return terms["crusher_cost"] if cakes else 0


def returned_arsenic(burnt: Sequence[float], terms: Terms) -> float:
    """The tonnes that dust brings back today, after days on which the furnace took these tonnes of arsenic."""
    overflow = max(0, sum(burnt[-2:]) - terms.get("silo_t", inf))
    return float(sum(burnt[-1:]) * terms.get("dust_pct", 0) + overflow * terms.get("overflow_pct", 0)) / 100


def assay_of(row: Row) -> Assay:
    return {name: float(row[name]) for name in ELEMENTS}


def _sampled(case: Path, terms: Terms) -> dict[str, Assay]:
    """Each lot's mean over the laboratory's good samples, with the drifting instrument's arsenic put right."""
    drifting, samples = terms.get("drifting_instrument"), defaultdict[str, list[Assay]](list)
    checks = [row for row in table(case.parent / "history/standards.csv") if row["instrument"] == drifting]
    certified, read = (sum(float(row[column]) for row in checks) for column in ("As_certified", "As_read"))
    for row in table(case / "lab_samples.csv"):
        if row["flag"] != terms.get("spoilt_flag"):
            scale = 1e-4 if row["unit"] == "ppm" else 1
            assay = {name: value * scale for name, value in assay_of(row).items()}
            assay["As"] *= certified / read if row["instrument"] == drifting else 1
            samples[row["lot"]].append(assay)
    return {lot: {name: fmean(one[name] for one in some) for name in ELEMENTS} for lot, some in samples.items()}
