"""A refinery and its markets, read as one who knows these terms would. The verifier and the solver both read with it.

Amounts are in thousands of tonnes and prices in dollars a tonne, so money is in thousands of dollars.
"""

from collections.abc import Collection, Mapping
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from verifiers.rules.kit import Row, Terms, document, keyed, latest, table

MODES = ("PETROL", "DIESEL")
PIPELINE = "PIPE"
CLASHING_FAMILIES = ("waxy", "asphaltic")


class Cargo(NamedTuple):
    crude: str
    seller: str
    week: int
    kt: float
    cost: float
    superseded: bool


class Tender(NamedTuple):
    product: str
    weeks: range
    kt: float
    price: float


class Market(NamedTuple):
    price: float
    least: float
    most: float


class Refinery:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.unit, site = terms, document(case.parent / "unit.json"), case.parent
        self.weeks = range(1, self.unit["weeks"] + 1)
        self.crudes = crudes = keyed(table(site / "crudes.csv"), "crude")
        self.book_price, self.opening = _column(crudes, "book_price"), _column(crudes, "opening_kt")
        self.sulphur = _column(crudes, "sulphur_pct")
        if "lab_wins" in terms:
            samples = sorted(table(site / "lab_assays.csv"), key=lambda row: row["sampled"])
            self.sulphur |= _column(keyed(samples, "crude"), "sulphur_pct")
        components = keyed(table(site / "components.csv"), "component")
        self.tank, self.octane = _column(components, "tank_kt"), _column(components, "octane")
        self.cloud = _column(components, "cloud_index")
        self.yields = {
            (row["mode"], row["crude"]): {part: float(row[part]) for part in components}
            for row in table(site / "yields.csv")
        }
        self.residue = {crude: shares.get("residue", 0) for (_, crude), shares in self.yields.items()}
        self.products = keyed(table(site / "products.csv"), "product")
        offers = table(case / "cargoes.csv")
        live = keyed(latest(offers, "vessel", "offered_day") if "latest_offer" in terms else offers, "cargo")
        self.cargoes = {row["cargo"]: _cargo(row, live, terms) for row in offers}
        self.tenders = {row["tender"]: _tender(row) for row in table(case / "tenders.csv")}
        self.markets = {
            (int(row["week"]), row["product"]): Market(*(float(row[key]) for key in ("price", "least_kt", "most_kt")))
            for row in table(case / "market.csv")
        }
        self.crude_room = float(self.unit["crude_tanks_kt"] - terms.get("heel_kt", 0))

    def allows(self, product: str) -> list[str]:
        return self.products[product]["components"].split()

    def running_cost(self, mode: str) -> float:
        return float(self.terms.get("running_usd", 0) + self.terms.get("petrol_usd", 0) * (mode == "PETROL"))

    def least_octane(self, product: str) -> float:
        stated = self.products[product]["min_octane"]
        return float(stated) + float(self.terms.get("octane_margin", 0)) if stated else 0

    def most_cloud(self, product: str, week: int) -> float:
        stated, winter = self.products[product]["max_cloud_index"], week <= self.terms.get("winter_ends", 0)
        return float(self.terms["winter_cloud"] if winter else stated) if stated else inf


def most_sulphur(mode: str, terms: Terms) -> float:
    return float(terms["mode_sulphur"] if mode == terms.get("sweet_mode") else terms.get("feed_sulphur", inf))


def clash(families: Collection[str], terms: Terms) -> bool:
    return "families_clash" in terms and all(family in families for family in CLASHING_FAMILIES)


def most_run(unit: Mapping[str, Any], switched: bool, landed_kt: float, terms: Terms) -> float:
    borrowed = landed_kt > terms.get("landing_kt", inf)
    return float(unit["most_kt"] - terms.get("swing_kt", 0) * switched - terms.get("booster_kt", 0) * borrowed)


def slops(residues: Collection[float], terms: Terms) -> float:
    """What it costs to run crudes with these residue yields together."""
    gap = round(max(residues, default=0) - min(residues, default=0), 6)
    return float(terms["slops_kusd"] if gap > terms.get("residue_gap", inf) else 0)


def freight(basis: str, terms: Terms) -> float:
    return float(terms["freight_usd"] if basis == terms.get("freight_basis") else 0)


def _column(rows: dict[str, Row], column: str) -> dict[str, float]:
    return {name: float(row[column] or 0) for name, row in rows.items()}


def _cargo(row: Row, live: Collection[str], terms: Terms) -> Cargo:
    kt, price = float(row["kt"]), float(row["price"]) + freight(row["basis"], terms)
    return Cargo(row["crude"], row["seller"], int(row["week"]), kt, kt * price, row["cargo"] not in live)


def _tender(row: Row) -> Tender:
    weeks = range(int(row["first_week"]), int(row["last_week"]) + 1)
    return Tender(row["product"], weeks, float(row["kt_a_week"]), float(row["price"]))
