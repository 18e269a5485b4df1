"""Charges of whole loads of scrap, each melted onto the heel of the last. Every limit has the kit's tolerance."""

from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.kit import COUNT, Terms, Violations, exceeds, shaped
from verifiers.rules.scrap_charges_data import ELEMENTS, Yard, crust_iron

RULES = {
    "service": "DEC",
    "stock": "DATA",
    "held": "DATA",
    "tolled": "CON",
    "turnings": "CON",
    "painted": "CON",
    "charge-card": "CON",
    "specification": "DYN",
    "sludge": "CON",
}
SWITCHES = {
    "stock": "tickets_count",
    "held": "held_status",
    "tolled": "tolling",
    "turnings": "well_kind",
    "painted": "painted_code",
    "charge-card": "most_lots",
    "specification": "corrected_assays",
    "sludge": "sludge_limit",
}
Charges = dict[str, dict[str, int]]


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    yard = Yard(case, terms)
    charges = _charges(yard, plan)
    for name, lot in yard.lots.items():
        if (used := sum(charge.get(name, 0) for charge in charges.values())) > lot.loads:
            yield "stock", f"{name} has {lot.loads} loads, not {used}"
    for melt, charge in charges.items():
        yield from ((rule, f"{melt} may not have {lot}") for lot in charge if (rule := yard.barred(lot, melt)))
        if len(charge) > terms.get("most_lots", inf):
            yield "charge-card", f"{melt} has {len(charge)} lots"
        if exceeds(
            painted := sum(yard.lots[lot].painted_t * n for lot, n in charge.items()), terms.get("painted_t", inf)
        ):
            yield "painted", f"{melt} has {painted:g} painted tonnes"
    yield from _baths(yard, charges)


def objective(case: Path, plan: Any, terms: Terms) -> float:
    yard = Yard(case, terms)
    charges = _charges(yard, plan)
    lines = [line for charge in charges.values() for line in charge.items()]
    earned = sum(yard.lots[lot].margin * loads - terms.get("lot_fee", 0) for lot, loads in lines)
    for furnace in yard.furnaces:
        queue = [charges[melt] for melt, row in yard.melts.items() if row["furnace"] == furnace]
        turnings = [any(yard.lots[lot].form == "turnings" for lot in charge) for charge in queue]
        earned -= terms.get("dredging_cost", 0) * sum(map(all, pairwise(turnings)))
    return round(float(earned), 6)


def _charges(yard: Yard, plan: Any) -> Charges:
    given = shaped(plan, {"charges": {frozenset(yard.melts): {frozenset(yard.lots): COUNT}}})["charges"]
    return {melt: {lot: loads for lot, loads in given.get(melt, {}).items() if loads} for melt in yard.melts}


def _baths(yard: Yard, charges: Charges) -> Violations:
    heels = {name: [float(row[f"last_{element}"]) for element in ELEMENTS] for name, row in yard.furnaces.items()}
    heel_t, last_metal = yard.terms.get("heel_t", 0), dict.fromkeys(yard.furnaces, inf)
    for melt, row in yard.melts.items():
        parts = [(yard.lots[lot].metal_t * loads, yard.lots[lot].assay) for lot, loads in charges[melt].items()]
        metal, heel = sum(tonnes for tonnes, _ in parts), heels[row["furnace"]]
        if exceeds(float(row["min_t"]), metal) or exceeds(metal, float(row["max_t"])):
            yield "service", f"{melt} yields {metal:g} tonnes"
        if metal:
            for index, level in enumerate(heel):
                heel[index] = (heel_t * level + sum(t * assay[index] for t, assay in parts)) / (heel_t + metal)
            heel[ELEMENTS.index("Fe")] += crust_iron(metal - last_metal[row["furnace"]], yard.terms)
            last_metal[row["furnace"]] = metal
            for rule, weights, most in yard.limits(melt):
                if exceeds(level := sum(a * b for a, b in zip(weights, heel, strict=True)), most):
                    named = " with ".join(name for name, weight in zip(ELEMENTS, weights, strict=True) if weight)
                    yield rule, f"{melt}: {named} is {level:.5f}, against {most:g}"
