"""Plastics and refining: a refinery's weeks, and extrusion lines' shifts. Amounts have the kit's tolerance."""

from collections import defaultdict
from collections.abc import Callable, Generator
from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.kit import AMOUNT, Misshapen, Plan, Row, Terms, Violations, document, exceeds, keyed, shaped, table

REFINERY_RULES = {
    "throughput": "CON",
    "tankage": "CON",
    "crude-stock": "DYN",
    "components": "CON",
    "specification": "CON",
    "sales": "DEC",
}
RULES = REFINERY_RULES | {
    "turndown": "CON",
    "feed-sulphur": "CON",
    "crude-count": "DEC",
    "once": "DEC",
    "timing": "CON",
    "firm": "DATA",
    "strip-down": "DYN",
    "shelf-life": "CON",
    "storage": "DYN",
    "maintenance": "CON",
    "credit": "DATA",
    "hygiene": "CON",
    "setter": "CON",
}
SWITCHES = dict.fromkeys(REFINERY_RULES, "unit_kt") | {
    "turndown": "turndown_percent",
    "feed-sulphur": "feed_sulphur",
    "crude-count": "most_crudes",
    "once": "holding_eur",
    "timing": "holding_eur",
    "firm": "firm_status",
    "strip-down": "wash_drop",
    "shelf-life": "damp_carrier",
    "storage": "bay_batches",
    "maintenance": "service_every",
    "credit": "stop_status",
    "hygiene": "food_use",
    "setter": "changes_a_shift",
}
IDLE = "IDLE"


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    return _site(case, terms).run(plan)


def objective(case: Path, plan: Any, terms: Terms) -> float:
    site = _site(case, terms)
    list(site.run(plan))
    return round(site.profit, 6)


def episode(case: Path, future: Path, terms: Terms, broken: Callable[[str, str], None]) -> Generator[Plan, Any, float]:
    works, incoming = Works(case, terms, []), table(future / "orders.csv")
    for week in range(1, works.calendar["shifts"] // works.length + 1):
        works.orders |= keyed([order for order in incoming if int(order["week"]) == week], "order")
        state = {"week": week, "first_shift": works.shift, "set_for": dict(works.set_for), "orders": works.book()}
        for rule, message in works.run((yield state)):
            broken(rule, message)
    return round(works.profit, 6)


def _site(case: Path, terms: Terms) -> "Refinery | Works":
    return Refinery(case, terms) if (case / "cargoes.csv").exists() else Works(case, terms, table(case / "orders.csv"))


class Refinery:
    """Runs a plan week by week, and keeps the accounts."""

    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.unit, book = terms, document(case / "unit.json"), case / "refinery.xlsx"
        self.crudes, self.yields = keyed(table(book, "Crudes"), "crude"), table(book, "Yields")
        self.components = keyed(table(book, "Components"), "component")
        self.products, self.spot = keyed(table(book, "Products"), "product"), table(case / "spot.csv")
        self.cargoes = keyed(table(case / "cargoes.csv"), "cargo")
        self.tenders = keyed(table(case / "tenders.csv"), "tender")
        self.stock = {name: float(crude["opening_kt"]) for name, crude in self.crudes.items()}
        self.mode = self.unit["mode_now"]
        self.profit = -sum(kt * float(self.crudes[name]["book_price"]) for name, kt in self.stock.items())

    def run(self, plan: Any) -> Violations:
        plan = self._shaped(plan)
        cargoes = [cargo for name, cargo in self.cargoes.items() if name in plan["cargoes"]]
        tenders = [tender for name, tender in self.tenders.items() if name in plan["tenders"]]
        for number, week in enumerate(plan["weeks"], 1):
            arriving = [cargo for cargo in cargoes if int(cargo["week"]) == number]
            owed = [one for one in tenders if int(one["first_week"]) <= number <= int(one["last_week"])]
            steps = self._tanks(arriving, week), self._unit(week), self._blends(week), self._sales(number, owed, week)
            yield from ((rule, f"week {number}: {message}") for step in steps for rule, message in step)

    def _shaped(self, plan: Any) -> Plan:
        week = {
            "mode": frozenset({IDLE, *(row["mode"] for row in self.yields)}),
            "run": {frozenset(self.crudes): AMOUNT},
            "blend": {frozenset(self.products): {frozenset(self.components): AMOUNT}},
        }
        clean: Plan = shaped(
            plan, {"cargoes": [frozenset(self.cargoes)], "tenders": [frozenset(self.tenders)], "weeks": [week]}
        )
        if len(clean["weeks"]) != self.unit["weeks"]:
            raise Misshapen(f"plan.weeks must have {self.unit['weeks']} entries")
        return clean

    def _tanks(self, arriving: list[Row], week: Plan) -> Violations:
        settled = dict(self.stock)
        for cargo in arriving:
            freight = self.terms["freight_usd"] if cargo["basis"] == self.terms["freight_basis"] else 0
            self.profit -= float(cargo["kt"]) * (float(cargo["price"]) + freight)
            self.stock[cargo["crude"]] += float(cargo["kt"])
        if exceeds(held := sum(self.stock.values()), self.terms["tank_kt"]):
            yield "tankage", f"the tanks hold {held:g} kt"
        for crude, kt in week["run"].items():
            if exceeds(kt, settled[crude]):
                yield "crude-stock", f"{kt:g} kt of {crude} is run, and {settled[crude]:g} kt is ready"
            self.stock[crude] = max(0, self.stock[crude] - kt)

    def _unit(self, week: Plan) -> Violations:
        terms, run, kt = self.terms, week["run"], sum(week["run"].values())
        self.profit -= kt * self.unit["running_cost"] + terms["swing_kusd"] * (week["mode"] != self.mode)
        self.mode, capacity = week["mode"], 0 if week["mode"] == IDLE else terms["unit_kt"]
        if exceeds(kt, capacity):
            yield "throughput", f"{kt:g} kt is run in mode {self.mode}"
        if exceeds(capacity * terms["turndown_percent"] / 100, kt):
            yield "turndown", f"only {kt:g} kt is run"
        if exceeds(_weighed(run, self.crudes, "sulphur") / terms["feed_sulphur"], kt):
            yield "feed-sulphur", "the feed is too sour"
        if (count := sum(exceeds(some, 0) for some in run.values())) > terms["most_crudes"]:
            yield "crude-count", f"{count} crudes are run"

    def _blends(self, week: Plan) -> Violations:
        yields = keyed([row for row in self.yields if row["mode"] == week["mode"]], "crude")
        for part in self.components:
            used = sum(blend.get(part, 0) for blend in week["blend"].values())
            if exceeds(used, made := _weighed(week["run"], yields, part) if yields else 0):
                yield "components", f"{used:g} kt of {part} is blended, and {made:g} kt is made"
        for name, blend in week["blend"].items():
            product, kt = self.products[name], sum(blend.values())
            if any(exceeds(some, 0) for part, some in blend.items() if part not in product["components"].split()):
                yield "components", f"{name} has a component that it does not list"
            if exceeds(_weighed(blend, self.components, "sulphur") / float(product["max_sulphur"]), kt):
                yield "specification", f"{name} has too much sulphur"
            octane = float(product["min_octane"])
            if octane and exceeds(
                kt, _weighed(blend, self.components, "octane") / (octane + self.terms["octane_margin"])
            ):
                yield "specification", f"{name} has too low an octane"

    def _sales(self, number: int, tenders: list[Row], week: Plan) -> Violations:
        for market in (row for row in self.spot if int(row["week"]) == number):
            name = market["product"]
            owed = [(float(one["kt_a_week"]), float(one["price"])) for one in tenders if one["product"] == name]
            made, promised = sum(week["blend"].get(name, {}).values()), sum(kt for kt, _ in owed)
            self.profit += sum(kt * price for kt, price in owed) + (made - promised) * float(market["price"])
            if exceeds(promised, made) or exceeds(made, promised + float(market["most_kt"])):
                yield "sales", f"{made:g} kt of {name} is made, for {promised:g} tendered and {market['most_kt']} spot"


def _weighed(amounts: dict[str, float], rows: dict[str, Row], column: str) -> float:
    return sum(kt * float(rows[name][column]) for name, kt in amounts.items())


class Works:
    """Runs the extrusion lines shift by shift, through a week or the whole calendar, and keeps the accounts."""

    def __init__(self, case: Path, terms: Terms, orders: list[Row]) -> None:
        self.terms, self.orders, self.calendar = terms, keyed(orders, "order"), document(case / "calendar.json")
        self.lines, self.grades = keyed(table(case / "lines.csv"), "line"), keyed(table(case / "grades.csv"), "grade")
        self.scrap = keyed(table(case / "scrap_kg.csv"), "from")
        self.length: int = self.calendar.get("shifts_a_week", self.calendar["shifts"])
        self.set_for = {name: line["set_for"] for name, line in self.lines.items()}
        self.last_busy = defaultdict[str, int](int)
        self.shift, self.profit, self.made = 1, 0.0, set[str]()

    def book(self) -> list[dict[str, Any]]:
        """The orders that could still be made."""
        return [
            order | {key: int(order[key]) for key in ("from_shift", "due_shift", "margin", "week")}
            for name, order in self.orders.items()
            if name not in self.made and int(order["due_shift"]) + self.terms["late_shifts"] >= self.shift
        ]

    def run(self, plan: Any) -> Violations:
        lines = shaped(plan, {"lines": {frozenset(self.lines): [frozenset({IDLE, *self.orders})]}})["lines"]
        if any(len(shifts) > self.length for shifts in lines.values()):
            raise Misshapen(f"a line in plan.lines must have at most {self.length} entries")
        for at in range(self.length):
            jobs = {line: self.orders[some[at]] for line, some in lines.items() if some[at:] and some[at] != IDLE}
            yield from ((rule, f"shift {self.shift}: {message}") for rule, message in self._work(jobs))
            self.shift += 1
        for name, order in self.orders.items():
            if order["status"] == self.terms.get("firm_status") and name not in self.made:
                yield "firm", f"{name} is under contract and is not made"

    def _work(self, jobs: dict[str, Row]) -> Violations:
        term, shift = self.terms.get, self.shift
        changing = [line for line, order in jobs.items() if self.set_for[line] not in ("", order["grade"])]
        week = (shift - 1) // self.length + 1
        no_setter = shift % 2 == 0 and week >= term("days_only_week", inf)
        if len(changing) > (0 if no_setter else term("changes_a_shift", inf)):
            yield "setter", f"the grade changes on {' and '.join(changing)}"
        if jobs and shift % term("service_every", inf) == 0:
            yield "maintenance", "the fitters have the line"
        for line in changing:
            yield from self._change(line, self.set_for[line], jobs[line]["grade"])
        for line, order in jobs.items():
            yield from self._make(line, order)
        waiting = sum(int(self.orders[name]["due_shift"]) > shift for name in self.made)
        if waiting > term("bay_batches", inf):
            yield "storage", f"{waiting} batches are waiting"

    def _change(self, line: str, old: str, new: str) -> Violations:
        self.profit -= float(self.scrap[old][new]) * self.terms.get("scrap_eur", 1)
        if "wash_drop" in self.terms and self.last_busy[line] == self.shift - 1:
            drop = int(self.grades[old]["shade"]) - int(self.grades[new]["shade"])
            if drop >= self.terms["wash_drop"]:
                yield "strip-down", f"{line} goes from {old} to {new} with no idle shift"

    def _make(self, line: str, order: Row) -> Violations:
        term, name, grade = self.terms.get, order["order"], self.grades[order["grade"]]
        early = int(order["due_shift"]) - self.shift
        if name in self.made:
            yield "once", f"{name} is made again"
        if self.shift < int(order["from_shift"]) or -early > term("late_shifts", 0):
            yield "timing", f"{name} is wanted from shift {order['from_shift']} to {order['due_shift']}"
        if (
            "damp_carrier" in self.terms
            and grade["carrier"] == term("damp_carrier")
            and early > term("fresh_shifts", 0)
        ):
            yield "shelf-life", f"{name} is made {early} shifts early"
        if order["status"] == term("stop_status"):
            yield "credit", f"{name} is on stop"
        if (
            "food_use" in self.terms
            and grade["use"] == term("food_use")
            and self.lines[line]["hall"] != term("food_hall")
        ):
            yield "hygiene", f"{name} is food wrap, and runs on {line}"
        docked = max(0, -early) * term("late_percent", 0) / 100
        self.profit += float(order["margin"]) * (1 - docked) - max(0, early) * self.terms["holding_eur"]
        self.made.add(name)
        self.set_for[line], self.last_busy[line] = order["grade"], self.shift
