"""A week at an aluminium remelter, read as one who knows these terms would. The verifier and solver read with it."""

from collections import Counter
from math import inf
from pathlib import Path
from typing import NamedTuple

from verifiers.rules.kit import Row, Terms, keyed, table

PRIME = "PRIME"
ELEMENTS = ("Fe", "Cu", "Mn", "Zn")
Assay = tuple[float, ...]


class Lot(NamedTuple):
    """Figures are for one load."""

    loads: int
    gross_t: float
    metal_t: float
    painted_t: float
    margin: float
    assay: Assay
    form: str
    held: bool
    owner: str


class Limit(NamedTuple):
    rule: str
    weights: Assay
    most: float


class Yard:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms = terms
        self.alloys = keyed(table(case.parent / "alloys.csv"), "alloy")
        self.furnaces = keyed(table(case / "furnaces.csv"), "furnace")
        self.melts = keyed(table(case / "melts.csv"), "melt")
        self._ratios = _understatements(case, terms) if "corrected_assays" in terms else {}
        tickets = keyed(table(case / "yard_tickets.csv"), "ticket") if "tickets_count" in terms else {}
        self._gone = Counter[str]()
        for ticket in tickets.values():
            self._gone[ticket["lot"]] += int(ticket["loads"])
        self.lots = {row["lot"]: self._lot(row) for row in table(case / "lots.csv")}

    def limits(self, melt: str) -> list[Limit]:
        alloy, term = self.alloys[self.melts[melt]["alloy"]], self.terms.get
        alone = {name: tuple(float(name == other) for other in ELEMENTS) for name in ELEMENTS}
        limits = [Limit("specification", alone[name], float(alloy[f"{name}_max"])) for name in ELEMENTS]
        if "sludge_limit" in self.terms:
            limits.append(Limit("sludge", (1, 0, 2, 0), term("sludge_limit", 0)))
        return limits

    def barred(self, lot: str, melt: str) -> str | None:
        """The rule, if any, that keeps this lot out of this melt."""
        one, row = self.lots[lot], self.melts[melt]
        wrong_furnace = one.form == "turnings" and self.terms.get("well_kind") not in (None, self.kind(melt))
        reasons = {"held": one.held, "tolled": one.owner not in ("", row["customer"]), "turnings": wrong_furnace}
        return next((rule for rule, holds in reasons.items() if holds), None)

    def kind(self, melt: str) -> str:
        return self.furnaces[self.melts[melt]["furnace"]]["kind"]

    def _lot(self, row: Row) -> Lot:
        term, gross = self.terms.get, float(row["load_t"])
        metal = gross * (1 - term(f"{row['form']}_loss_pct", 0) / 100)
        assay = {name: float(row[name]) * self._ratios.get((row["supplier"], name), 1) for name in ELEMENTS}
        assay["Fe"] += term("wire_iron", 0) * (row["form"] == "bales")
        return Lot(
            loads=int(row["loads"]) - self._gone[row["lot"]],
            gross_t=gross,
            metal_t=metal,
            painted_t=gross * (row["finish"] == term("painted_code")),
            margin=metal * self.terms["metal_price"] - gross * float(row["price"]),
            assay=tuple(assay.values()),
            form=row["form"],
            held=row["status"] == term("held_status"),
            owner=row["origin"] if "tolling" in self.terms else "",
        )


def crust_iron(rise_t: float, terms: Terms) -> float:
    """The per cent that a melt gains by having this much more metal than the one before it."""
    return float(max(0, rise_t - terms.get("tide_t", inf)) * terms.get("tide_iron", 0))


def _understatements(case: Path, terms: Terms) -> dict[tuple[str, str], float]:
    """For each supplier and element, what the laboratory found over what was declared."""
    totals: dict[tuple[str, str], tuple[float, float]] = {}
    for row in table(case.parent / "history/lab_checks.csv"):
        if row["date"] >= terms.get("recalibrated", ""):
            found, declared = totals.get(key := (row["supplier"], row["element"]), (0, 0))
            totals[key] = found + float(row["found"]), declared + float(row["declared"])
    return {key: found / declared for key, (found, declared) in totals.items()}
