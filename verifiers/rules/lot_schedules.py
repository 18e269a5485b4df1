"""Lots on probers, testers or stress chambers. Times are whole hours, so there is no tolerance."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from verifiers.rules.kit import COUNT, Terms, Violations, shaped
from verifiers.rules.lot_schedules_data import LIMITED, NEVER, Floor, Step, read_floor

RULES = {
    "service": "DEC",
    "held": "DATA",
    "stays": "CON",
    "outside-limit": "CON",
    "machine": "DEC",
    "certified": "DATA",
    "one-machine": "CON",
    "staged": "CON",
    "order": "CON",
    "wait": "DYN",
    "window": "DYN",
    "overlap": "CON",
    "changeover": "DYN",
    "upload": "DYN",
    "maintenance": "CON",
    "staffed": "UND",
    "tooling": "CON",
    "utilities": "CON",
}
SWITCHES = {
    "stays": "home_grade",
    "outside-limit": "outside_limit",
    "certified": "auto_grade",
    "one-machine": "one_machine_flag",
    "staged": "staging_frozen",
    "wait": "wait_hours",
    "window": "window_hours",
    "changeover": "device_change_hours",
    "upload": "upload_wafers",
    "maintenance": "service_hours",
    "staffed": "attended_kind",
    "utilities": "limited_kind",
}


class Run(NamedTuple):
    lot: str
    step: Step
    machine: str
    start: int
    end: int

    def __str__(self) -> str:
        return f"{self.step.name} of {self.lot}"


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    floor = read_floor(case, terms)
    planned, sent = _parts(floor, plan)
    yield from _sent(floor, sent)
    yield from (untimeable := list(_coverage(floor, planned, sent)))
    if not untimeable:
        lots = _runs(floor, planned)
        for name, runs in lots.items():
            yield from _lot(floor, name, runs)
        everything = [run for runs in lots.values() for run in runs]
        yield from _machines(floor, everything)
        yield from _pools(floor, everything)


def objective(case: Path, plan: Any, terms: Terms) -> float:
    floor = read_floor(case, terms)
    planned, sent = _parts(floor, plan)
    cost = sum(floor.lots[name].price for name in sent)
    lots = _runs(floor, planned)
    for name, runs in lots.items():
        cost += floor.lots[name].cost(runs[-1].end)
        cost += terms.get("restaging_fee", 0) * (floor.staged.get(name, runs[0].machine) != runs[0].machine)
        for place, run in enumerate(runs):
            cost += run.step.mismatch_fee * floor.mismatched(runs[place - run.step.compared_with].machine, run.machine)
    for before, run in _successions([run for runs in lots.values() for run in runs]):
        cost += run.step.frost_fee * (before.step.temp < 0)
    return round(cost, 6)


def _parts(floor: Floor, plan: Any) -> tuple[list[dict[str, Any]], list[str]]:
    lots, steps = frozenset(floor.lots), frozenset(step.name for lot in floor.lots.values() for step in lot.steps)
    entry = {"lot": lots, "step": steps, "machine": frozenset(floor.machines), "start": COUNT}
    plan = shaped(plan, {"steps": [entry], "sent_out?": [lots]})
    return plan["steps"], plan.get("sent_out", [])


def _runs(floor: Floor, planned: list[dict[str, Any]]) -> dict[str, list[Run]]:
    places = {(one["lot"], one["step"]): (one["machine"], one["start"]) for one in planned}
    lots: dict[str, list[Run]] = {one["lot"]: [] for one in planned}
    for name, runs in lots.items():
        for step in floor.lots[name].steps:
            machine, start = places[name, step.name]
            shelved = bool(runs) and step.shelf_hours < NEVER and start - runs[-1].end > step.shelf_hours
            hours = step.hours[machine] + shelved * floor.terms.get("unshelving_hours", 0)
            runs.append(Run(name, step, machine, start, start + hours))
    return lots


def _successions(runs: list[Run]) -> Iterator[tuple[Run, Run]]:
    """Each run but a machine's first, with the one before it there."""
    pairs = pairwise(sorted(runs, key=lambda run: (run.machine, run.start)))
    return ((before, run) for before, run in pairs if before.machine == run.machine)


def _sent(floor: Floor, sent: list[str]) -> Violations:
    if len(sent) > floor.most_sent:
        yield "service", f"{len(sent)} lots are sent out, and {floor.most_sent} may be"
    yield from (("stays", f"{name} may not be sent out") for name in sent if floor.lots[name].stays)
    if (quantity := sum(floor.lots[name].quantity for name in sent)) > floor.terms.get("outside_limit", inf):
        yield "outside-limit", f"a quantity of {quantity} is sent out"


def _coverage(floor: Floor, planned: list[dict[str, Any]], sent: list[str]) -> Violations:
    for name, lot in floor.lots.items():
        entries, steps = [one for one in planned if one["lot"] == name], {step.name: step for step in lot.steps}
        if name not in floor.live:
            if entries or name in sent:
                yield "held", f"{name} is on hold"
        elif sent.count(name) > 1 or sorted(one["step"] for one in entries) != ([] if name in sent else sorted(steps)):
            yield "service", f"{name} is neither run here, each step once, nor sent out whole"
        else:
            for one in entries:
                if one["machine"] not in steps[one["step"]].hours:
                    yield "machine", f"{one['machine']} cannot run {one['step']} of {name}"


def _lot(floor: Floor, name: str, runs: list[Run]) -> Violations:
    lot, first = floor.lots[name], runs[0]
    if first.start < lot.ready:
        yield "order", f"{first} starts before the lot is ready"
    if "staging_frozen" in floor.terms and floor.staged.get(name, first.machine) != first.machine:
        yield "staged", f"{first} is not on {floor.staged[name]}"
    if lot.one_machine and any(run.machine != first.machine for run in runs):
        yield "one-machine", f"{name} changes machine"
    for before, run in pairwise(runs):
        if not run.step.wait <= (delay := run.start - before.end) <= run.step.window:
            rule = "order" if delay < 0 else "wait" if delay < run.step.wait else "window"
            yield rule, f"{run} starts {delay} hours after {before} ends"
    for run in runs:
        if not floor.certified(lot, run.machine):
            yield "certified", f"{run.machine} is not certified for {run}"
        if run.step.attended and not floor.staffed(run.start):
            yield "staffed", f"nobody is there to start {run} at hour {run.start}"
        down = floor.service.get(run.machine)
        if down is not None and run.start < down + floor.terms["service_hours"] and down < run.end:
            yield "maintenance", f"{run} runs into the service of {run.machine}"


def _machines(floor: Floor, runs: list[Run]) -> Violations:
    stored = Counter[str]()
    for before, run in _successions(runs):
        needed = floor.changeover(*((floor.lots[one.lot].device, one.step.temp) for one in (before, run)))
        stored[run.machine] += floor.lots[before.lot].quantity
        upload = 0
        if stored[run.machine] >= floor.terms.get("upload_wafers", inf):
            upload, stored[run.machine] = floor.terms["upload_hours"], 0
        if (gap := run.start - before.end) < needed + upload:
            rule = "overlap" if gap < 0 else "changeover" if gap < needed else "upload"
            yield rule, f"{run.machine} starts {run} {gap} hours after {before} ends"


def _pools(floor: Floor, runs: list[Run]) -> Violations:
    for pool, count in floor.pools.items():
        changes, in_use = Counter[int](), 0
        for run in runs:
            if pool in run.step.pools:
                changes.update({run.start: 1, run.end: -1})
        for hour, change in sorted(changes.items()):
            if (in_use := in_use + change) > count:
                yield "utilities" if pool == LIMITED else "tooling", f"{pool}: {in_use} at hour {hour}, of {count}"
                break
