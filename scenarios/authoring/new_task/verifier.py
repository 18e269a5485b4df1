"""The rules of this task. The agent never sees this file."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Each rule that `verify` may name, with its kind of error: UND, DATA, DEC, CON, DYN, UNC, OBJ or IMP.
RULES = {"coverage": "DEC", "capacity": "CON", "nuts": "CON"}


def verify(case: Path, plan: Any, terms: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield each broken rule. A plan so malformed that this raises is infeasible too."""
    orders = {row["order"]: row for row in csv.DictReader(case.read_text().splitlines())}
    bakes = plan["bakes"]
    if sorted(name for bake in bakes for name in bake) != sorted(orders):
        yield "coverage", "every order must be baked exactly once"
        return
    for number, bake in enumerate(bakes, 1):
        if sum(int(orders[name]["trays"]) for name in bake) > terms["oven_trays"]:
            yield "capacity", f"bake {number} has too many trays"
        if len({orders[name]["nuts"] for name in bake}) > 1:
            yield "nuts", f"bake {number} mixes orders with and without nuts"


def objective(case: Path, plan: Any, terms: dict[str, Any]) -> float:
    return float(terms["cost_per_bake"] * len(plan["bakes"]))
