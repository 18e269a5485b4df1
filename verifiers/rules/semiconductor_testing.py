"""Semiconductor testing: the steps of lots on testers and shared tooling. Times are whole, so there is no tolerance."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from verifiers.rules.kit import COUNT, Plan, Row, Terms, Violations, keyed, shaped, table

RULES = {
    "coverage": "DEC",
    "export": "CON",
    "tester": "DEC",
    "automotive": "DATA",
    "ready": "CON",
    "order": "CON",
    "wait": "DYN",
    "window": "DYN",
    "overlap": "CON",
    "temperature": "DYN",
    "maintenance": "CON",
    "weekend": "UND",
    "tooling": "CON",
    "power": "CON",
}
SWITCHES = {
    "export": "export_code",
    "tester": "testers",
    "automotive": "auto_grade",
    "wait": "wait_time",
    "window": "window_days",
    "overlap": "testers",
    "temperature": "change_hours",
    "maintenance": "pm_hours",
    "weekend": "weekdays_only",
    "tooling": "tooling",
    "power": "power_kw",
}
SATURDAY = 5


class Step(NamedTuple):
    lot: Row
    flow: Row
    tester: str
    start: int
    end: int

    @property
    def needs(self) -> dict[str, int]:
        return {need.split(":")[0]: int(need.split(":")[1]) for need in self.flow.get("needs", "").split()}

    def __str__(self) -> str:
        return f"{self.flow['step']} of {self.lot['lot']}"


class Floor:
    def __init__(self, case: Path, plan: Any, terms: Terms) -> None:
        files = defaultdict(list, {path.stem: table(path) for path in case.iterdir()})
        self.terms, self.lots, self.testers = terms, keyed(files["lots"], "lot"), keyed(files["testers"], "tester")
        self.tooling = {row["name"]: int(row["count"]) for row in files["tooling"]}
        self.rates = {(row["device"], row["step"], row["tester"]): row for row in files["rates"]}
        self.flows = defaultdict[str, dict[str, Row]](dict)
        for row in files["flows"]:
            self.flows[row["device"]][row["step"]] = row
        step = {"lot": frozenset(self.lots), "step": frozenset(row["step"] for row in files["flows"]), "start": COUNT}
        if self.rates:
            step["tester"] = frozenset({*self.testers, *(tester for _, _, tester in self.rates)})
        plan = shaped(plan, {"steps": [step], "subcontracted?": [frozenset(self.lots)]})
        self.entries: list[Plan] = plan["steps"]
        self.sent: list[str] = plan.get("subcontracted", [])

    def steps(self) -> list[Step]:
        """The entries with their ends, once each is known to be a step of its lot on a tester that can run it."""
        return [self._timed(self.lots[entry["lot"]], entry) for entry in self.entries]

    def _timed(self, lot: Row, entry: Plan) -> Step:
        flow, tester, term = self.flows[lot["device"]][entry["step"]], entry.get("tester", ""), self.terms.get
        source = self.rates[lot["device"], entry["step"], tester] if tester else flow
        if "time" in source:
            length = int(source["time"])
        else:
            units = int(lot["qty"]) * Fraction(100 + term("retest_percent", 0), 100)
            soak = {"hot": term("hot_hours", 0), "cold": term("cold_hours", 0), "room": 0}[flow["temp"]]
            length = term("mount_hours", 0) + soak + ceil(units / Fraction(source["per_hour"]))
        return Step(lot, flow, tester, entry["start"], entry["start"] + length)


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    floor = Floor(case, plan, terms)
    yield from (untimeable := [*_coverage(floor), *_programs(floor)])
    for name in floor.sent:
        if "export_code" in terms and floor.lots[name]["export"] == terms["export_code"]:
            yield "export", f"{name} may not leave the country"
    if not untimeable:
        steps = floor.steps()
        yield from _flows(steps, terms)
        yield from _testers(steps, terms)
        yield from _shared(floor, steps, terms)
        yield from (violation for step in steps for violation in _placing(floor, step, terms))


def objective(case: Path, plan: Any, terms: Terms) -> float:
    floor = Floor(case, plan, terms)
    ends = {step.lot["lot"]: step.end for step in sorted(floor.steps(), key=lambda step: step.end)}
    if "makespan" in terms:
        return float(max(ends.values()))
    bills = sum(float(floor.lots[name]["quote"]) + terms["freight"] for name in floor.sent)
    return float(bills + sum(_lot_cost(floor.lots[name], end, terms) for name, end in ends.items()))


def _lot_cost(lot: Row, end: int, terms: Terms) -> float:
    rate = int(lot["qty"]) * terms["wafer_hour_cost"] if "wafer_hour_cost" in terms else int(lot.get("per_day", 1))
    cost = rate * (end - int(lot["ready"])) + terms["late_cost"] * max(0, end - int(lot["due"]))
    return float(cost * terms["rush_weight"] if "rush_flag" in terms and lot["flag"] == terms["rush_flag"] else cost)


def _coverage(floor: Floor) -> Violations:
    for name, times in Counter(floor.sent).items():
        if times > 1 or "quote" not in floor.lots[name]:
            yield "coverage", f"{name} cannot be subcontracted" + " twice" * (times > 1)
    planned = Counter((entry["lot"], entry["step"]) for entry in floor.entries)
    wanted = Counter(
        (name, step)
        for name, lot in floor.lots.items()
        if name not in floor.sent
        for step in floor.flows[lot["device"]]
    )
    for lot, step in wanted | planned:
        if planned[lot, step] != wanted[lot, step]:
            yield "coverage", f"{step} of {lot} is planned {planned[lot, step]} times, not {wanted[lot, step]}"


def _programs(floor: Floor) -> Violations:
    for entry in floor.entries if floor.rates else ():
        if (floor.lots[entry["lot"]]["device"], entry["step"], entry["tester"]) not in floor.rates:
            yield "tester", f"{entry['tester']} cannot run {entry['step']} of {entry['lot']}"


def _flows(steps: list[Step], terms: Terms) -> Violations:
    ends = {(step.lot["lot"], step.flow["step"]): step.end for step in steps}
    for step in steps:
        kind = step.flow.get("kind")
        for before in step.flow["after"].split():
            delay = step.start - ends[step.lot["lot"], before]
            if delay < 0:
                yield "order", f"{step} starts before {before} ends"
            elif kind in ("after-bake", "readout") and delay < terms["wait_time"]:
                yield "wait", f"{step} starts only {delay} after {before} ends"
            elif kind == "readout" and delay > terms["window_days"]:
                yield "window", f"{step} starts {delay} days after {before} ends"


def _testers(steps: list[Step], terms: Terms) -> Violations:
    running = (step for step in steps if step.tester and step.end > step.start)
    for first, second in pairwise(sorted(running, key=lambda step: (step.tester, step.start))):
        if first.tester != second.tester:
            continue
        if (gap := second.start - first.end) < 0:
            yield "overlap", f"{first.tester} starts {second} at {second.start}, but runs {first} until {first.end}"
        elif gap < terms.get("change_hours", 0) and first.flow["temp"] != second.flow["temp"]:
            yield "temperature", f"{first.tester} has {gap} hours to change temperature for {second}"


def _shared(floor: Floor, steps: list[Step], terms: Terms) -> Violations:
    needs = [(step, step.needs) for step in steps]
    for name, listed in floor.tooling.items():
        count = listed - (terms.get("techs_away", 0) if name == "TECH" else 0)
        if excess := _first_excess(((step, need[name]) for step, need in needs if name in need), count):
            yield "tooling", f"{name}: {excess}"
    if "power_kw" in terms and (
        excess := _first_excess(((one, int(one.flow["kw"])) for one in steps), terms["power_kw"])
    ):
        yield "power", f"kW: {excess}"


def _first_excess(uses: Iterable[tuple[Step, int]], limit: int) -> str | None:
    changes, level = Counter[int](), 0
    for step, amount in uses:
        changes[step.start] += amount
        changes[step.end] -= amount
    for time, change in sorted(changes.items()):
        if (level := level + change) > limit:
            return f"{level} in use at {time}, of {limit}"
    return None


def _placing(floor: Floor, step: Step, terms: Terms) -> Violations:
    if step.start < int(step.lot["ready"]):
        yield "ready", f"{step} starts before the lot is ready"
    automotive = "auto_grade" in terms and step.lot["grade"] == terms["auto_grade"]
    if automotive and floor.testers[step.tester]["cert"] != terms["auto_cert"]:
        yield "automotive", f"{step.tester} is not certified for {step}"
    if "pm_hours" in terms:
        down = int(floor.testers[step.tester]["pm_at"])
        if step.start < down + terms["pm_hours"] and down < step.end:
            yield "maintenance", f"{step} runs into the maintenance of {step.tester}"
    if (
        "weekdays_only" in terms
        and "TECH" in step.needs
        and any(day % 7 >= SATURDAY for day in range(step.start, step.end))
    ):
        yield "weekend", f"{step} needs a technician at a weekend"
