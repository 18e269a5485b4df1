"""A season's flows and lanes, read as one who knows these terms would."""

from collections import defaultdict
from collections.abc import Collection
from math import ceil, inf
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from verifiers.rules.kit import Row, Terms, corrected, document, keyed, table

Lane = tuple[str, str]
RANKS = {"second": 2, "third": 3}


class Flow(NamedTuple):
    supplier: str
    plant: str
    pallets: int
    spaces: float
    kilos: int
    least_trailers: int  # On the lane that leaves its supplier.
    dangerous: bool
    road_hours: float  # What is left of its limit after the wait that it has at any dock.


class Season:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms = terms
        self.docks = keyed(table(case / "docks.csv"), "dock")
        self.slots = {row["plant"]: int(row["gate_slots"]) for row in table(case / "plants.csv")}
        self.lanes = {(row["from"], row["to"]): row for row in table(case / "lanes.csv")}
        standing = table(case / "standing_orders.csv") if "take_or_pay" in terms else []
        self.committed = {(row["from"], row["to"]): int(row["trailers"]) for row in standing}
        flows, pieces = keyed(table(case / "flows.csv"), "flow"), _pieces(case, terms)
        if "packaging_changes" in terms:
            flows = corrected(
                flows, table(case / "packaging_changes.csv"), "flow", document(case / "season.json")["starts"]
            )
        self.flows = {name: flow(row, pieces[name], terms) for name, row in flows.items()}

    def trailers(self, lane: Lane, flows: Collection[Flow]) -> int:
        least = 0 if lane[0] in self.docks else max((one.least_trailers for one in flows), default=0)
        return max(least, filled(flows, self.terms))

    def rate(self, lane: Lane) -> float:
        row, term = self.lanes[lane], self.terms.get
        return float(
            float(row["euros"]) + (float(row["hours"]) > term("one_driver_hours", inf)) * term("driver_euros", 0)
        )

    def lane_cost(self, lane: Lane, flows: Collection[Flow]) -> float:
        return self.rate(lane) * max(self.trailers(lane, flows), self.committed.get(lane, 0))

    def handling(self, flows: Collection[Flow]) -> float:
        """What a dock charges for these flows of one supplier."""
        return pallet_rate(len(flows), self.terms) * sum(one.pallets for one in flows)

    def capacity(self, dock: str) -> float:
        return float(int(self.docks[dock]["brochure_pallets"]) * self.terms.get("usable_pct", 100) / 100)

    def permitted(self, flow: Flow, dock: str) -> bool:
        return not flow.dangerous or self.docks[dock]["permit"] == self.terms["dangerous_permit"]

    def in_time(self, flow: Flow, dock: str) -> bool:
        inward, onward = (float(self.lanes[lane]["hours"]) for lane in ((flow.supplier, dock), (dock, flow.plant)))
        return inward + missed_sort(inward, self.terms) + onward <= flow.road_hours


def pallet_rate(flows: int, terms: Terms) -> float:
    by_hand = flows >= terms.get("sorted_flows", inf)
    return float(terms.get("handling_euros", 0) + by_hand * terms.get("sorting_euros", 0))


def missed_sort(lane_hours: float, terms: Terms) -> int:
    """The further wait at a dock, after a lane of these hours."""
    return int((lane_hours > terms.get("sort_lane_hours", inf)) * terms.get("missed_sort_hours", 0))


def flow(row: Row, pieces: int, terms: Terms) -> Flow:
    term, pallets, kilos = terms.get, ceil(pieces / int(row["pieces_per_pallet"])), int(row["pallet_kg"])
    stacks = row["packaging"] == term("stackable_code") and kilos <= term("crush_kg", inf)
    wait = term("dwell_hours", 0) + (row["country"] == term("customs_country")) * term("customs_hours", 0)
    return Flow(
        supplier=row["supplier"],
        plant=row["plant"],
        pallets=pallets,
        spaces=pallets / 2 if stacks else pallets,
        kilos=pallets * kilos,
        least_trailers=(row["call_off"] == "JIT") * term("jit_trailers", 0),
        dangerous=row["goods"] == term("dangerous_class"),
        road_hours=float(row["max_hours"]) - wait,
    )


def filled(flows: Collection[Flow], terms: Terms) -> int:
    """The trailers that these flows fill, by floor or by weight."""
    spaces, kilos = sum(one.spaces for one in flows), sum(one.kilos for one in flows)
    needed: float = max(spaces / terms["floor_spaces"], kilos / terms.get("payload_kg", inf))
    return ceil(needed)


def _pieces(case: Path, terms: Terms) -> dict[str, int]:
    weeks: dict[str, dict[str, int]] = defaultdict(dict)
    rows = sorted(table(case / "call_offs.csv"), key=lambda row: int(row["issue"]), reverse="latest_issue" not in terms)
    for row in rows:
        weeks[row["flow"]][row["week"]] = int(row["pieces"])
    rank = RANKS.get(terms.get("busy_rank", ""))
    return {name: sorted(some.values())[-rank] if rank else median_low(some.values()) for name, some in weeks.items()}
