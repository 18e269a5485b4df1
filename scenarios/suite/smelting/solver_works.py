"""A case as the solver sees it: recipes for each slot, each with the lots that it admits and its linear limits."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from verifiers.rules.kit import Plan, Row, Terms, document, keyed, table

Grade = dict[str, Any]


class Load(NamedTuple):
    tonnes: float
    value: float
    excess: tuple[float, ...]  # Over each of a recipe's limits. A batch's total must not be positive.


class Recipe(NamedTuple):
    slot: str
    grade: str
    least: float
    most: float
    quota: str  # What a batch of it counts against, if anything.
    loads: dict[str, Load]


class Batch(NamedTuple):
    recipe: Recipe
    lots: dict[str, int]

    @property
    def value(self) -> float:
        return sum(self.recipe.loads[lot].value * count for lot, count in self.lots.items())


class Left(NamedTuple):
    loads: Counter[str]
    batches: Counter[str]
    quotas: Counter[str]


class Works:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.lots = terms, keyed(table(case / "lots.csv"), "lot")
        self.rota = keyed(table(case / "rota.csv"), "slot")
        self.grades: dict[str, Grade] = keyed(document(case / "grades.json"), "grade")
        self.assays = keyed(table(path), "lot") if (path := case / "assays.xlsx").exists() else {}
        self.filler = next(iter(self.lots))
        self.most_lots: int = terms.get("most_lots", len(self.lots))
        self.least_loads: int = terms.get("least_loads", 1)
        self.change_cost: float = terms.get("change_cost", 0)
        self.quotas = Counter[str]()
        self.recipes = [
            recipe
            for slot in self.rota.values()
            for grade in self.grades.values()
            for recipe in self._recipes(slot, grade)
        ]

    def after(self, batches: list[Batch]) -> Left:
        loads = Counter({name: int(lot["loads"]) for name, lot in self.lots.items()})
        left = Left(
            loads, Counter({name: int(slot["batches"]) for name, slot in self.rota.items()}), self.quotas.copy()
        )
        for recipe, lots in batches:
            left.loads.subtract(lots)
            left.batches[recipe.slot] -= 1
            left.quotas[recipe.quota] -= 1
        return left

    def open_recipes(self, left: Left) -> list[Recipe]:
        return [one for one in self.recipes if left.batches[one.slot] and (not one.quota or left.quotas[one.quota])]

    def value(self, batches: list[Batch]) -> float:
        blends = {batch.recipe.slot: set(batch.lots) for batch in batches}
        changes = sum(len(now - before) for before, now in pairwise([set(), *(blends[slot] for slot in self.rota)]))
        return sum(batch.value for batch in batches) - self.change_cost * changes

    def plan(self, batches: list[Batch]) -> Plan:
        in_order = sorted(batches, key=lambda batch: batch.recipe.slot)
        return {"batches": [{"slot": recipe.slot, "grade": recipe.grade, "lots": lots} for recipe, lots in in_order]}

    def _recipes(self, slot: Row, grade: Grade) -> Iterator[Recipe]:
        """Where widths matter, there is one for each band of widths that no other band contains."""
        loads = {name: self._load(lot, grade) for name, lot in self.lots.items() if self._admits(slot, grade, lot)}
        bands, quota = [loads], ""
        if "spread_mm" in self.terms and len(loads) > 1:
            widths = {name: int(self.lots[name]["width_mm"]) for name in loads if name != self.filler}
            bands = []
            for low in sorted(set(widths.values())):
                band = {
                    name: loads[name] for name in loads if 0 <= widths.get(name, low) - low <= self.terms["spread_mm"]
                }
                if not bands or not band.keys() <= bands[-1].keys():
                    bands.append(band)
        if "melts_ordered" in grade:
            self.quotas[quota := grade["grade"]] = grade["melts_ordered"]
        if grade.get("route") == "VD" and "vacuum_heats" in self.terms:
            self.quotas[quota := slot["slot"]] = self.terms["vacuum_heats"]
        for band in bands:
            yield Recipe(slot["slot"], grade["grade"], float(slot["min_t"]), float(slot["max_t"]), quota, band)

    def _admits(self, slot: Row, grade: Grade, lot: Row) -> bool:
        term = self.terms.get
        if lot["lot"] == self.filler:
            return True
        if "landed_day" in lot:
            return int(slot["day"]) - int(lot["landed_day"]) >= int(term("release_days", 0))
        if "finish" in lot:
            return slot["afterburner"] == "Y" or lot["finish"] != term("painted_code")
        ordered = self.grades[lot["grade"]]
        steps = 0 if lot["inspection"] == term("exact_code") else term("upgrade_steps", 0)
        suits = grade["family"] == ordered["family"] and 0 <= grade["rank"] - ordered["rank"] <= steps
        return bool(suits and 0 <= int(lot["due_day"]) - int(slot["day"]) <= term("early_days", len(self.rota)))

    def _load(self, lot: Row, grade: Grade) -> Load:
        term, bale = self.terms.get, lot.get("form") == "bale"
        paid = float(lot["load_t"]) * (1 - float(lot["moisture_pct"]) / 100 if term("dry_basis") else 1)
        tonnes = paid * (1 + term("crop_pct", 0) / 100)
        metal = tonnes * (1 - bale * term("bale_loss_pct", 0) / 100)
        value = paid * (float(lot.get("margin", 0)) - float(lot.get("price", 0)))
        value += metal * (grade.get("price", 0) - grade.get("alloy_cost", 0))
        assay = {key: float(cell) for key, cell in self.assays.get(lot["lot"], {}).items() if key != "lot"}
        assay["Fe"] = assay.get("Fe", 0) + term("iron_pickup", 0)
        over = [assay[element] / limit - 1 for element, limit in grade.get("max", {}).items()]
        over += [1 - assay[element] / limit for element, limit in grade.get("min", {}).items()]
        if term("index_limit"):
            over.append((assay["As"] + self.terms["bismuth_factor"] * assay["Bi"]) / self.terms["index_limit"] - 1)
        light = [tonnes * (bale - self.terms["bale_share_pct"] / 100)] if term("bale_share_pct") else []
        return Load(tonnes, value, (*(metal * share for share in over), *light))
