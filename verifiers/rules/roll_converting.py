"""Roll converting: runs that slit reels into rolls. Counts are exact, and widths have the kit's tolerance."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

from verifiers.rules.kit import AMOUNT, COUNT, Plan, Terms, Violations, document, exceeds, keyed, shaped, table

RULES = {
    "demand": "DEC",
    "overrun": "CON",
    "stock": "CON",
    "intermediates": "DYN",
    "width": "CON",
    "knives": "CON",
    "run-length": "CON",
    "narrow": "CON",
    "food": "DATA",
    "overlap": "DEC",
    "flaw": "DATA",
}
# A rule with no figure of its own is tied to a term that just the same tasks have.
SWITCHES = {
    "intermediates": "second_across",
    "run-length": "run_reels",
    "narrow": "narrowest_mm",
    "food": "food_code",
    "overlap": "clearance_mm",
    "flaw": "clearance_mm",
}


class Programme:
    def __init__(self, case: Path, plan: Any) -> None:
        self.orders = keyed(table(case / "orders.csv"), "order")
        self.stock = keyed(table(next(case.glob("stock.*"))), "stock")
        sizes, flaws = case / "intermediates.json", case / "flaws.csv"
        self.intermediates = keyed(document(sizes), "stock") if sizes.exists() else {}
        self.flaws = table(flaws) if flaws.exists() else []
        self.widths = {
            name: int(row["width_mm"]) for name, row in (self.orders | self.stock | self.intermediates).items()
        }
        reel, roll = frozenset(self.stock | self.intermediates), frozenset(self.orders | self.intermediates)
        if self.flaws:
            runs = shaped(plan, {"runs": [{"stock": reel, "cuts": [{"order": roll, "from_mm": AMOUNT}]}]})["runs"]
            runs = [
                run | {"reels": 1, "cuts": [cut["order"] for cut in run["cuts"]], "placed": run["cuts"]} for run in runs
            ]
        else:
            runs = shaped(plan, {"runs": [{"stock": reel, "reels": COUNT, "cuts": [roll]}]})["runs"]
        self.runs: list[Plan] = [run for run in runs if run["reels"] and run["cuts"]]
        self.made, self.used = Counter[str](), Counter[str]()
        for run in self.runs:
            self.used[run["stock"]] += run["reels"]
            for name in run["cuts"]:
                self.made[name] += run["reels"]

    def bought(self, reel: str) -> bool:
        return self.stock.get(reel, {}).get("source") == "bought"

    def edge(self, reel: str, terms: Terms) -> float:
        second = reel in self.intermediates
        return float(terms["second_edge_mm" if second else "bought_edge_mm" if self.bought(reel) else "edge_mm"])


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    programme = Programme(case, plan)
    yield from _totals(programme, terms)
    for number, run in enumerate(programme.runs, 1):
        for check in _machine, _positions if programme.flaws else _total_width:
            yield from ((rule, f"run {number}: {message}") for rule, message in check(programme, run, terms))


def objective(case: Path, plan: Any, terms: Terms) -> float:
    """The cost, or the margin where orders have prices."""
    programme = Programme(case, plan)
    cost: float = terms.get("setup_cost", 0) * len(programme.runs)
    for name, reels in programme.used.items():
        if name in programme.intermediates:
            cost += reels * terms["handling"]
        else:
            cost += reels * (
                float(programme.stock[name]["price"]) + (terms["freight"] if programme.bought(name) else 0)
            )
    sales = [programme.made[name] * float(row["price"]) for name, row in programme.orders.items() if "price" in row]
    return float(sum(sales) - cost if sales else cost)


def _totals(programme: Programme, terms: Terms) -> Violations:
    for name, order in programme.orders.items():
        made, ordered = programme.made[name], int(order["rolls"])
        if made < ordered and order.get("deal") != "spot":
            yield "demand", f"{name} gets {made} of its {ordered} rolls"
        if 100 * (made - ordered) > ordered * terms.get("overrun_pct", 0):
            yield "overrun", f"{name} gets {made} rolls for an order of {ordered}"
    for name, used in programme.used.items():
        if name in programme.intermediates:
            if used > programme.made[name]:
                yield "intermediates", f"{used} of {name} are cut, but {programme.made[name]} are made"
        elif used > (available := int(programme.stock[name].get("available", 1))):
            yield "stock", f"{used} of {name} are cut, of {available} available"


def _machine(programme: Programme, run: Plan, terms: Terms) -> Violations:
    second = run["stock"] in programme.intermediates
    if len(run["cuts"]) > terms["second_across" if second else "across"]:
        yield "knives", f"it has {len(run['cuts'])} rolls across"
    if "run_reels" in terms and run["reels"] > terms["run_reels"]:
        yield "run-length", f"it cuts {run['reels']} reels with one set of blades"
    for name in dict.fromkeys(run["cuts"]):
        if second and name in programme.intermediates:
            yield "intermediates", f"{name} is cut from another intermediate"
        if not second and programme.widths[name] < terms.get("narrowest_mm", 0):
            yield "narrow", f"{name} is too narrow for the primary"
        if programme.bought(run["stock"]) and programme.orders[name]["end_use"] == terms["food_code"]:
            yield "food", f"{name} is cut from a bought reel"


def _total_width(programme: Programme, run: Plan, terms: Terms) -> Violations:
    needed = sum(programme.widths[name] for name in run["cuts"]) + 2 * programme.edge(run["stock"], terms)
    if exceeds(needed, programme.widths[run["stock"]]):
        yield "width", f"with its trim it needs {needed:g} mm of {run['stock']}"


def _positions(programme: Programme, run: Plan, terms: Terms) -> Violations:
    width, edge = programme.widths[run["stock"]], programme.edge(run["stock"], terms)
    rolls = sorted(
        (cut["from_mm"], cut["from_mm"] + programme.widths[cut["order"]], cut["order"]) for cut in run["placed"]
    )
    for (_, end, first), (start, _, second) in pairwise(rolls):
        if exceeds(end, start):
            yield "overlap", f"{first} overlaps {second} at {start:g} mm"
    flaws = [flaw for flaw in programme.flaws if flaw["stock"] == run["stock"]]
    for start, end, name in rolls:
        if exceeds(edge, start) or exceeds(end, width - edge):
            yield "width", f"{name}, from {start:g} to {end:g} mm, is not within the trimmed width"
        near, far = (width - end, width - start) if terms.get("mirrored") else (start, end)
        for flaw in flaws:
            accepted = flaw["code"] == terms["cosmetic_code"] and programme.orders[name]["market"] == "industrial"
            gap = max(float(flaw["cd_start_mm"]) - far, near - float(flaw["cd_end_mm"]))
            if not accepted and exceeds(terms["clearance_mm"], gap):
                yield "flaw", f"{name} at {start:g} mm is not clear of a flaw {flaw['code']}"
