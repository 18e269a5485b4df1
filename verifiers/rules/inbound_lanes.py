"""Inbound flows, direct or through a cross-dock, in whole trailers."""

from collections import Counter, defaultdict
from itertools import pairwise
from math import fsum, inf
from pathlib import Path
from typing import Any

from verifiers.rules.inbound_lanes_data import Flow, Lane, Season
from verifiers.rules.kit import Terms, Violations, exceeds, shaped

RULES = {
    "service": "CON",
    "route": "DEC",
    "one-dock": "DEC",
    "dangerous": "DATA",
    "transit": "DYN",
    "dock-capacity": "CON",
    "docks": "CON",
}
SWITCHES = {"dangerous": "dangerous_class", "dock-capacity": "usable_pct", "docks": "most_docks"}


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    season = Season(case, terms)
    hired, via = _parts(season, plan)
    pallets, used = Counter[str](), defaultdict(set)
    for name, dock in via.items():
        flow = season.flows[name]
        pallets[dock] += flow.pallets
        used[flow.supplier].add(dock)
        if dock not in hired or not {(flow.supplier, dock), (dock, flow.plant)} <= season.lanes.keys():
            yield "route", f"{name} goes through {dock}, which is not hired or has no lane for it"
            continue
        if not season.permitted(flow, dock):
            yield "dangerous", f"{dock} has no permit for {name}"
        if not season.in_time(flow, dock):
            yield "transit", f"{name} takes too long through {dock}"
    yield from (("one-dock", f"{name} uses {len(docks)} docks") for name, docks in used.items() if len(docks) > 1)
    for dock, count in pallets.items():
        if exceeds(count, season.capacity(dock)):
            yield "dock-capacity", f"{dock} gets {count} pallets, and can take {season.capacity(dock):g}"
    if len(hired) > terms.get("most_docks", inf):
        yield "docks", f"{len(hired)} docks are hired"
    loads = _loads(season, via)
    for plant, slots in season.slots.items():
        if (trailers := sum(season.trailers(lane, loads[lane]) for lane in loads if lane[1] == plant)) > slots:
            yield "service", f"{plant} gets {trailers} trailers, and has {slots} gate slots"


def objective(case: Path, plan: Any, terms: Terms) -> float:
    season = Season(case, terms)
    hired, via = _parts(season, plan)
    loads = _loads(season, via)
    costs = [season.lane_cost(lane, loads.get(lane, [])) for lane in season.lanes]
    costs += [float(season.docks[dock]["weekly_fee"]) for dock in hired]
    costs += [season.handling(flows) for (_, to), flows in loads.items() if to in season.docks]
    return round(fsum(costs), 4)


def _parts(season: Season, plan: Any) -> tuple[set[str], dict[str, str]]:
    dock = frozenset(season.docks)
    plan = shaped(plan, {"docks": [dock], "via": {frozenset(season.flows): dock}})
    return set(plan["docks"]), plan["via"]


def _loads(season: Season, via: dict[str, str]) -> dict[Lane, list[Flow]]:
    loads = defaultdict(list)
    for name, flow in season.flows.items():
        for lane in pairwise([flow.supplier, *([via[name]] if name in via else []), flow.plant]):
            loads[lane].append(flow)
    return loads
