"""Spare parts, ordered up to a level on each supplier's cycle. Every limit has the kit's tolerance."""

from math import fsum
from pathlib import Path
from typing import Any

import numpy as np

from verifiers.rules.kit import COUNT, Misshapen, Terms, Violations, exceeds, shaped
from verifiers.rules.spare_levels_data import CYCLES, HIGHEST_LEVEL, YEAR, Array, Audit, Store

RULES = {
    "service": "UNC",
    "vital": "UNC",
    "racking": "CON",
    "goods-in": "CON",
    "sailings": "DATA",
    "shelf-life": "DATA",
}
SWITCHES = {
    "vital": "vital_code",
    "racking": "usable_pct",
    "goods-in": "clerk_lines",
    "sailings": "sea_origin",
    "shelf-life": "fresh_batteries",
}


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    store = Store(case, terms)
    cycles, levels = _parts(store, plan)
    if missing := [*(store.suppliers.keys() - cycles), *(store.parts.keys() - levels)]:
        yield "service", f"nothing is set for {min(missing)}"
        return
    level, audit = _audited(store, cycles, levels)
    for family in np.unique(store.family):
        members = store.family == family
        if exceeds(terms["fill_pct"], fill := _fill_pct(audit.unsupplied[members].sum(), store.mean[members].sum())):
            yield "service", f"{family} has a fill rate of {fill:g} per cent"
    for name, vital, unsupplied, mean in zip(store.parts, store.vital, audit.unsupplied, store.mean, strict=True):
        if vital and exceeds(terms["vital_pct"], fill := _fill_pct(unsupplied, mean)):
            yield "vital", f"{name} has a fill rate of {fill:g} per cent"
    if exceeds(litres := level @ store.litres, store.racking):
        yield "racking", f"the bins take {litres:g} litres, of {store.racking:g}"
    if exceeds(lines := audit.lines.sum(), store.most_lines):
        yield "goods-in", f"{lines:g} lines come in a week, and {store.most_lines:g} can be booked"
    for name, cycle in cycles.items():
        if store.too_often(name, cycle):
            yield "sailings", f"{name} cannot ship every {cycle} weeks"
        if store.too_seldom(name, cycle):
            yield "shelf-life", f"{name} supplies batteries, but only every {cycle} weeks"


def objective(case: Path, plan: Any, terms: Terms) -> float:
    store = Store(case, terms)
    cycles, levels = _parts(store, plan)
    _, audit = _audited(store, cycles, levels)
    costs = [*(audit.stock * store.holding), *(audit.lines * YEAR * terms.get("line_pounds", 0))]
    return round(fsum([*costs, *(store.cycle_cost(*one) for one in cycles.items())]), 4)


def _parts(store: Store, plan: Any) -> tuple[dict[str, int], dict[str, int]]:
    plan = shaped(plan, {"cycles": {frozenset(store.suppliers): COUNT}, "levels": {frozenset(store.parts): COUNT}})
    if {*plan["cycles"].values()} - {*CYCLES} or max(plan["levels"].values(), default=0) > HIGHEST_LEVEL:
        raise Misshapen(f"a cycle must be one of {CYCLES}, and a level at most {HIGHEST_LEVEL}")
    return plan["cycles"], plan["levels"]


def _audited(store: Store, cycles: dict[str, int], levels: dict[str, int]) -> tuple[Array, Audit]:
    """Each part's level, and its figures at that level."""
    level = np.array([levels[name] for name in store.parts])
    audit, chosen = store.audit(np.array([cycles[name] for name in store.supplier])), (np.arange(len(level)), level)
    return level, Audit(audit.unsupplied[chosen], audit.stock[chosen], audit.lines)


def _fill_pct(unsupplied: float, demand: float) -> float:
    return 100 * (1 - unsupplied / demand) if demand else 100
