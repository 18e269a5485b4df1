"""A case as steps with durations, lags and needs, once the terms that are known have been applied."""

from collections import defaultdict
from math import ceil
from pathlib import Path
from typing import NamedTuple

from verifiers.rules.kit import Plan, Row, Terms, table

NO_TESTER = ""
POWER = "kW"
WEEK, WORKING_DAYS = 7, 5


class Step(NamedTuple):
    name: str
    times: dict[str, int]  # By tester.
    after: list[int]  # Earlier steps of the same lot.
    wait: int
    window: int | None  # The longest delay after the step listed just before it, which is then its one predecessor.
    needs: dict[str, int]
    temp: str
    weekdays: bool


class Lot(NamedTuple):
    name: str
    steps: list[Step]
    ready: int
    due: int
    waiting_cost: int
    late_cost: int
    price: int | None  # Of subcontracting, where that is allowed.

    def cost(self, end: int) -> int:
        return self.waiting_cost * (end - self.ready) + self.late_cost * max(0, end - self.due)


class Booking(NamedTuple):
    tester: str
    start: int
    end: int


Schedule = dict[int, list[Booking]]
"""For each lot that stays in the house, a booking for each step."""


class Shop:
    def __init__(self, case: Path, terms: Terms) -> None:
        def read(name: str) -> list[Row]:
            return [row for path in case.glob(f"{name}.*") for row in table(path)]

        self.terms, self.makespan, self.change = terms, "makespan" in terms, terms.get("change_hours", 0)
        self._certs = {row["tester"]: row["cert"] for row in read("testers")}
        self._flows, self._rates = defaultdict[str, list[Row]](list), defaultdict[tuple[str, str], list[Row]](list)
        for row in read("flows"):
            self._flows[row["device"]].append(row)
        for row in read("rates"):
            self._rates[row["device"], row["step"]].append(row)
        self.counts = {row["name"]: int(row["count"]) for row in read("tooling")}
        if "techs_away" in terms:
            self.counts["TECH"] -= terms["techs_away"]
        if "power_kw" in terms:
            self.counts[POWER] = terms["power_kw"]
        self.down = {
            row["tester"]: (int(row["pm_at"]), terms["pm_hours"]) for row in read("testers") if "pm_hours" in terms
        }
        self.lots = [self._lot(row) for row in read("lots")]
        steps = [step for lot in self.lots for step in lot.steps]
        settled = max([*(lot.ready for lot in self.lots), *map(sum, self.down.values())])
        self.horizon = settled + sum(
            max(one.times.values()) + one.wait + self.change + WEEK * one.weekdays for one in steps
        )

    def cost(self, schedule: Schedule) -> int:
        ends = {number: max(one.end for one in bookings) for number, bookings in schedule.items()}
        if self.makespan:
            return max(ends.values())
        return sum(lot.cost(ends[number]) if number in ends else lot.price or 0 for number, lot in enumerate(self.lots))

    def plan(self, schedule: Schedule) -> Plan:
        steps = [
            {"lot": self.lots[number].name, "step": step.name, "start": start} | ({"tester": tester} if tester else {})
            for number, bookings in sorted(schedule.items())
            for step, (tester, start, _) in zip(self.lots[number].steps, bookings, strict=True)
        ]
        return {"steps": steps, "subcontracted": [lot.name for n, lot in enumerate(self.lots) if n not in schedule]}

    def _lot(self, lot: Row) -> Lot:
        term, flow = self.terms.get, self._flows[lot["device"]]
        position = {row["step"]: at for at, row in enumerate(flow)}
        steps = [self._step(lot, row, [position[name] for name in row["after"].split()]) for row in flow]
        weight = term("rush_weight", 1) if lot.get("flag", "") == term("rush_flag") else 1
        waiting = int(lot["qty"]) * term("wafer_hour_cost", 1) if "quote" in lot else int(lot.get("per_day", 1))
        may_go = "quote" in lot and lot["export"] != term("export_code")
        price = int(lot["quote"]) + term("freight", 0) if may_go else None
        ready, due = int(lot["ready"]), int(lot.get("due", 0))
        return Lot(lot["lot"], steps, ready, due, weight * waiting, weight * term("late_cost", 0), price)

    def _step(self, lot: Row, row: Row, after: list[int]) -> Step:
        term, kind = self.terms.get, row.get("kind")
        needs = {name: int(count) for name, count in (need.split(":") for need in row.get("needs", "").split())}
        if POWER in self.counts and int(row["kw"]):
            needs[POWER] = int(row["kw"])
        automotive = lot.get("grade", "") == term("auto_grade")
        times = {
            rate["tester"]: self._time(lot, row, rate)
            for rate in self._rates[lot["device"], row["step"]]
            if not automotive or self._certs[rate["tester"]] == term("auto_cert")
        }
        return Step(
            row["step"],
            times or {NO_TESTER: int(row["time"])},
            after,
            wait=term("wait_time", 0) if kind in ("readout", "after-bake") else 0,
            window=term("window_days") if kind == "readout" else None,
            needs=needs,
            temp=row["temp"] if self.change else "",
            weekdays="TECH" in needs and "weekdays_only" in self.terms,
        )

    def _time(self, lot: Row, row: Row, rate: Row) -> int:
        if "time" in rate:
            return int(rate["time"])
        term = self.terms.get
        testing: float = int(lot["qty"]) * (1 + term("retest_percent", 0) / 100) / float(rate["per_hour"])
        return ceil(round(testing, 9)) + int(term("mount_hours", 0) + term(f"{row['temp']}_hours", 0))
