"""A food factory's week, read as one who knows these terms would. The verifier and the solver both read with it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from math import floor, inf
from pathlib import Path
from typing import NamedTuple

from verifiers.rules.kit import Row, Terms, document, keyed, minutes, table

DAY = 24 * 60
SLACK_MIN = 0.01


class Order(NamedTuple):
    """Times are minutes after the plan begins."""

    product: str
    quantity: float
    fresh_from: float  # Made any sooner, it is too old at dispatch.
    due: float
    base_ready: float
    base_expires: float
    fine_per_min: float
    short_cost: float
    scarce: float
    protected: bool
    promised: bool
    drafted_line: str


class Lot(NamedTuple):
    product: str
    cases: float
    made: float
    held: bool


@dataclass
class LineState:
    """What a line's runs so far mean for its next."""

    terms: Terms
    free_at: float
    last: Row
    soil: float
    rinses: int = 0  # Since the last wash, or since the strainer was last cleared.
    washed_at: float = -inf  # The start of the run that followed the last wash.
    last_quantity: float = inf

    def changeover(self, product: Row, washed: bool) -> float:
        term = self.terms.get
        reheats = washed and self.free_at - self.washed_at < term("caustic_min", 0) - SLACK_MIN
        clears = not washed and product != self.last and self.rinses + 1 == term("strainer_rinses")
        extra = reheats * term("reheat_min", 0) + clears * term("strainer_min", 0)
        return changeover(self.last, product, washed, self.terms) + float(extra)

    def fees(self, product: Row, washed: bool, quantity: float) -> float:
        sieved = quantity > self.last_quantity + self.terms.get("tide_litres", inf)
        return 0 if washed else swab_fee(self.last, product, self.terms) + sieved * self.terms.get("sieve_fee", 0)

    def run(self, product: Row, washed: bool, quantity: float, start: float, lasts: float) -> None:
        if washed:
            self.soil, self.rinses, self.washed_at = 0, 0, start
        elif product != self.last:
            self.rinses = (self.rinses + 1) % self.terms.get("strainer_rinses", 1)
        self.soil += soil(product, lasts, self.terms)
        self.free_at, self.last, self.last_quantity = start + lasts, product, quantity


class Week:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, handover = terms, document(case / "handover.json")
        self._began, self.handover = handover["plan_from"], keyed(handover["lines"], "line")
        self.products = keyed(table(case.parent / "products.csv"), "product")
        self.lines = keyed(table(case.parent / "lines.csv"), "line")
        self._speeds = _logged_speeds(case) if "logged_speeds" in terms else {}
        self._bases = keyed(table(case / "base_tanks.csv"), "order") if "tank_hours" in terms else {}
        self._drafted = keyed(table(case / "draft_schedule.csv"), "order") if "move_fee" in terms else {}
        self._promised = keyed(table(case / "promised.csv"), "order") if "promises_bind" in terms else {}
        self._top_ups = table(case / "order_changes.csv") if "top_ups" in terms else []
        rows = sorted(table(case / "orders.csv"), key=lambda row: row["order"])
        first = {(row["customer"], row["customer_ref"]): row["order"] for row in reversed(rows)}
        self.void = {row["order"] for row in rows} - {*first.values()} if "resent_orders" in terms else set()
        self.orders = {row["order"]: self._order(row) for row in rows}
        self.lots = self._lots(case) if "from_stock" in terms else {}

    def minute(self, stamp: str) -> float:
        return minutes_between(self._began, stamp)

    def run_minutes(self, line: str, product: str, quantity: float) -> float:
        row = self.lines[line] | self._speeds.get(line, {})
        return run_minutes(row, self.products[product], quantity, self.terms)

    def move_fee(self, order: Order, line: str) -> float:
        return float(self.terms["move_fee"]) if order.drafted_line not in ("", line) else 0

    def _order(self, row: Row) -> Order:
        term, name, product = self.terms.get, row["order"], self.products[row["product"]]
        quantity = float(row["qty"]) * (term("pail_litres", 1) if row["unit"] == "PAIL" else 1)
        quantity += sum(float(change["qty"]) for change in self._top_ups if change["order"] == name)
        dispatch, base = self.minute(row["dispatch"]), self._bases.get(name)
        fine = term("fine_per_hour", 0) * (term("fine_factor") if row["customer"] == term("fining_customer") else 1)
        return Order(
            product=row["product"],
            quantity=quantity,
            fresh_from=dispatch - oldest(product, row["customer"], self.terms),
            due=dispatch - term("chill_min", 0),
            base_ready=self.minute(base["ready"]) if base else 0,
            base_expires=self.minute(base["ready"]) + 60 * term("tank_hours", 0) if base else inf,
            fine_per_min=fine / 60,
            short_cost=float(row["value"]) * term("short_pct", 100) / 100,
            scarce=quantity * float(product.get(term("scarce_column", ""), 0)),
            protected=row["customer"] == term("key_customer"),
            promised=name in self._promised,
            drafted_line=self._drafted.get(name, {}).get("line", ""),
        )

    def _lots(self, case: Path) -> dict[str, Lot]:
        counted = keyed(table(case / "stock_count.csv"), "lot") if "count_wins" in self.terms else {}
        return {
            name: Lot(
                row["product"],
                float(counted.get(name, row)["cases"]),
                self.minute(row["made"]),
                row["location"] == self.terms.get("held_location"),
            )
            for name, row in keyed(table(case / "stock.csv"), "lot").items()
        }


def minutes_between(first: str, last: str) -> float:
    return (datetime.fromisoformat(last) - datetime.fromisoformat(first)).total_seconds() / 60


def run_minutes(line: Row, product: Row, quantity: float, terms: Terms) -> float:
    if "in_batches" in terms:
        return float(product["cook_min"])
    pace = terms.get("topped_pct", 100) / 100 if product["style"] == "topped" else 1
    return 60 * quantity / (float(line["per_hour"]) * pace)


def batch_limit(line: Row, product: Row, terms: Terms) -> float:
    """The litres of orders that one batch can cover."""
    fill = terms["froth_pct"] if product["style"] == terms.get("froth_style") else terms.get("fill_pct", 100)
    return float(float(line.get("litres", inf)) * fill / 100 * (1 - terms.get("boil_off_pct", 0) / 100))


def oldest(product: Row, customer: str, terms: Terms) -> float:
    """The most minutes from the end of a run to dispatch."""
    share = terms["strict_pct"] if customer == terms.get("strict_customer") else terms.get("life_pct", inf)
    return float(float(product["life_days"]) * DAY * share / 100)


def allergens(product: Row) -> set[str]:
    return set(product["allergens"].split())


def suits(line: Row, product: Row, terms: Terms) -> bool:
    room = terms.get("nut_room") if "nuts" in allergens(product) else None
    room = terms.get("organic_room") if product["style"] == "organic" else room
    return room in (None, line["room"])


def taints(before: Row, after: Row, terms: Terms) -> bool:
    """Whether only a wash will do between these products."""
    stains = "dark_stains" in terms and (before["colour"], after["colour"]) == ("dark", "pale")
    return stains or ("wash_min" in terms and not allergens(before) <= allergens(after))


def changeover(before: Row, after: Row, washed: bool, terms: Terms) -> float:
    """The standard minutes."""
    cleaning = terms.get("wash_min", 0) if washed else terms.get("rinse_min", 0) * (before != after)
    return float(cleaning + terms.get("pot_change_min", 0) * (before.get("pot") != after.get("pot")))


def swab_fee(before: Row, after: Row, terms: Terms) -> float:
    """Where the line is not washed between these products."""
    longer = int(after["life_days"]) - int(before["life_days"])
    return float(terms["swab_fee"]) if longer >= terms.get("swab_days", inf) else 0


def soil(product: Row, lasts: float, terms: Terms) -> float:
    """What a run adds to its line's soil reading."""
    if "in_batches" in terms:
        return float(terms.get("thick_points", 1) if product["style"] == "thick" else 1)
    return lasts * float(terms.get("pieces_factor", 1) if product["style"] == "pieces" else 1)


def nightly_stop(terms: Terms) -> tuple[float, float]:
    """The minute of the day at which it begins, and its length."""
    return minutes(terms.get("stop_from", 0)), 60.0 * terms.get("stop_hours", 0)


def clear_start(start: float, lasts: float, stop_from: float, stop_lasts: float) -> float:
    """The first time from `start` at which a run misses the nightly stop."""
    next_stop = stop_from + DAY * (floor((start - stop_from - stop_lasts) / DAY) + 1)
    return next_stop + stop_lasts if stop_lasts and start + lasts > next_stop else start


def _logged_speeds(case: Path) -> dict[str, Row]:
    made, taken = Counter[str](), Counter[str]()
    for run in table(case.parent / "last_month/runs.csv"):
        if run["note"] != "breakdown":
            made[run["line"]] += int(run["packed"])
            taken[run["line"]] += round(minutes_between(run["start"], run["end"]))
    return {line: {"per_hour": str(60 * made[line] / taken[line])} for line in made}
