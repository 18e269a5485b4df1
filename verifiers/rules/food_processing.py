"""Food processing: runs on lines, in minutes from the handover's `plan_from`. Every limit has the kit's tolerance."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from verifiers.rules.kit import AMOUNT, Plan, Row, Terms, Violations, document, exceeds, keyed, minutes, shaped, table

RULES = {
    "coverage": "DEC",
    "recipe": "DEC",
    "fill": "DATA",
    "pots": "CON",
    "nuts": "CON",
    "changeover": "CON",
    "handover": "DYN",
    "cip": "DYN",
    "hours": "CON",
    "dispatch": "CON",
    "tank": "DYN",
    "shelf-life": "UND",
    "stock": "CON",
    "quarantine": "DATA",
}
SWITCHES = {
    "recipe": "fill_percent",
    "fill": "fill_percent",
    "pots": "pot_min",
    "nuts": "nut_room",
    "cip": "cip_hours",
    "hours": "closes_at",
    "dispatch": "short_fine",
    "tank": "tank_hours",
    "stock": "held_status",
    "quarantine": "held_status",
}
DAY = 24 * 60


class Run(NamedTuple):
    line: Row
    orders: list[Row]
    product: Row
    start: float
    length: float
    clean_first: bool

    @property
    def end(self) -> float:
        return self.start + self.length

    def __str__(self) -> str:
        return f"{self.line['line']} at minute {self.start:g}"


class Changeover(NamedTuple):
    into: Run
    first: bool
    begins: float
    length: float
    full_clean: bool


class Week:
    def __init__(self, case: Path, plan: Any, terms: Terms) -> None:
        handover = document(case / "handover.json")
        self.terms, self.plan_from, self.states = terms, handover["plan_from"], keyed(handover["lines"], "line")
        self.orders = keyed(table(case / "orders.csv"), "order")
        self.products = keyed(table(next(case.glob("products.*"))), "product")
        self.lines = keyed(table(next(case.glob("lines.*"))), "line")
        self.stock = keyed(table(case / "stock.xlsx"), "lot") if "held_status" in terms else {}
        order = frozenset(self.orders)
        run: Plan = {"line": frozenset(self.lines), "start": AMOUNT}
        run |= {"orders": [order]} if "fill_percent" in terms else {"order": order}
        pick = {"order": order, "lot": frozenset(self.stock)}
        plan = shaped(plan, {"runs": [run], "picked?": [pick], "shorted?": [order], "clean_before?": [order]})
        self.clean_before = plan.get("clean_before", []) if "cip_hours" in terms else []
        self.runs = sorted(
            (self._run(one) for one in plan["runs"] if one.get("orders") != []), key=lambda run: run.start
        )
        self.picked = [(self.orders[one["order"]], self.stock[one["lot"]]) for one in plan.get("picked", [])]
        self.shorted = [self.orders[name] for name in plan.get("shorted", [])]

    def minute(self, time: str) -> float:
        return (datetime.fromisoformat(time) - datetime.fromisoformat(self.plan_from)).total_seconds() / 60

    def changeovers(self, line: str) -> Iterator[Changeover]:
        """What must happen before each of a line's runs, in order of time."""
        terms, state = self.terms, self.states[line]
        before, free = self.products[state["last_product"]], self.minute(state["free_at"])
        for number, run in enumerate(run for run in self.runs if run.line["line"] == line):
            traces = set(before["allergens"].split()) - set(run.product["allergens"].split())
            full_clean = bool(traces) or run.clean_first
            length = terms["wash_min"] if full_clean else terms["rinse_min"] if before is not run.product else 0
            if before.get("pot") != run.product.get("pot"):
                length += terms["pot_min"]
            overnight = "closes_at" in terms and run.start // DAY > free // DAY
            yield Changeover(run, number == 0, free, 0 if overnight else length, full_clean)
            before, free = run.product, run.end

    def _run(self, entry: Plan) -> Run:
        line, orders = (
            self.lines[entry["line"]],
            [self.orders[name] for name in entry.get("orders") or [entry["order"]]],
        )
        product = self.products[orders[0]["product"]]
        length = float(product.get("cook_min") or 60 * float(orders[0]["qty"]) / float(line["per_hour"]))
        return Run(line, orders, product, entry["start"], length, entry.get("order") in self.clean_before)


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    week = Week(case, plan, terms)
    yield from _coverage(week)
    yield from _picks(week, terms)
    for line in week.lines:
        yield from _sequence(week, line, terms)
    for run in week.runs:
        yield from ((rule, f"{run}: {message}") for rule, message in (*_suits(run, terms), *_times(week, run, terms)))


def objective(case: Path, plan: Any, terms: Terms) -> float:
    week = Week(case, plan, terms)
    making = sum(
        float(run.line.get("batch_cost") or float(run.line["hourly_cost"]) * run.length / 60) for run in week.runs
    )
    changing = sum(change.length for line in week.lines for change in week.changeovers(line))
    late = sum(max(0, run.end - week.minute(order["dispatch"])) for run in week.runs for order in run.orders)
    lost = sum(float(order["value"]) for order in week.shorted) * (1 + terms.get("short_fine", 0) / 100)
    return float(
        round(making + (changing * terms["changeover_cost"] + late * terms.get("late_fine", 0)) / 60 + lost, 6)
    )


def _coverage(week: Week) -> Violations:
    met = [*(order for run in week.runs for order in run.orders), *(order for order, _ in week.picked)]
    listed = Counter(order["order"] for order in met + week.shorted)
    yield from (("coverage", f"{name} is listed {listed[name]} times") for name in week.orders if listed[name] != 1)
    if "short_fine" not in week.terms:
        yield from (("coverage", f"{order['order']} may not be shorted") for order in week.shorted)


def _picks(week: Week, terms: Terms) -> Violations:
    for order, lot in week.picked:
        if order["product"] != lot["product"]:
            yield "stock", f"{lot['lot']} is not the product that {order['order']} is for"
        if lot["status"] == terms["held_status"]:
            yield "quarantine", f"{lot['lot']} is not released"
        yield from _freshness(week, order, week.minute(lot["made"]))
    for name, lot in week.stock.items():
        if exceeds(
            taken := sum(float(order["qty"]) for order, source in week.picked if source is lot), float(lot["qty"])
        ):
            yield "stock", f"{taken:g} cases are picked from {name}, which has {lot['qty']}"


def _sequence(week: Week, line: str, terms: Terms) -> Violations:
    filling = 60 * float(week.states[line].get("filled_hours", 0))
    for change in week.changeovers(line):
        run = change.into
        if exceeds(ready := change.begins + change.length, run.start):
            yield "handover" if change.first else "changeover", f"{run}: the line is not ready until minute {ready:g}"
        filling = run.length + (0 if change.full_clean else filling)
        if "cip_hours" in terms and exceeds(filling, 60 * terms["cip_hours"]):
            yield "cip", f"{run}: it ends {filling / 60:g} filling hours after the last full clean"


def _suits(run: Run, terms: Terms) -> Violations:
    if len({order["product"] for order in run.orders}) > 1:
        yield "recipe", "the batch mixes recipes"
    if "fill_percent" in terms:
        charge = sum(float(order["qty"]) for order in run.orders) * (1 + terms["extra_percent"] / 100)
        if exceeds(charge, float(run.line["litres"]) * terms["fill_percent"] / 100):
            yield "fill", f"a charge of {charge:g} litres is too much for the kettle"
    if "pot" in run.product and run.product["pot"] not in run.line["pots"].split():
        yield "pots", f"the filler does not take {run.product['pot']} pots"
    if "nut_room" in terms and "nuts" in run.product["allergens"].split() and run.line["room"] != terms["nut_room"]:
        yield "nuts", f"{run.product['product']} is made outside the nut room"


def _times(week: Week, run: Run, terms: Terms) -> Violations:
    if "closes_at" in terms:
        clock = run.start % DAY
        if exceeds(minutes(terms["opens_at"]), clock) or exceeds(clock + run.length, minutes(terms["closes_at"])):
            yield "hours", "the run is not within a working day"
    for order in run.orders:
        yield from _freshness(week, order, run.start)
        if "short_fine" in terms and exceeds(run.end, week.minute(order["dispatch"])):
            yield "dispatch", f"{order['order']} is finished at minute {run.end:g}, after its lorry has left"
        if order.get("tank_filled") and exceeds(run.end - week.minute(order["tank_filled"]), 60 * terms["tank_hours"]):
            yield "tank", f"the base for {order['order']} has stood too long"


def _freshness(week: Week, order: Row, made: float) -> Violations:
    life, age = DAY * float(week.products[order["product"]]["life_days"]), week.minute(order["dispatch"]) - made
    if exceeds(age, life * (1 - week.terms["life_left"] / 100)):
        yield "shelf-life", f"{order['order']} leaves with {1 - age / life:.1%} of its life"
