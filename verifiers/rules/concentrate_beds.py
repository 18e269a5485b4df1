"""Concentrates pooled in beds, and drawn from them day by day. Tonnes are right to within SLACK_T."""

from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.concentrate_beds_data import ELEMENTS, HOUSE, Assay, Month, returned_arsenic
from verifiers.rules.kit import AMOUNT, Terms, Violations, shaped

RULES = {
    "service": "DEC",
    "stock": "DATA",
    "release": "CON",
    "contract": "CON",
    "bed-size": "CON",
    "bed-days": "DYN",
    "bed-balance": "DYN",
    "lots-in-bed": "CON",
    "smallest-layer": "CON",
    "self-heating": "CON",
    "built": "CON",
    "specification": "CON",
    "anodes": "CON",
    "acid-plant": "CON",
}
SWITCHES = {
    "stock": "wet_tonnes",
    "release": "release_days",
    "contract": "contract_pct",
    "lots-in-bed": "most_lots",
    "smallest-layer": "least_layer_t",
    "self-heating": "hot_mine",
    "built": "beds_built",
    "specification": "dust_pct",
    "anodes": "anode_limit",
    "acid-plant": "acid_code",
}
SLACK_T, SLACK_PCT = 0.1, 1e-5
Tonnes = dict[str, dict[str, float]]


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    month = Month(case, terms)
    beds, feed = _parts(month, plan)
    for name, lot in month.lots.items():
        if (used := sum(layers.get(name, 0) for layers in beds.values())) > lot.dry_t + SLACK_T:
            yield "stock", f"{name} has {lot.dry_t:.1f} dry tonnes, not {used:.1f}"
        if used < lot.owed_t - SLACK_T:
            yield "contract", f"only {used:.1f} of the {lot.owed_t:.1f} tonnes owed of {name} are smelted"
    for bed, layers in beds.items():
        yield from ((rule, f"bed {bed}: {message}") for rule, message in _bed(month, bed, layers, feed))
    yield from _furnace(month, beds, feed)


def objective(case: Path, plan: Any, terms: Terms) -> float:
    month = Month(case, terms)
    beds = _parts(month, plan)[0].values()
    margin = sum(month.lots[lot].margin * tonnes for bed in beds for lot, tonnes in bed.items())
    return round(margin - sum(map(month.yard_cost, beds)), 4)


def _parts(month: Month, plan: Any) -> tuple[Tonnes, Tonnes]:
    """Every bed and every day, without the amounts that are only a solver's noise."""
    beds = {frozenset(month.beds): {frozenset(month.lots): AMOUNT}}
    plan = shaped(plan, {"beds": beds, "feed": {frozenset(month.days): {frozenset({HOUSE, *month.beds}): AMOUNT}}})

    def filled(part: str, keys: dict[str, Any]) -> Tonnes:
        return {key: {name: t for name, t in plan[part].get(key, {}).items() if t > 1e-3} for key in keys}

    return filled("beds", month.beds), filled("feed", month.days)


def _bed(month: Month, bed: str, layers: dict[str, float], feed: Tonnes) -> Violations:
    term, size = month.terms.get, sum(layers.values())
    drawn = {day: draws[bed] for day, draws in feed.items() if bed in draws}
    if size > float(month.beds[bed]["max_t"]) + SLACK_T:
        yield "bed-size", f"it cannot hold {size:.1f} tonnes"
    if abs(sum(drawn.values()) - size) > SLACK_T:
        yield "bed-balance", f"it holds {size:.1f} tonnes, and {sum(drawn.values()):.1f} are drawn"
    yield from (("bed-days", f"it is not open on day {day}") for day in drawn if day not in month.open_days(bed))
    if len(layers) > term("most_lots", inf):
        yield "lots-in-bed", f"it has {len(layers)} lots"
    for lot, tonnes in layers.items():
        if not month.in_time(lot, bed):
            yield "release", f"{lot} is not released in time"
        if tonnes < term("least_layer_t", 0) - SLACK_T:
            yield "smallest-layer", f"it has only {tonnes:.1f} tonnes of {lot}"
    hot = sum(tonnes for lot, tonnes in layers.items() if month.lots[lot].self_heating)
    if hot > size * term("hot_pct", 100) / 100 + SLACK_T:
        yield "self-heating", f"{hot:.1f} of its {size:.1f} tonnes heat themselves"
    built = month.built.get(bed)
    if built and any(abs(layers.get(lot, 0) - built.get(lot, 0)) > SLACK_T for lot in layers | built):
        yield "built", "it has been built otherwise"


def _furnace(month: Month, beds: Tonnes, feed: Tonnes) -> Violations:
    lots, burnt = {name: lot.assay for name, lot in month.lots.items()}, list[float]()
    sources = {bed: _mixed(layers, lots) for bed, layers in beds.items()} | {HOUSE: month.house}
    for day, draws in feed.items():
        row, tonnes, assay = month.days[day], sum(draws.values()), _mixed(draws, sources)
        if not float(row["min_t"]) - SLACK_T <= tonnes <= float(row["max_t"]) + SLACK_T:
            yield "service", f"day {day} feeds {tonnes:.1f} tonnes"
        if tonnes:
            assay["As"] += 100 * returned_arsenic(burnt, month.terms) / tonnes
            burnt.append(assay["As"] * tonnes / 100)
            for rule, weights, most in month.limits(day):
                if (level := sum(weight * assay[name] for name, weight in weights.items())) > most + SLACK_PCT:
                    yield rule, f"day {day}: {' with '.join(weights)} is {abs(level):.5f}, against {abs(most):g}"


def _mixed(tonnes: dict[str, float], assays: dict[str, Assay]) -> Assay:
    total = sum(tonnes.values())
    return {element: sum(t / total * assays[name][element] for name, t in tonnes.items()) for element in ELEMENTS}
