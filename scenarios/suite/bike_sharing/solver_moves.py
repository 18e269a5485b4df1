"""A round's moves: list every job that could be done, then choose at most one for each station.

The choice is HiGHS's, against the round's forecast and with an eye on the usual flows of the next round.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scenarios.suite.inside.mip import Model, each
from verifiers.rules.kit import Plan, Terms, document, keyed, table

FORESIGHT = 0.5  # The weight of the next round's loss, some of which that round's own moves will prevent.
NODES = 2  # For each unit of effort. The root node does most of the work.
GAP = 0.005
THRESHOLDS = 16


class Job(NamedTuple):
    changes: tuple[tuple[int, int], ...]  # Each station, with the bikes that it gains.
    cost: float
    uses: dict[str, int]
    crew: str = ""  # The district whose crew does it. The crew's limits are its own.
    valet: bool = False


class Round:
    def __init__(self, case: Path, state: Plan, terms: Terms) -> None:
        self.case, self.state, self.terms = case, state, terms
        self.stations, setup = table(case / "stations.csv"), document(case / "scheme.json")
        self.names = [row["station"] for row in self.stations]
        self.bikes = [state["bikes"][name] for name in self.names]
        self.docks = [int(row["docks"]) for row in self.stations]
        outlooks = table(Path(state["files"]["forecast.csv"]))
        self.flows = np.array([[int(row[name]) for row in outlooks] for name in self.names])
        weights = np.array([float(row.get("weight", 1)) for row in outlooks])
        self.chances = weights / weights.sum()
        self.central = next((at for at, row in enumerate(outlooks) if row["outlook"] == "central"), None)
        following = dict(zip(setup["periods"], table(case / "usual_flow.csv")[1:], strict=False)).get(state["period"])
        self.next_flows = following and [float(following[name]) for name in self.names]
        booked = (name for name, days in state.get("valets", {}).items() if days < terms.get("booking_days", 0))
        self.booked = [self.names.index(name) for name in booked]
        self.limits = {"riders": setup.get("riders", inf), "store": state.get("store", inf)} | {
            name: terms.get(name, inf) for name in ("crew_stops", "crew_lifts", "lorry_bikes", "valet_teams")
        }
        self.exposure = cache(self._exposure)

    def jobs(self) -> list[Job]:
        if "store" not in self.state:
            return list(self._runs())
        return list(self._festival() if "valets" in self.state else self._calls())

    def decision(self, jobs: list[Job]) -> Plan:
        if "store" not in self.state:
            ends = (job.changes for job in jobs)
            return {"runs": [{"from": self.names[a], "to": self.names[b], "bikes": n} for (a, _), (b, n) in ends]}
        changes = {self.names[at]: change for job in jobs for at, change in job.changes if change}
        valets = [self.names[job.changes[0][0]] for job in jobs if job.valet]
        return {"changes": changes} | ({"valets": valets} if "valets" in self.state else {})

    def loss(self, at: int, level: Any, valet: bool = False) -> Any:
        room, term = self.docks[at] + valet * self.terms.get("valet_spaces", 0), self.terms.get
        return term("empty_cost", 1) * np.maximum(0, -level) + term("full_cost", 1) * np.maximum(0, level - room)

    def _exposure(self, at: int, change: int, valet: bool) -> tuple[float, Any]:
        """A station's loss: the part that counts in full, and the doubtful parts, of which only the worst count."""
        levels, ahead = self.bikes[at] + change + self.flows[at], 0.0
        losses = self.loss(at, levels, valet)
        if self.next_flows:
            doubt = (self.flows[at] - self.flows[at] @ self.chances)[::-1]
            later = np.clip(levels, 0, self.docks[at]) + self.next_flows[at] + doubt
            ahead = FORESIGHT * self.loss(at, later) @ self.chances
        if self.central is not None:
            extra = np.zeros(len(self.names))
            extra[at] = losses.max() - losses[self.central]
            return ahead + losses[self.central], extra
        return (ahead, losses) if "tail_pct" in self.terms else (ahead + losses @ self.chances, np.zeros(0))

    def _runs(self) -> Iterator[Job]:
        term, lanes = self.terms.get, keyed(table(self.case / "cycle_km.csv"), "from")
        most = term("cut_load", term("trike_load", max(self.docks)))
        for a, start in enumerate(self.stations):
            for b, to in enumerate(self.stations):
                km, rise = float(lanes[start["station"]][to["station"]]), int(to["height_m"]) - int(start["height_m"])
                if a != b and km <= term("reach_km", inf) and rise <= term("climb_m", inf):
                    for bikes in range(1, min(most, self.bikes[a], self.docks[b] - self.bikes[b]) + 1):
                        cost = term("run_cost", 0) + km * term("run_km_cost", 0)
                        yield Job(((a, -bikes), (b, bikes)), cost, {"riders": 1})

    def _calls(self) -> Iterator[Job]:
        for at, row in enumerate(self.stations):
            for change in self._changes(at):
                if change and row["site"] != self.terms.get("quiet_code"):
                    uses = {"store": change, "crew_stops": 1, "crew_lifts": abs(change)}
                    yield Job(((at, change),), self.terms.get("visit_cost", 0), uses, row["district"])

    def _festival(self) -> Iterator[Job]:
        term = self.terms.get
        for at, row in enumerate(self.stations):
            wide = float(row["footway_m"]) >= term("footway_m", 0)
            for valet in [True] if at in self.booked else [False, True] if wide else [False]:
                for change in self._changes(at):
                    if (change or valet) and change % term("cage_bikes", 1) == 0:
                        cost = bool(change) * term("visit_cost", 0) + valet * term("valet_cost", 0)
                        uses = {"store": change, "lorry_bikes": abs(change), "valet_teams": int(valet)}
                        yield Job(((at, change),), cost, uses, valet=valet)

    def _changes(self, at: int) -> range:
        return range(-self.bikes[at], self.docks[at] - self.bikes[at] + 1)


def best_first(now: Round) -> list[Job]:
    """Take the forecast's mean for certain, and do the jobs that save most, for as long as they fit."""
    levels = now.bikes + now.flows @ now.chances

    @cache
    def gain(at: int, change: int, valet: bool) -> float:
        return float(now.loss(at, levels[at]) - now.loss(at, levels[at] + change, valet))

    def saving(job: Job) -> float:
        return sum(gain(at, change, job.valet) for at, change in job.changes) - job.cost

    jobs = now.jobs()
    kept = [job for job in jobs if job.changes[0][0] in now.booked and not job.changes[0][1]]
    chosen, busy, used = list[Job](), set[int](), Counter[tuple[str, str]]()
    for job in kept + sorted((job for job in jobs if saving(job) > 0), key=saving, reverse=True):
        needs, stations = _needs(job), {at for at, _ in job.changes}
        if not stations & busy and all(used[key] + amount <= now.limits[key[1]] for key, amount in needs.items()):
            chosen.append(job)
            busy |= stations
            used.update(needs)
    return chosen


def optimised(now: Round, effort: int) -> list[Job]:
    model, jobs, shifts = Model(), list[Job](), []
    for job, (sure, doubtful) in _promising(now):
        model.variable(sure)
        jobs.append(job)
        shifts.append(doubtful)
    if not jobs:
        return []
    _share(model, now, jobs)
    untouched = sum(now.exposure(at, 0, False)[1] for at in range(len(now.names)))
    (_count_tail if now.central is None else _count_surprises)(model, now, untouched, np.array(shifts))
    found = model.solve(NODES * effort, GAP)
    if found.cost == inf:
        return best_first(now)
    return [job for job, value in zip(jobs, found.values, strict=False) if value > 0.5]


def _count_tail(model: Model, now: Round, untouched: Any, shifts: Any) -> None:
    """CVaR as Rockafellar and Uryasev write it: a threshold, and each outlook's excess over it."""
    threshold, weight = model.amount(1), 100 / now.terms.get("tail_pct", 100) / len(now.chances)
    for loss, shift in zip(untouched, shifts.T, strict=True):
        model.limit(enumerate(shift), each([threshold, model.amount(weight)], -1), most=-loss)


def _count_surprises(model: Model, now: Round, untouched: Any, shifts: Any) -> None:
    """The worst case as Bertsimas and Sim write it. With the threshold fixed, each job just has a cost of its own."""
    sure, stations = np.array(model.costs[: len(shifts)]), np.abs(shifts).argmax(axis=1)
    before = untouched[stations]
    after = before + shifts.sum(axis=1)

    def priced(threshold: float) -> float:
        model.costs[: len(sure)] = sure + np.maximum(after, threshold) - np.maximum(before, threshold)
        surprises = now.terms.get("surprises", len(now.names))
        return float(surprises * threshold + np.maximum(0, untouched - threshold).sum())

    priced(min(np.linspace(0, untouched.max(), THRESHOLDS), key=lambda one: priced(one) + model.relax().cost))


def _promising(now: Round) -> Iterator[tuple[Job, tuple[float, Any]]]:
    """Each job with what it adds to the two parts of the loss. Of the loads for one trike run, only the best."""
    best: dict[object, tuple[Job, tuple[float, Any]]] = {}
    for number, job in enumerate(now.jobs()):
        sure, doubtful = job.cost, np.zeros(1)
        for at, change in job.changes:
            after, before = now.exposure(at, change, job.valet), now.exposure(at, 0, False)
            sure, doubtful = sure + after[0] - before[0], doubtful + after[1] - before[1]
        stations = tuple(at for at, _ in job.changes)
        key = stations if len(stations) > 1 else number
        useful = sure < 0 or (doubtful < 0).any() or job.uses.get("store", 0) < 0 or stations[0] in now.booked
        if useful and (key not in best or sure < best[key][1][0]):
            best[key] = job, (sure, doubtful)
    yield from best.values()


def _share(model: Model, now: Round, jobs: list[Job]) -> None:
    """One job for a station at most, and no more than there is of anything. A crew's limits come with its fee."""
    stations, needs = defaultdict(list), defaultdict(list)
    for column, job in enumerate(jobs):
        for at, _ in job.changes:
            stations[job.crew, at].append(column)
        for key, amount in _needs(job).items():
            needs[key].append((column, amount))
    fee = now.terms.get("crew_fee", 0)
    hired = {crew: model.variable(fee if crew else 0) for crew in dict.fromkeys(job.crew for job in jobs)}
    for (crew, at), columns in stations.items():
        model.limit(each(columns), [(hired[crew], -1)], most=0)
        if at in now.booked:
            model.limit(each(columns), least=1)
    for (crew, name), amounts in needs.items():
        if (limit := now.limits[name]) < inf:
            model.limit(amounts, [(hired[crew], -limit)] if crew else [], most=0 if crew else limit)


def _needs(job: Job) -> dict[tuple[str, str], int]:
    return {(job.crew if name.startswith("crew") else "", name): amount for name, amount in job.uses.items()}
