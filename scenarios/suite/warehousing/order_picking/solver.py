"""Puts a floor into arrays for the search, and its result into a plan."""

from itertools import groupby, pairwise
from math import inf
from pathlib import Path

import numpy as np

from scenarios.suite.inside.search import Floats, Ints, seeded, steps
from scenarios.suite.warehousing.order_picking import solver_batch as batches
from scenarios.suite.warehousing.order_picking import solver_search as search
from scenarios.suite.warehousing.order_picking.solver_batch import COUNT, FIRST, PICKER
from scenarios.suite.warehousing.order_picking.solver_scans import pick_seconds
from verifiers.rules.kit import Plan, Terms
from verifiers.rules.order_picking_data import BENCH, Floor, Place, entry_minutes, location_of

STEPS_PER_SECOND = 2_500_000
SIMILAR_JOBS = 60
# The first temperature, that for a warm start, and the last, as shares of the cost of an average job.
TEMPERATURES = {"trolleys": (0.12, 0.015, 0.008), "carts": (0.2, 0.015, 0.01), "waves": (0.5, 0.04, 0.035)}


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    model = Model(case, terms)
    work = model.filled(start["batches"] if start else [])
    seeded(seed)
    per_job = np.median(work.records[work.batch_of, 0] / work.rows[work.batch_of, COUNT])
    hot, warm, cold = per_job * np.array(TEMPERATURES[terms["method"]])
    best = work.rows[:-2].copy()
    search.annealed(model.arrays, work, best, (steps(STEPS_PER_SECOND, effort), warm if start else hot, cold))
    return model.plan(best)


def greedy(case: Path, terms: Terms) -> Plan:
    """Each order goes where it adds least, the most awkward first."""
    model = Model(case, terms)
    return model.plan(model.filled([]).rows[:-2])


def floor(case: Path, terms: Terms) -> Plan:
    return {"batches": []}


def bound(case: Path, terms: Terms) -> float:
    """A batch costs at least what any of its jobs would alone, so each job bears that cost for its share of a batch."""
    day = Model(case, terms).arrays
    least = np.zeros(len(day.marks))
    for job, (first, end) in enumerate(pairwise(day.first_pick)):
        aisles, depths = day.aisles[first:end], day.depths[first:end]
        metres = 2 * day.pitch * aisles.max()
        for aisle in np.unique(aisles):
            here = depths[aisles == aisle]
            metres += min(day.length, 2 * here.max(), 2 * (day.length - here.min()))
            least[job] += day.entries[aisle]
        least[job] += day.zones * day.setup if day.method == batches.WAVES else day.setup + metres / day.pace
    rate = (day.pickers[:, batches.PER_MINUTE] * day.pickers[:, batches.SLOWNESS]).min()
    return float(rate * (least @ day.loads / (day.limits + day.spacer)).max())


class Model:
    def __init__(self, case: Path, terms: Terms) -> None:
        seconds = pick_seconds(case.parent / "scans.csv") if "scanned_times" in terms else {}
        floor = self.floor = Floor(case, terms, seconds)
        groups, term = floor.started + floor.together, terms.get
        grouped = {name for group in groups for name in group}
        self.jobs = groups + [[name] for name in floor.due if name not in grouped]
        self.pickers, vans = list(floor.pickers), sorted(floor.deadlines, key=floor.deadlines.__getitem__)
        orders = [[floor.orders[name] for name in job] for job in self.jobs]
        picks = [[pick for order in job for pick in order.picks] for job in orders]
        aisles, bays, times = np.array([(*place, time) for job in picks for place, time in job]).T.copy()
        loads = np.array(
            [[sum(order.loads.get(limit, 0) for order in job) for limit in floor.limits] for job in orders], dtype=float
        )
        loads[: len(floor.started), 0] = floor.limits["positions"]  # So that nothing joins them.
        marks = [
            term("controlled_class"),
            "FRIDGE",
            term("checked_class"),
            *(mark for pair in floor.clashes.values() for mark in pair),
        ]
        bits = [
            sum(any(mark in order.marks for order in job) << bit for bit, mark in enumerate(marks)) for job in orders
        ]
        spacer = np.array([floor.spacer.get(limit, 0) for limit in floor.limits], dtype=float)
        spaced = np.array([sum(order.loads["positions"] > 1 for order in job) for job in orders])
        van_of = np.array([vans.index(job[0].van) for job in orders])
        self.arrays = batches.Arrays(
            method=list(TEMPERATURES).index(floor.method),
            first_pick=np.cumsum([0, *map(len, picks)]),
            aisles=aisles.astype(np.int64) - 1,
            depths=bays * floor.site["bay_m"],
            times=times,
            loads=loads + np.outer(spaced, spacer),
            limits=np.array(list(floor.limits.values()), dtype=float),
            spacer=spacer,
            goods=np.array([sum(order.loads["goods"] for order in job) for job in orders]),
            marks=np.array(bits) | batches.SPACED * (spaced > 0),
            clashes=np.array([3 << bit for bit in range(3, len(marks), 2)]),
            vans=van_of,
            deadlines=np.array([floor.deadlines[van] for van in vans]),
            pickers=np.array(list(floor.pickers.values()), dtype=float),
            similar=_similar([[place[0] for place, _ in job] for job in picks], van_of),
            entries=np.array([entry_minutes(aisle + 1, terms) for aisle in range(floor.site["aisles"])]),
            zones=len(floor.site.get("zones", ())),
            length=float(floor.length),
            pitch=float(floor.site["aisle_pitch_m"]),
            pace=float(term("pace", 1)),
            setup=float(term("setup_min", 0)),
            check=float(term("check_min", 0)),
            cold=float(term("cold_min", inf)),
            most_vans=term("most_vans", len(vans)),
            ramp=(term("ramp_aisle", 0) - 1.0, float(term("ramp_kg", 0)), float(term("ramp_min", 0))),
            reload=(float(term("handset_lines", 0)), float(term("reload_min", 0))),
            cage=(float(term("cage_gap_min", 0)), float(term("cage_fee", 0))),
            emptying=float(term("emptying_min", 0)),
            scratch=np.zeros((3, floor.site["aisles"])),
        )

    def filled(self, start: list[Plan]) -> search.Work:
        """What still stands of these batches, which were made under other terms, and the other jobs put in."""
        day, count = self.arrays, len(self.jobs)
        rows = np.zeros((count + 3, FIRST + int(day.limits[0]) + 3), dtype=np.int64)
        booked = np.zeros((len(day.pickers), len(day.deadlines)))
        work = search.Work(rows, np.zeros((len(rows), 4)), booked, np.full(count, -1))
        numbers, trial = {job[0]: number for number, job in enumerate(self.jobs)}, rows[-1]
        for number, batch in enumerate(start):
            trial[COUNT], trial[PICKER] = 0, self.pickers.index(batch.get("picker", ""))
            for job in (numbers[name] for name in batch["orders"] if name in numbers):
                trial[FIRST + trial[COUNT]] = job
                trial[COUNT] += 1
                trial[COUNT] -= not batches.allowed(day, trial)
            search.tried(day, work, number, -1)
            search.adopt(day, work, number, -1)
        awkward = day.marks & (batches.CONTROLLED | batches.COLD) > 0
        for job in np.lexsort((-np.diff(day.first_pick), day.vans, ~awkward)).tolist():
            if work.batch_of[job] < 0:
                search.insert(day, work, job)
        return work

    def plan(self, rows: Ints) -> Plan:
        used = [(row[PICKER], row[FIRST : FIRST + row[COUNT]]) for row in rows if row[COUNT]]
        plan = []
        for picker, jobs in sorted(used, key=lambda one: (one[0], self.arrays.vans[one[1]].min())):
            batch: Plan = {"orders": sorted(name for job in jobs for name in self.jobs[job])}
            if self.floor.method == "carts":
                batch["picker"] = self.pickers[picker]
            if self.floor.method == "trolleys":
                places = {place for name in batch["orders"] for place, _ in self.floor.orders[name].picks}
                batch["route"] = [location_of(place) for place in shortest_route(self.floor, sorted(places))]
            plan.append(batch)
        return {"batches": plan}


def shortest_route(floor: Floor, places: list[Place]) -> list[Place]:
    """Each aisle's places, which come sorted, are taken either up the aisle or down it."""

    def metres(route: list[Place]) -> float:
        return sum(floor.metres(*leg) for leg in pairwise(route))

    routes = [[BENCH]]
    for aisle in [*(list(some) for _, some in groupby(places, key=lambda place: place[0])), [BENCH]]:
        routes = [min((route + way for route in routes), key=metres) for way in (aisle, aisle[::-1])]
    return routes[0][1:-1]


def _similar(aisles: list[list[int]], vans: Ints) -> Ints:
    """For each job, the others that share most of its aisles and leave at about the same time."""
    visits: Floats = np.zeros((len(aisles), 1 + max(map(max, aisles))))
    for row, some in zip(visits, aisles, strict=True):
        row[some] = 1
    likeness = visits @ visits.T - np.abs(vans[:, None] - vans) / 2 - 99 * np.eye(len(aisles))
    return np.argsort(-likeness, axis=1, kind="stable")[:, : min(SIMILAR_JOBS, len(aisles) - 1)].copy()
