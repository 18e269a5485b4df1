"""A slitting shop's files, read as one who knows these terms would. The verifier and the solver both read with it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations
from math import ceil, inf
from pathlib import Path
from typing import NamedTuple

from verifiers.rules.kit import Row, Terms, keyed, table

STEP_MM = 10


class Order(NamedTuple):
    width: int
    due: int
    most: float
    end_use: str
    price: float
    optional: bool


class Stock(NamedTuple):
    width: int
    edge: int
    knives: float
    price: float
    available: float
    origin: str
    called_off: int = 0


class Shop:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.flawed = terms, "flawed" in terms
        self.orders = _orders(case, terms)
        sizes = table(case.parent / "intermediates.csv") if "two_stage" in terms else []
        self.intermediates = {row["stock"]: _intermediate(row, terms) for row in sizes}
        self.stock = _stock(case, terms) | self.intermediates
        self.widths = {name: one.width for name, one in self.orders.items()}
        self.widths |= {name: one.width for name, one in self.intermediates.items()}
        self._flaws = _flaws(case, terms) if self.flawed else {}

    def forbidden(self, stock: str, cut: str) -> str | None:
        """The rule, if any, by which this roll may not be cut from this stock."""
        term, secondary = self.terms.get, stock in self.intermediates
        if cut in self.intermediates:
            return "intermediates" if secondary else None
        order, origin = self.orders[cut], self.stock[stock].origin
        if not secondary and order.width < term("narrowest_mm", 0):
            return "narrow"
        if order.end_use == term("food_code") and (is_bought(origin) or origin == term("recycled_machine")):
            return "food"
        if (order.end_use, origin) == (term("fussy_code"), term("barred_origin")):
            return "origin"
        if too_wide(order.width, self.stock[stock].width, self.terms):
            return "profile"
        return "optical" if secondary and order.end_use == term("optical_code") else None

    def lanes(self, stock: str, end_use: str) -> list[tuple[int, int]]:
        """The stretches of a master that a roll for this use may touch but not enter."""
        width, flaws = self.stock[stock].width, []
        for flaw in self._flaws.get(stock, []):
            low, high = int(flaw["from_mm"]), int(flaw["to_mm"])
            mirrored = flaw["camera"] == self.terms.get("mirrored_camera")
            flaws.append((flaw["code"], width - high, width - low) if mirrored else (flaw["code"], low, high))
        return barred_lanes(flaws, end_use, self.terms)

    def surcharge(self, stock: str, reels: int, cuts: Iterable[str]) -> int:
        """What a run costs beyond its reels and its setting."""
        reel, widths = self.stock[stock], [self.widths[cut] for cut in cuts]
        return 0 if stock in self.intermediates else surcharge(reel.width - 2 * reel.edge, reels, widths, self.terms)


def barred_lanes(flaws: Iterable[tuple[str, int, int]], end_use: str, terms: Terms) -> list[tuple[int, int]]:
    """Each flaw is its code and its true sides."""
    allowed = {terms.get("harmless_code"), terms.get("tolerated_code") if end_use == "IND" else None}
    real, clear = [(low, high) for code, low, high in flaws if code not in allowed], terms.get("clearance_mm", 0)
    slack = [
        (end, start) for (_, end), (start, _) in permutations(real, 2) if 0 < start - end <= terms.get("slack_mm", 0)
    ]
    return [(low - clear, high + clear) for low, high in real] + slack


def surcharge(usable: int, reels: int, widths: Sequence[int], terms: Terms) -> int:
    thin = usable - sum(widths) < terms.get("thin_mm", -inf)
    soft = min(widths) < terms.get("soft_mm", 0) and max(widths) > terms["taut_mm"]
    return int(thin * reels * terms.get("thin_cost", 0) + soft * terms.get("rewind_cost", 0))


def too_wide(roll: int, reel: int, terms: Terms) -> bool:
    return bool(100 * roll > reel * terms.get("widest_pct", inf))


def is_bought(origin: str) -> bool:
    return not origin.startswith("PM")


def edge_of(origin: str, terms: Terms) -> int:
    return int(terms.get("edge_mm", 0) + is_bought(origin) * terms.get("bought_edge_mm", 0))


def _orders(case: Path, terms: Terms) -> dict[str, Order]:
    change = Counter[str]()
    for row in table(case / "order_changes.csv") if "changes_apply" in terms else ():
        change[row["order"]] += int(row["rolls"]) * (row["entered_by"] == terms["changes_apply"])
    for row in table(case / "finished_rolls.csv") if "finished_state" in terms else ():
        change[row["order"]] -= int(row["rolls"]) * (row["state"] == terms["finished_state"])
    return {row["order"]: _order(row, change[row["order"]], terms) for row in table(case / "orders.csv")}


def _order(row: Row, change: int, terms: Terms) -> Order:
    width = float(row["width"]) * (terms.get("mm_per_inch", 1) if row.get("unit") == "in" else 1)
    due = max(0, int(row["rolls"]) + change)
    extra = 0 if "flawed" in terms else due * terms["overrun_pct"] // 100 if "overrun_pct" in terms else inf
    rebate = terms["rebate_pct"] if row["customer"] == terms.get("rebate_customer") else 0
    price = float(row.get("price", 0)) * (1 - rebate / 100)
    rounded = STEP_MM * ceil(round(width / STEP_MM, 6))
    return Order(rounded, due, due + extra, row["end_use"], price, row.get("deal") == "spot")


def _stock(case: Path, terms: Terms) -> dict[str, Stock]:
    term, stock = terms.get, {}
    counted = keyed(table(case / "yard_count.csv"), "stock") if "count_holds" in terms else {}
    called_off = keyed(table(case / "call_offs.csv"), "stock") if "unused_fee" in terms else {}
    for name, row in keyed(table(case / "stock.csv"), "stock").items():
        freight = terms["freight"] if row["origin"] == term("far_origin") else 0
        stock[name] = Stock(
            width=int(row["width_mm"]),
            edge=edge_of(row["origin"], terms),
            knives=term("max_cuts", inf),
            price=float(row["price"]) + freight,
            available=int(counted[name]["reels"] if name in counted else row.get("available", 1)),
            origin=row["origin"],
            called_off=int(called_off[name]["reels"]) if name in called_off else 0,
        )
    return stock


def _intermediate(row: Row, terms: Terms) -> Stock:
    edge, knives = terms.get("secondary_edge_mm", 0), terms.get("secondary_cuts", inf)
    return Stock(int(row["width_mm"]), edge, knives, 0, inf, "")


def _flaws(case: Path, terms: Terms) -> dict[str, list[Row]]:
    flaws = defaultdict[str, list[Row]](list)
    for row in table(case / "flaws.csv"):
        flaws[row["stock"]].append(row)
    for rows in flaws.values() if "last_scan_holds" in terms else ():
        last = max(int(row["scan"]) for row in rows)
        rows[:] = [row for row in rows if int(row["scan"]) == last]
    return flaws
