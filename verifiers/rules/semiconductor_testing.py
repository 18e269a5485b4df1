"""Imported job shops and projects: steps on testers and shared tooling. Times are whole, so there is no tolerance."""

from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from verifiers.rules.kit import COUNT, Plan, Row, Terms, Violations, keyed, shaped, table

RULES = {"coverage": "DEC", "tester": "DEC", "ready": "CON", "order": "CON", "overlap": "CON", "tooling": "CON"}


class Step(NamedTuple):
    lot: Row
    flow: Row
    tester: str
    start: int
    end: int

    def __str__(self) -> str:
        return f"{self.flow['step']} of {self.lot['lot']}"


class Floor:
    def __init__(self, case: Path, plan: Any) -> None:
        files = defaultdict(list, {path.stem: table(path) for path in case.iterdir()})
        self.lots = keyed(files["lots"], "lot")
        self.tooling = {row["name"]: int(row["count"]) for row in files["tooling"]}
        self.rates = {(row["device"], row["step"], row["tester"]): row for row in files["rates"]}
        self.flows = defaultdict[str, dict[str, Row]](dict)
        for row in files["flows"]:
            self.flows[row["device"]][row["step"]] = row
        step = {"lot": frozenset(self.lots), "step": frozenset(row["step"] for row in files["flows"]), "start": COUNT}
        if self.rates:
            step["tester"] = frozenset(tester for _, _, tester in self.rates)
        self.entries: list[Plan] = shaped(plan, {"steps": [step]})["steps"]

    def steps(self) -> list[Step]:
        """The entries with their ends, once each is known to be a step of its lot on a tester that can run it."""
        return [self._timed(self.lots[entry["lot"]], entry) for entry in self.entries]

    def _timed(self, lot: Row, entry: Plan) -> Step:
        flow, tester = self.flows[lot["device"]][entry["step"]], entry.get("tester", "")
        source = self.rates[lot["device"], entry["step"], tester] if tester else flow
        return Step(lot, flow, tester, entry["start"], entry["start"] + int(source["time"]))


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    floor = Floor(case, plan)
    yield from (untimeable := list(_coverage(floor)))
    if not untimeable:
        steps = floor.steps()
        yield from _flows(steps)
        yield from _testers(steps)
        yield from _tooling(floor, steps)


def objective(case: Path, plan: Any, terms: Terms) -> float:
    return float(max(step.end for step in Floor(case, plan).steps()))


def _coverage(floor: Floor) -> Violations:
    planned = Counter((entry["lot"], entry["step"]) for entry in floor.entries)
    wanted = Counter((name, step) for name, lot in floor.lots.items() for step in floor.flows[lot["device"]])
    for lot, step in wanted | planned:
        if planned[lot, step] != wanted[lot, step]:
            yield "coverage", f"{step} of {lot} is planned {planned[lot, step]} times, not {wanted[lot, step]}"
    for entry in floor.entries if floor.rates else ():
        if (floor.lots[entry["lot"]]["device"], entry["step"], entry["tester"]) not in floor.rates:
            yield "tester", f"{entry['tester']} cannot run {entry['step']} of {entry['lot']}"


def _flows(steps: list[Step]) -> Violations:
    ends = {(step.lot["lot"], step.flow["step"]): step.end for step in steps}
    for step in steps:
        if step.start < int(step.lot["ready"]):
            yield "ready", f"{step} starts before the lot is ready"
        for before in step.flow["after"].split():
            if step.start < ends[step.lot["lot"], before]:
                yield "order", f"{step} starts before {before} ends"


def _testers(steps: list[Step]) -> Violations:
    running = (step for step in steps if step.tester and step.end > step.start)
    for first, second in pairwise(sorted(running, key=lambda step: (step.tester, step.start))):
        if first.tester == second.tester and second.start < first.end:
            yield "overlap", f"{first.tester} starts {second} at {second.start}, but runs {first} until {first.end}"


def _tooling(floor: Floor, steps: list[Step]) -> Violations:
    changes = defaultdict[str, Counter[int]](Counter)
    for step in steps:
        for name, amount in (need.split(":") for need in step.flow.get("needs", "").split()):
            changes[name][step.start] += int(amount)
            changes[name][step.end] -= int(amount)
    for name, count in floor.tooling.items():
        level = 0
        for time, change in sorted(changes[name].items()):
            if (level := level + change) > count:
                yield "tooling", f"{name}: {level} in use at {time}, of {count}"
                break
