"""A day of shop deliveries, read as one who knows these terms would. The verifier and the solver both read with it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from verifiers.rules.kit import Row, Terms, corrected, document, exceeds, keyed, latest, minutes, table

DEPOT = "DEPOT"
STARTS = ("05:00", "07:00", "09:00")
BAN_BEGINS = 8 * 60


class Order(NamedTuple):
    shop: str
    cages: float
    empties: float  # In cage spaces.
    opens: float
    closes: float
    ban_ends: float
    at_door: float
    chilled: bool
    heaviest_lorry: float
    carrier_price: float
    own_fleet_fee: float


class Day:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms = terms
        self.fleet = keyed(table(case.parent / "fleet.csv"), "vehicle")
        self.roads = keyed(table(case.parent / "road_km.csv"), "from")
        self._shops = _shops(case, terms)
        self._booked = {row["order"] for row in table(case / "pencilled_in.csv")}
        rows = table(case / "orders.csv")
        book = keyed(latest(rows, "order", "revision") if "latest_revision" in terms else rows[::-1], "order")
        self.cancelled = {name for name, row in book.items() if row["status"] == terms.get("cancelled_status")}
        self.orders = {name: self._order(row) for name, row in sorted(book.items())}

    def km(self, start: str, to: str) -> float:
        return float(self.roads[start][to])

    def _order(self, row: Row) -> Order:
        term, shop = self.terms.get, self._shops[row["shop"]]
        cages = float(row["quantity"]) * (term("cages_per_pallet", 1) if row["unit"] == "PL" else 1)
        far = self.km(DEPOT, row["shop"]) > term("far_km", 0)
        return Order(
            shop=row["shop"],
            cages=cages,
            empties=float(row["empties"]) / term("empties_per_space", float("inf")),
            opens=minutes(shop["window_from"]),
            closes=minutes(shop["window_to"]),
            ban_ends=ban_ends(shop, self.terms),
            at_door=at_door(shop, cages, self.terms),
            chilled=row["goods"] == term("chilled_code"),
            heaviest_lorry=heaviest_lorry(shop, self.terms),
            carrier_price=float(row["carrier_quote"]) + far * term("far_surcharge", 0),
            own_fleet_fee=(row["order"] in self._booked) * term("cancellation_fee", 0),
        )


def at_door(shop: Row, cages: float, terms: Terms) -> float:
    kerbside = terms["kerb_min"] if shop["format"] == terms.get("slow_format") else 0
    return float(terms.get("stop_min", 0) + cages * (terms.get("cage_min", 0) + kerbside))


def slow_lift(km: float, terms: Terms) -> float:
    """The minutes that a stop gains by being this far from the shop before it."""
    return float(terms["slow_lift_min"] if km < terms.get("short_hop_km", 0) else 0)


def premium(trip_kms: Sequence[float], terms: Terms) -> float:
    return float(terms.get("long_second_fee", 0) if len(trip_kms) > 1 and exceeds(trip_kms[1], trip_kms[0]) else 0)


def ban_ends(shop: Row, terms: Terms) -> float:
    return minutes(terms.get("ban_ends", 0) if shop["format"] == "High Street" else 0)


def heaviest_lorry(shop: Row, terms: Terms) -> float:
    return float(terms["narrow_tonnes"] if shop["access"] == terms.get("narrow_code") else "inf")


def unloading_begins(arrival: float, opens: float, ban_ends: float) -> float:
    ready = max(arrival, opens)
    return ban_ends if BAN_BEGINS - 1e-6 <= ready < ban_ends else ready


def _shops(case: Path, terms: Terms) -> dict[str, Row]:
    shops = keyed(table(case.parent / "shops.csv"), "shop")
    if "shop_changes" in terms:
        shops = corrected(shops, table(case.parent / "shop_changes.csv"), "shop", document(case / "day.json")["date"])
    for promise in table(case.parent / "sales_promises.csv") if "promises_hold" in terms else ():
        shops[promise["shop"]] |= promise
    return shops
