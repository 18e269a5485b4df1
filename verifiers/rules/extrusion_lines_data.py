"""An extrusion works, read as one who knows these terms would. The verifier and the solver both read with it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from verifiers.rules.kit import Terms, document, keyed, table

Record = Mapping[str, Any]
IDLE = "IDLE"
MM_AN_INCH = 25.4


class Order(NamedTuple):
    grade: str
    first: int
    due: int
    last: int
    margin: float
    width: float
    barred: str  # The rule that making it would break, if any.
    promised: bool


class Works:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, calendar = terms, document(case / "calendar.json")
        self.shifts: int = calendar["shifts"]
        self.week_length: int = calendar["shifts_a_week"]
        self.lines = keyed(table(case.parent / "lines.csv"), "line")
        self.neighbours = neighbours(self.lines.values())
        self.grades = keyed(table(case.parent / "grades.csv"), "grade")
        self.customers = keyed(table(case.parent / "customers.csv"), "customer")
        self._scrap = keyed(table(case.parent / "scrap_kg.csv"), "from")
        jobs = table(case / "fitters_list.csv") if "fitters_win" in terms else []
        self.stopped = {
            (job["line"], shift) for job in jobs for shift in range(int(job["first_shift"]), int(job["last_shift"]) + 1)
        }

    def orders(self, rows: Sequence[Record]) -> dict[str, Order]:
        orders, references = {}, set[tuple[str, str]]()
        for row in sorted(rows, key=lambda row: row["order"]):
            repeated = "rekeyed_orders" in self.terms and (row["customer"], row["their_ref"]) in references
            orders[row["order"]] = self._order(row, repeated)
            references.add((row["customer"], row["their_ref"]))
        return orders

    def week(self, shift: int) -> int:
        return (shift - 1) // self.week_length + 1

    def follows_weekend(self, shift: int) -> bool:
        return (shift - 1) % self.week_length == 0

    def setters(self, shift: int) -> float:
        unmanned = shift % 2 == 0 and self.week(shift) >= self.terms.get("days_only_week", inf)
        return 0 if unmanned else float(self.terms.get("changes_a_shift", inf))

    def changeover(self, old: str, new: str) -> float:
        return float(self._scrap[old][new]) * float(self.terms.get("scrap_eur", 0))

    def side_by_side(self, one: str, other: str) -> float:
        """What it costs to run these two grades on neighbouring lines for a shift."""
        grade, beside = self.grades[one], self.grades[other]
        return spoilage(grade, beside, self.terms) + spoilage(beside, grade, self.terms)

    def needs_cleaning(self, old: str, new: str) -> bool:
        return needs_cleaning(self.grades[old], self.grades[new], float(self._scrap[old][new]), self.terms)

    def earns(self, order: Order, shift: int) -> float:
        docked = max(0, shift - order.due) * self.terms.get("late_percent", 0) / 100
        held = max(0, order.due - shift) * self.terms.get("holding_eur", 0)
        return float(order.margin * (1 - docked) - held - levy(self.grades[order.grade], self.terms))

    def _order(self, row: Record, repeated: bool) -> Order:
        term, customer, due = self.terms.get, self.customers[row["customer"]], int(row["due_shift"])
        early = term("fresh_shifts") if has(self.grades[row["grade"]], "carrier", term("damp_carrier")) else None
        ready = int(row.get("resin_shift", 1)) + term("silo_shifts", 0)
        width = float(row.get("width", 0))
        barred = "not-an-order" if repeated or has(row, "status", term("quote_status")) else ""
        barred = "credit" if int(customer.get("days_overdue", 0)) > term("overdue_days", inf) else barred
        return Order(
            grade=row["grade"],
            first=max(ready, due - (early or term("early_shifts", due))),
            due=due,
            last=due if has(customer, "sector", term("strict_sector")) else due + term("late_shifts", 0),
            margin=float(row["margin"]) / exchange_rate(customer, self.terms) * (1 - rebate(customer, self.terms)),
            width=width * MM_AN_INCH if width < term("inches_below", 0) else width,
            barred=barred,
            promised=customer["contract"] == "yes" and not barred,
        )


def has(row: Record, column: str, value: str | None) -> bool:
    """A term that is unknown matches nothing."""
    return value is not None and row[column] == value


def exchange_rate(customer: Record, terms: Terms) -> float:
    return float(terms["zloty_a_euro"] if has(customer, "office", terms.get("zloty_office")) else 1)


def rebate(customer: Record, terms: Terms) -> float:
    return float(terms["rebate_percent"] / 100 if has(customer, "sector", terms.get("rebate_sector")) else 0)


def levy(grade: Record, terms: Terms) -> float:
    return float(terms["levy_eur"] if "levy_eur" in terms and int(grade["recycled_pct"]) < terms["levy_below"] else 0)


def is_rationed(grade: Record, terms: Terms) -> bool:
    return has(grade, "pigment", terms.get("scarce_pigment")) or has(grade, "resin", terms.get("scarce_resin"))


def is_heavy(grade: Record, terms: Terms) -> bool:
    return "heavy_microns" in terms and int(grade["microns"]) >= terms["heavy_microns"]


def misfits(line: Record, grade: Record, width: float, terms: Terms) -> Iterator[str]:
    """The rules that keep this grade and width off this line."""
    if has(grade, "carrier", terms.get("hot_carrier")) and line["screw"] != "twin":
        yield "screw"
    if has(grade, "use", terms.get("food_use")) and line["hall"] != terms["food_hall"]:
        yield "hygiene"
    if "width_per_die" in terms and width > terms["width_per_die"] * int(line["die_mm"]):
        yield "width"


def needs_cleaning(old: Record, new: Record, scrap_kg: float, terms: Terms) -> bool:
    """Whether the line must stand between these two grades."""
    lighter = "shade_drop" in terms and int(old["shade"]) - int(new["shade"]) >= terms["shade_drop"]
    flecked = has(old, "finish", terms.get("clinging_finish")) and new["finish"] != old["finish"]
    tainted = has(old, "additive", terms.get("tainting_additive")) and new["additive"] != old["additive"]
    twice = "double_purge" in terms and old["carrier"] != new["carrier"] and old["pigment"] != new["pigment"]
    return lighter or flecked or tainted or twice or scrap_kg > float(terms.get("purge_kg", inf))


def neighbours(lines: Iterable[Record]) -> list[tuple[str, str]]:
    """The pairs of lines that stand next to each other."""
    pairs = pairwise(sorted((line.get("hall", ""), line["line"]) for line in lines))
    return [(one, other) for (hall, one), (its_hall, other) in pairs if hall == its_hall]


def spoilage(grade: Record, beside: Record, terms: Terms) -> float:
    """What a batch loses to the one on the next line."""
    specked = "dust_shades" in terms and int(beside["shade"]) - int(grade["shade"]) >= terms["dust_shades"]
    shaken = "draught_ratio" in terms and int(beside["microns"]) >= terms["draught_ratio"] * int(grade["microns"])
    return float(terms["spoilt_eur"] if specked or shaken else 0)
