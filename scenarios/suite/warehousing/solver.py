"""Batches grown from a seed order, improved by simulated annealing, and then routed by PyVRP."""

from collections.abc import Callable
from heapq import nlargest
from pathlib import Path
from random import Random

from scenarios.suite.warehousing.solver_floor import WIDTH, Batch, Floor, Job, Picker
from verifiers.rules.kit import Plan, Terms

Place = tuple[int, int]  # An aisle and a bay.
Change = dict[int, Batch | None]  # New batches by number. None is one that breaks a rule.

MOVES = 90_000  # For each unit of effort.
HOT, COLD = 0.15, 0.02  # Temperatures, as shares of a job's mean cost.
NEIGHBOURS = 30
ROUTE_ITERATIONS = 400
SPARE_BATCHES = 3
BENCH = (1, 0)


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    return _plan_and_bound(case, terms, effort, seed)[0]


def bound(case: Path, terms: Terms) -> float | None:
    return _plan_and_bound(case, terms, 10, 0)[1]


def _plan_and_bound(case: Path, terms: Terms, effort: int, seed: int) -> tuple[Plan, None]:
    floor = Floor(case, terms)
    return _plan(floor, Search(floor, Random(seed)).anneal(MOVES * effort), _shortest_route), None


def greedy(case: Path, terms: Terms) -> Plan:
    floor = Floor(case, terms)
    return _plan(floor, _seeded(floor), _nearest_first)


def _seeded(floor: Floor) -> list[Batch]:
    """Open a batch with the most urgent or awkward job and the cheapest picker free, then add what adds least."""
    waiting = sorted(floor.jobs, key=lambda job: (job.due, -job.kinds, -job.bulky, -job.positions, -job.stops))
    batches: list[Batch] = []

    def late(batch: Batch) -> bool:
        return not floor.on_time([*batches, batch], batch.picker)

    while waiting:
        first = (waiting.pop(0),)
        opened = filter(None, (floor.batch(first, picker) for picker in floor.pickers))
        batch = min(opened, key=lambda one: (late(one), one.cost))
        while True:
            longer = filter(None, (floor.batch((*batch.jobs, job), batch.picker) for job in waiting))
            best = min(longer, key=lambda one: (one.jobs[-1].due, one.minutes), default=None)
            if best is None or late(best):
                break
            waiting.remove((batch := best).jobs[-1])
        batches.append(batch)
    return batches


class Search:
    """It starts from the greedy plan, and never leaves the plans that keep every rule."""

    def __init__(self, floor: Floor, dice: Random) -> None:
        self.floor, self.dice = floor, dice
        self.batches = _seeded(floor) + [Batch((), floor.pickers[0])] * SPARE_BATCHES
        self.home = {job.orders: number for number, batch in enumerate(self.batches) for job in batch.jobs}
        self.near = {job.orders: self._neighbours(job) for job in floor.jobs}

    def anneal(self, moves: int) -> list[Batch]:
        best, least = [*self.batches], sum(batch.cost for batch in self.batches)
        cost, heat, cooling = least, HOT * least / len(self.home), (COLD / HOT) ** (1 / moves)
        for _ in range(moves):
            heat *= cooling
            repick = len(self.floor.pickers) > 1 and self.dice.random() < 0.1
            cost += self._tried(self._swap_pickers() if repick else self._move_job(), heat)
            if cost < least - 1e-9:
                best, least = [*self.batches], cost
        return best

    def _move_job(self) -> Change:
        """Put a job into another batch, mostly one that has a job like it, and mostly in exchange for another."""
        dice, job = self.dice, self.dice.choice(self.floor.jobs)
        here, there = self.home[job.orders], self.home[dice.choice(self.near[job.orders]).orders]
        if here == there or dice.random() < 0.1:
            there = dice.randrange(len(self.batches))
        source, target = self.batches[here], self.batches[there]
        back = (dice.choice(target.jobs),) if target.jobs and dice.random() < 0.75 else ()
        if here == there or not (filled := self._exchanged(target, back, (job,))):
            return {}
        return {there: filled, here: self._exchanged(source, (job,), back)}

    def _exchanged(self, batch: Batch, out: tuple[Job, ...], into: tuple[Job, ...]) -> Batch | None:
        return self.floor.batch((*[job for job in batch.jobs if job not in out], *into), batch.picker)

    def _swap_pickers(self) -> Change:
        one, other = self.dice.sample(range(len(self.batches)), 2)
        pickers = {one: self.batches[other].picker, other: self.batches[one].picker}
        if self.dice.random() < 0.5:
            pickers = {one: self.dice.choice(self.floor.pickers)}
        return {number: self.floor.batch(self.batches[number].jobs, picker) for number, picker in pickers.items()}

    def _tried(self, change: Change, heat: float) -> float:
        """Make the change if it is allowed and not too dear, and give the rise in cost."""
        made = {number: batch for number, batch in change.items() if batch}
        rise = sum(batch.cost - self.batches[number].cost for number, batch in made.items())
        if not made or len(made) < len(change) or rise > heat * self.dice.expovariate(1):
            return 0
        after = [made.get(number, batch) for number, batch in enumerate(self.batches)]
        if not all(self.floor.on_time(after, batch.picker) for batch in made.values()):
            return 0
        self.batches = after
        self.home |= {job.orders: number for number, batch in made.items() for job in batch.jobs}
        return rise

    def _neighbours(self, job: Job) -> list[Job]:
        def likeness(other: Job) -> float:
            shared = (job.aisles & other.aisles).bit_count() + (job.stops & other.stops).bit_count()
            return shared / (job.aisles | other.aisles).bit_count()

        return nlargest(NEIGHBOURS, self.floor.jobs, key=likeness)


def _plan(floor: Floor, batches: list[Batch], router: Callable[[Floor, list[Place]], list[Place]]) -> Plan:
    plans = []
    for batch in sorted((batch for batch in batches if batch.jobs), key=lambda batch: batch.due):
        plan: Plan = {"orders": [order for job in batch.jobs for order in job.orders]}
        if batch.picker != Picker():
            plan["picker"] = batch.picker.name
        if floor.routed:
            bits = {bit for job in batch.jobs for bit in range(job.stops.bit_length()) if job.stops >> bit & 1}
            route = router(floor, [(bit // WIDTH + 1, bit % WIDTH + 1) for bit in sorted(bits)])
            plan["route"] = [f"{aisle:02}-{bay:02}" for aisle, bay in route]
        plans.append(plan)
    return {"batches": plans}


def _nearest_first(floor: Floor, stops: list[Place]) -> list[Place]:
    route = [BENCH]
    for _ in stops:
        route.append(min((stop for stop in stops if stop not in route), key=lambda to: _cm(floor, route[-1], to)))
    return route[1:]


def _shortest_route(floor: Floor, stops: list[Place]) -> list[Place]:
    import numpy as np
    import pyvrp

    places = [BENCH, *stops]
    lengths = np.array([[_cm(floor, start, to) for to in places] for start in places])
    clients = [pyvrp.Client(number) for number in range(1, len(places))]
    locations = [pyvrp.Location(0, 0) for _ in places]
    data = pyvrp.ProblemData(locations, clients, [pyvrp.Depot(0)], [pyvrp.VehicleType(1)], [lengths], [0 * lengths])
    [route] = pyvrp.solve(data, pyvrp.stop.MaxIterations(ROUTE_ITERATIONS), collect_stats=False).best.routes()
    return [stops[visit.idx] for visit in route if visit.is_client()]


def _cm(floor: Floor, start: Place, to: Place) -> int:
    across, by_front = abs(start[0] - to[0]), start[1] + to[1]
    along = min(by_front, 2 * (floor.site["bays"] + 1) - by_front) if across else abs(start[1] - to[1])
    metres: float = along * floor.site["bay_m"] + across * floor.site["aisle_pitch_m"]
    return round(100 * metres)
