"""Orders batched onto trolleys, onto carts or into waves. Every limit has the kit's tolerance."""

from collections import Counter
from itertools import pairwise, product
from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.kit import Plan, Terms, Violations, document, exceeds, shaped
from verifiers.rules.order_picking_data import (
    BENCH,
    Floor,
    Place,
    cage_fee,
    emptying_minutes,
    entry_minutes,
    location_of,
    place_of,
    ramp_minutes,
    reload_minutes,
    spacers,
)

RULES = {
    "service": "DEC",
    "held": "DATA",
    "positions": "CON",
    "weight": "CON",
    "bulky": "CON",
    "locked-boxes": "CON",
    "conveyor": "CON",
    "taint": "CON",
    "breakage": "CON",
    "channel": "CON",
    "together": "CON",
    "printed": "CON",
    "route": "DEC",
    "sign-off": "CON",
    "vans": "CON",
    "cold-chain": "DYN",
    "departure": "DYN",
}
SWITCHES = {
    "weight": "most_kg",
    "bulky": "most_bulky",
    "locked-boxes": "locked_boxes",
    "conveyor": "conveyor_units",
    "taint": "taint_class",
    "breakage": "crush_class",
    "channel": "apart_channel",
    "sign-off": "signed_grade",
    "together": "same_address",
    "printed": "printed_hold",
    "vans": "most_vans",
    "cold-chain": "cold_min",
}


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    floor, batches = _read(case, plan, terms)
    yield from _orders(floor, batches)
    for number, batch in enumerate(batches, 1):
        yield from ((rule, f"batch {number}: {message}") for rule, message in _contents(floor, batch))
    if floor.method == "carts":
        yield from _rota(floor, batches)


def objective(case: Path, plan: Any, terms: Terms) -> float:
    floor, batches = _read(case, plan, terms)
    cost = {"trolleys": _trolley_minutes, "carts": _cart_cost, "waves": _lost_minutes}[floor.method]
    return round(sum(cost(floor, batch) for batch in batches), 6)


def _read(case: Path, plan: Any, terms: Terms) -> tuple[Floor, list[Plan]]:
    """The pick times that the scans give are stored beside the case, so that judging need not read the scans."""
    stored = case.parents[1] / "truth" / case.name / "pick_seconds.json"
    floor = Floor(case, terms, document(stored) if "scanned_times" in terms else {})
    shape: dict[str, Any] = {"orders": [frozenset(floor.orders)]}
    if floor.method == "trolleys":
        places = product(range(1, floor.site["aisles"] + 1), range(1, floor.site["bays"] + 1))
        shape["route"] = [frozenset(map(location_of, places))]
    if floor.method == "carts":
        shape["picker"] = frozenset(floor.pickers)
    return floor, [batch for batch in shaped(plan, {"batches": [shape]})["batches"] if batch["orders"]]


def _picks(floor: Floor, batch: Plan) -> list[tuple[Place, float]]:
    return [pick for name in batch["orders"] for pick in floor.orders[name].picks]


def _aisles(floor: Floor, batch: Plan) -> list[int]:
    return sorted({aisle for (aisle, _), _ in _picks(floor, batch)})


def _marks(floor: Floor, batch: Plan) -> set[str]:
    return {mark for name in batch["orders"] for mark in floor.orders[name].marks}


def _orders(floor: Floor, batches: list[Plan]) -> Violations:
    picked, due = Counter(name for batch in batches for name in batch["orders"]), set(floor.due)
    for name in floor.orders:
        if name in due and picked[name] != 1:
            yield "service", f"{name} is picked {picked[name]} times"
        if name not in due and picked[name]:
            yield "held", f"{name} is on hold"
    for names in (set(batch["orders"]) for batch in batches):
        for group in floor.together:
            if names.intersection(group) and not names.issuperset(group):
                yield "together", f"{' and '.join(group)} are for one address"
        for group in floor.started:
            if names.intersection(group) and names != set(group):
                yield "printed", f"the printed trolley with {group[0]} has been altered"


def _contents(floor: Floor, batch: Plan) -> Violations:
    orders, marks = [floor.orders[name] for name in batch["orders"]], _marks(floor, batch)
    empty_totes = spacers(order.loads["positions"] for order in orders)
    for limit, most in floor.limits.items():
        load = sum(order.loads.get(limit, 0) for order in orders) + empty_totes * floor.spacer.get(limit, 0)
        if exceeds(load, most):
            yield limit.partition(":")[0], f"{limit} comes to {load:g}, over {most:g}"
    for rule, (one, other) in floor.clashes.items():
        if {one, other} <= marks:
            yield rule, f"it mixes {one} with {other}"
    if (vans := len({order.van for order in orders})) > floor.terms.get("most_vans", inf):
        yield "vans", f"it has orders for {vans} vans"
    if floor.method == "trolleys":
        route = [place_of(location) for location in batch["route"]]
        if missed := {place for place, _ in _picks(floor, batch)}.difference(route):
            yield "route", f"it misses {location_of(min(missed))}"
        if any(to[0] < start[0] for start, to in pairwise(route)):
            yield "route", "it goes back to a lower aisle"


def _rota(floor: Floor, batches: list[Plan]) -> Violations:
    term, now = floor.terms.get, {name: picker.starts for name, picker in floor.pickers.items()}
    for number, batch in enumerate(batches, 1):
        name, marks = batch["picker"], _marks(floor, batch)
        picker, picks = floor.pickers[name], _picks(floor, batch)
        line_time = sum(time for _, time in picks) + reload_minutes(len(picks), floor.terms)
        lasts = picker.slowness * (_cart_minutes(floor, batch) + line_time)
        now[name] += lasts
        if term("controlled_class") in marks and not picker.signed_off:
            yield "sign-off", f"batch {number}: {name} may not handle controlled drugs"
        if "FRIDGE" in marks and exceeds(lasts, term("cold_min", inf)):
            yield "cold-chain", f"batch {number} has a fridge line, and lasts {lasts:g} minutes"
        if exceeds(now[name], min(floor.deadlines[floor.orders[order].van] for order in batch["orders"])):
            yield "departure", f"batch {number} is finished at minute {now[name]:g}, too late for its van"


def _minutes(floor: Floor, batch: Plan, metres: float) -> float:
    entries = sum(entry_minutes(aisle, floor.terms) for aisle in _aisles(floor, batch))
    return float(floor.terms.get("setup_min", 0) + metres / floor.terms["pace"] + entries)


def _trolley_minutes(floor: Floor, batch: Plan) -> float:
    places = [BENCH, *map(place_of, batch["route"]), BENCH]
    goods = sum(floor.orders[name].loads["goods"] for name in batch["orders"])
    waiting = ramp_minutes(_aisles(floor, batch)[-1], goods, floor.terms)
    return _minutes(floor, batch, sum(floor.metres(*leg) for leg in pairwise(places))) + waiting


def _cart_minutes(floor: Floor, batch: Plan) -> float:
    """The snake's walk and the set-up, at the pace of the depot's own staff."""
    (last, deepest), count = max(place for place, _ in _picks(floor, batch)), len(_aisles(floor, batch))
    along = count // 2 * floor.length + count % 2 * deepest * floor.site["bay_m"]
    return _minutes(floor, batch, 2 * (along + (last - 1) * floor.site["aisle_pitch_m"]))


def _cart_cost(floor: Floor, batch: Plan) -> float:
    picker = floor.pickers[batch["picker"]]
    fee = cage_fee([floor.deadlines[floor.orders[name].van] for name in batch["orders"]], floor.terms)
    return picker.per_minute * picker.slowness * _cart_minutes(floor, batch) + fee


def _lost_minutes(floor: Floor, batch: Plan) -> float:
    term, picks, busy = floor.terms.get, _picks(floor, batch), dict.fromkeys(floor.site["zones"], 0.0)
    for aisle in _aisles(floor, batch):
        busy[floor.zones[aisle]] += entry_minutes(aisle, floor.terms)
    for (aisle, _), time in picks:
        busy[floor.zones[aisle]] += time
    check = term("check_min") if term("checked_class") in _marks(floor, batch) else 0
    changeover = term("setup_min", 0) + check + emptying_minutes(_aisles(floor, batch), floor.site, floor.terms)
    return float(len(busy) * (max(busy.values()) + changeover) - sum(time for _, time in picks))
