"""Smelting: batches made of whole loads. Counts are exact, and weights and assays have the kit's tolerance."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

from verifiers.rules.kit import COUNT, Plan, Row, Terms, Violations, document, exceeds, keyed, shaped, table

RULES = {
    "rota": "DEC",
    "supply": "CON",
    "ordered": "CON",
    "vacuum": "CON",
    "weight": "DATA",
    "sources": "CON",
    "draw": "DEC",
    "bales": "CON",
    "assay": "CON",
    "impurity-index": "CON",
    "release": "DYN",
    "due-day": "DYN",
    "fumes": "DATA",
    "grade": "CON",
    "widths": "CON",
}
# A rule with no figure of its own is tied to a term that just the same tasks have.
SWITCHES = {
    "ordered": "bale_loss_pct",
    "vacuum": "vacuum_heats",
    "sources": "most_lots",
    "draw": "least_loads",
    "bales": "bale_share_pct",
    "assay": "most_lots",
    "impurity-index": "index_limit",
    "release": "release_days",
    "due-day": "early_days",
    "fumes": "painted_code",
    "grade": "upgrade_steps",
    "widths": "spread_mm",
}


class Campaign:
    def __init__(self, case: Path, plan: Any, terms: Terms) -> None:
        self.terms, self.lots = terms, keyed(table(case / "lots.csv"), "lot")
        self.rota = keyed(table(case / "rota.csv"), "slot")
        self.grades: dict[str, Any] = keyed(document(case / "grades.json"), "grade")
        self.assays = keyed(table(path), "lot") if (path := case / "assays.xlsx").exists() else {}
        choice = {"grade": frozenset(self.grades)} if len(self.grades) > 1 else {}
        shape = {"slot": frozenset(self.rota), **choice, "lots": {frozenset(self.lots): COUNT}}
        self.batches: list[Plan] = [
            {"grade": next(iter(self.grades))} | batch | {"lots": +Counter(batch["lots"])}
            for batch in shaped(plan, {"batches": [shape]})["batches"]
        ]

    def total(self, batch: Plan, each: Callable[[Row], float]) -> float:
        return float(sum(count * each(self.lots[name]) for name, count in batch["lots"].items()))

    def dry(self, lot: Row) -> float:
        return float(lot["load_t"]) * (100 - float(lot.get("moisture_pct", 0))) / 100

    def charged(self, lot: Row) -> float:
        return self.dry(lot) * float(100 + self.terms.get("crop_pct", 0)) / 100

    def poured(self, lot: Row) -> float:
        loss: float = self.terms["bale_loss_pct"] if lot.get("form") == "bale" else 0
        return self.charged(lot) * (100 - loss) / 100

    def assay(self, batch: Plan, element: str) -> float:
        content = self.total(batch, lambda lot: self.poured(lot) * float(self.assays[lot["lot"]][element]))
        pickup: float = self.terms.get("iron_pickup", 0) if element == "Fe" else 0
        return content / self.total(batch, self.poured) + pickup


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    campaign = Campaign(case, plan, terms)
    yield from _totals(campaign, terms)
    for number, batch in enumerate(campaign.batches, 1):
        for check in _amounts, _chemistry, _materials, _orders:
            yield from ((rule, f"batch {number}: {message}") for rule, message in check(campaign, batch, terms))


def objective(case: Path, plan: Any, terms: Terms) -> float:
    campaign, earned = Campaign(case, plan, terms), 0.0
    for batch in campaign.batches:
        grade = campaign.grades[batch["grade"]]
        earned += campaign.total(batch, campaign.poured) * (grade.get("price", 0) - grade.get("alloy_cost", 0))
        earned += campaign.total(batch, lambda lot: campaign.dry(lot) * float(lot.get("margin", 0)))
        earned -= campaign.total(batch, lambda lot: campaign.dry(lot) * float(lot.get("price", 0)))
    if "change_cost" in terms:
        days = sorted(campaign.batches, key=lambda batch: int(campaign.rota[batch["slot"]]["day"]))
        for before, now in pairwise([{"lots": {}}, *days]):
            earned -= terms["change_cost"] * sum(name not in before["lots"] for name in now["lots"])
    return round(earned, 4)


def _totals(campaign: Campaign, terms: Terms) -> Violations:
    for name, slot in campaign.rota.items():
        grades = [campaign.grades[batch["grade"]] for batch in campaign.batches if batch["slot"] == name]
        if len(grades) != int(slot["batches"]):
            yield "rota", f"{name} has {len(grades)} batches, not {slot['batches']}"
        if (treated := sum(grade.get("route") == "VD" for grade in grades)) > terms.get("vacuum_heats", 0):
            yield "vacuum", f"{name} sends {treated} heats to the degasser"
    for name, lot in campaign.lots.items():
        if (used := sum(batch["lots"][name] for batch in campaign.batches)) > int(lot["loads"]):
            yield "supply", f"{used} loads of {name} are used, of {lot['loads']}"
    for name, made in Counter(batch["grade"] for batch in campaign.batches).items():
        if made > campaign.grades[name].get("melts_ordered", made):
            yield "ordered", f"{made} melts of {name} are more than are on order"


def _amounts(campaign: Campaign, batch: Plan, terms: Terms) -> Violations:
    slot, tonnes = campaign.rota[batch["slot"]], campaign.total(batch, campaign.charged)
    if exceeds(float(slot["min_t"]), tonnes) or exceeds(tonnes, float(slot["max_t"])):
        yield "weight", f"it weighs {tonnes:g} t"
    if "most_lots" in terms and len(batch["lots"]) > terms["most_lots"]:
        yield "sources", f"it draws on {len(batch['lots'])} lots"
    for name, count in batch["lots"].items():
        if count < terms.get("least_loads", 1):
            yield "draw", f"it takes only {count} loads of {name}"
    bales = campaign.total(batch, lambda lot: campaign.charged(lot) * (lot.get("form") == "bale"))
    if bales and exceeds(100 * bales / tonnes, terms["bale_share_pct"]):
        yield "bales", f"{bales:g} of its {tonnes:g} t are bales"


def _chemistry(campaign: Campaign, batch: Plan, terms: Terms) -> Violations:
    if not batch["lots"]:
        return
    grade = campaign.grades[batch["grade"]]
    for element, most in grade.get("max", {}).items():
        if exceeds(found := campaign.assay(batch, element), most):
            yield "assay", f"{element} is {found:g}%, over {most}%"
    for element, least in grade.get("min", {}).items():
        if exceeds(least, found := campaign.assay(batch, element)):
            yield "assay", f"{element} is {found:g}%, under {least}%"
    if "index_limit" in terms:
        index = campaign.assay(batch, "As") + terms["bismuth_factor"] * campaign.assay(batch, "Bi")
        if exceeds(index, terms["index_limit"]):
            yield "impurity-index", f"its index is {index:g}"


def _materials(campaign: Campaign, batch: Plan, terms: Terms) -> Violations:
    slot = campaign.rota[batch["slot"]]
    for name in batch["lots"]:
        lot = campaign.lots[name]
        if "release_days" in terms and int(slot["day"]) < int(lot["landed_day"]) + terms["release_days"]:
            yield "release", f"{name} is not yet released"
        if "painted_code" in terms and lot["finish"] == terms["painted_code"] and slot["afterburner"] != "Y":
            yield "fumes", f"{name} is painted, and {batch['slot']} has no afterburner"


def _orders(campaign: Campaign, batch: Plan, terms: Terms) -> Violations:
    orders = [campaign.lots[name] for name in batch["lots"] if campaign.lots[name].get("grade")]
    for order in orders:
        day, due = int(campaign.rota[batch["slot"]]["day"]), int(order["due_day"])
        if not due - terms["early_days"] <= day <= due:
            yield "due-day", f"{order['lot']} is cast on day {day}, and due on day {due}"
        made, named = campaign.grades[batch["grade"]], campaign.grades[order["grade"]]
        highest = named["rank"] + (terms["upgrade_steps"] if order["inspection"] != terms["exact_code"] else 0)
        if made["family"] != named["family"] or not named["rank"] <= made["rank"] <= highest:
            yield "grade", f"{order['lot']} may not be cast as {batch['grade']}"
    widths = [int(order["width_mm"]) for order in orders]
    if widths and max(widths) - min(widths) > terms["spread_mm"]:
        yield "widths", f"its widths run from {min(widths)} to {max(widths)} mm"
