"""An imported job shop or project as steps with times and needs, and a first schedule for it."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from verifiers.rules.kit import Plan, Row, table

NO_TESTER = ""


class Step(NamedTuple):
    lot: str
    name: str
    times: dict[str, int]  # By tester.
    after: list[int]
    needs: dict[str, int]


class Booking(NamedTuple):
    tester: str
    start: int
    end: int


class Shop:
    def __init__(self, case: Path) -> None:
        files = defaultdict[str, list[Row]](list, {path.stem: table(path) for path in case.iterdir()})
        self.counts = {row["name"]: int(row["count"]) for row in files["tooling"]}
        times = defaultdict[tuple[str, str], dict[str, int]](dict)
        for row in files["rates"]:
            times[row["device"], row["step"]][row["tester"]] = int(row["time"])
        numbers = {(row["device"], row["step"]): number for number, row in enumerate(files["flows"])}
        self.steps = [  # Each lot has a device of its own, of the same name.
            Step(
                row["device"],
                row["step"],
                times[row["device"], row["step"]] or {NO_TESTER: int(row["time"])},
                [numbers[row["device"], name] for name in row["after"].split()],
                {name: int(count) for name, count in (need.split(":") for need in row.get("needs", "").split())},
            )
            for row in files["flows"]
        ]

    def listed(self) -> list[Booking]:
        """Each step in turn takes the gap in which it ends first. A timeline is an integer, with a bit for a period."""
        bookings, busy = list[Booking](), defaultdict[str, int](int)
        scarce = {name: [0] * count for name, count in self.counts.items()}  # Item k: when no more than k are free.
        for step in self.steps:
            ready, lacking, options = max((bookings[at].end for at in step.after), default=0), 0, []
            for name, count in step.needs.items():
                lacking |= scarce[name][count - 1]
            for tester, time in step.times.items():
                start = ready
                while clash := (lacking | busy[tester]) >> start & (1 << time) - 1:
                    start += clash.bit_length()
                options.append(Booking(tester, start, start + time))
            bookings.append(best := min(options, key=lambda one: (one.end, -one.start)))
            span = (1 << best.end) - (1 << best.start)
            busy[best.tester] |= span if best.tester else 0
            for name, count in step.needs.items():
                pairs = zip(scarce[name], scarce[name][count:] + [span] * count, strict=True)
                scarce[name] = [now | span & then for now, then in pairs]
        return bookings

    def plan(self, bookings: list[Booking]) -> Plan:
        return {
            "steps": [
                {"lot": step.lot, "step": step.name, "start": start} | ({"tester": tester} if tester else {})
                for step, (tester, start, _) in zip(self.steps, bookings, strict=True)
            ]
        }
