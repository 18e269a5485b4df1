"""Flexible job shops in the FJSPLIB layout, and single-mode projects in PSPLIB's and Patterson's."""

import re
from collections.abc import Callable, Iterable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import fjsplib
import psplib

from scenarios.suite.importers import Instance, Published
from scenarios.suite.kit import Rows, csv_file

FORMATS = "FJSPLIB, PSPLIB, Patterson"
MAX_CHARACTERS, MAX_STEPS, MAX_TIME, MAX_COUNT = 2_000_000, 5000, 1_000_000, 1000
HEADING = re.compile(r"\s*(\d+)[ \t]+(\d+)([ \t]+[\d.]+)?\s*\n([\d \t]+)(?:\n|$)")
SECTIONS = re.compile(r"PRECEDENCE RELATIONS:.*\n.*\n([^*]*)\*+\s*REQUESTS/DURATIONS:.*\n.*\n.*\n([^*]*)")
SHOP_BRIEF = """\
Schedule a flexible job shop. Each job is a lot in `lots.csv`, with a device of its own. `flows.csv` has its operations,
as steps, and `rates.csv` the time that a step takes on each machine, or tester, that can run it.

Deliver every step in this form, with a whole number for its start. One step may start just as another ends.

```json
{"steps": [{"lot": "J1", "step": "O1", "tester": "M1", "start": 0}]}
```
"""
PROJECT_BRIEF = """\
Schedule a project with limited resources. The project is the one lot in `lots.csv`. `flows.csv` has its activities, as
steps, with the time that each takes, and `tooling.csv` has the resources, if there are any.

Deliver every step in this form, even one that takes no time, with a whole number for its start. One step may start just
as another ends.

```json
{"steps": [{"lot": "P1", "step": "A1", "start": 0}]}
```
"""


def recognises(text: str) -> bool:
    return _layout(text) is not None


def convert(path: Path, text: str, published: Published) -> Instance:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"it has over {MAX_CHARACTERS:,} characters, which is more than can be imported")
    layout = _layout(text)
    assert layout
    return layout(text)


def _layout(text: str) -> Callable[[str], Instance] | None:
    """Two of the layouts are bare numbers. The second line is a job in one, and the capacities in the other."""
    if "PRECEDENCE RELATIONS" in text:
        return _psplib
    if not (heading := HEADING.match(text[:MAX_CHARACTERS])):
        return None
    count, width, second = int(heading[1]), int(heading[2]), [int(word) for word in heading[4].split()]
    capacities = not heading[3] and width in (0, len(second))
    if _is_job(second) and (not capacities or sum(bool(line.strip()) for line in text.splitlines()) == count + 1):
        return _job_shop
    return _patterson if capacities else None


def _is_job(line: list[int]) -> bool:
    at, operations = 1, 0
    while at < len(line) and line[at]:
        at, operations = at + 1 + 2 * line[at], operations + 1
    return at == len(line) > 1 and operations == line[0]


def _job_shop(text: str) -> Instance:
    lines = [_numbers(line) for line in text.strip().splitlines()[1:] if line.strip()]
    if not all(map(_is_job, lines)):
        raise ValueError(
            f"job {[*map(_is_job, lines)].index(False) + 1} does not have the operations that it announces"
        )
    found = _read(fjsplib.read, text)
    if len(found.jobs) != found.num_jobs:
        raise ValueError(f"it announces {found.num_jobs} jobs, and has {len(found.jobs)}")
    steps = [(f"J{j}", o, options) for j, job in enumerate(found.jobs, 1) for o, options in enumerate(job, 1)]
    _require_small([max(time for _, time in options) for _, _, options in steps])
    # fjsplib takes one off each machine's number, though some copies count from 0. The file's own numbers are kept.
    used = {machine + 1 for _, _, options in steps for machine, _ in options}
    if max(used) > found.num_machines - (0 in used):
        raise ValueError(
            f"it announces {found.num_machines} machines, and uses numbers from {min(used)} to {max(used)}"
        )
    if any(len(dict(options)) < len(options) for _, _, options in steps):
        raise ValueError("an operation lists a machine twice")
    flows = [{"device": job, "step": f"O{o}", "after": f"O{o - 1}" if o > 1 else ""} for job, o, _ in steps]
    rates = [
        {"device": job, "step": f"O{o}", "tester": f"M{machine + 1}", "time": time}
        for job, o, options in steps
        for machine, time in options
    ]
    return _instance("flexible job shop", "testers", SHOP_BRIEF, flows, rates=rates)


def _psplib(text: str) -> Instance:
    found, sections = _read(psplib.parse_psplib, text), SECTIONS.search(text)
    if any(one.num_modes != 1 for one in found.activities) or not all(one.renewable for one in found.resources):
        raise ValueError("only projects with one mode for each activity, and renewable resources, can be represented")
    if re.search(r"rel\.date.*\n\s*\d+\s+\d+\s+[1-9]", text):
        raise ValueError("a release date cannot be represented")
    numbered = list(enumerate(found.activities, 1))
    arcs = [number for n, one in numbered for number in (n, 1, *_successors(one))]
    requests = [number for n, one in numbered for number in (n, 1, *_requests(one))]
    if not sections or [*map(_numbers, sections.groups())] != [arcs, requests]:
        raise ValueError("its tables are incomplete, or do not list the activities in order")
    return _project(found)


def _patterson(text: str) -> Instance:
    numbers, found = _numbers(text), _read(psplib.parse_patterson, text)
    if len(numbers) != 2 + len(found.resources) + sum(
        len(_requests(one) + _successors(one)) for one in found.activities
    ):
        raise ValueError(f"there are numbers left over after its {len(found.activities)} activities")
    return _project(found)


def _requests(activity: Any) -> list[int]:
    return [activity.modes[0].duration, *activity.modes[0].demands]


def _successors(activity: Any) -> list[int]:
    return [len(activity.successors), *(one + 1 for one in activity.successors)]


def _project(found: Any) -> Instance:
    modes, counts = [one.modes[0] for one in found.activities], [one.capacity for one in found.resources]
    _require_small([mode.duration for mode in modes])
    if not all(0 <= count <= MAX_COUNT for count in counts):
        raise ValueError(f"a resource's capacity must be from 0 to {MAX_COUNT:,}")
    if any(need > count for mode in modes for need, count in zip(mode.demands, counts, strict=True)):
        raise ValueError("an activity needs more of a resource than there is")
    flows = [
        {
            "device": "P1",
            "step": f"A{at + 1}",
            "time": modes[at].duration,
            "after": " ".join(f"A{one + 1}" for one in before),
            "needs": " ".join(f"R{r}:{need}" for r, need in enumerate(modes[at].demands, 1) if need),
        }
        for at, before in _in_order([one.successors for one in found.activities])
    ]
    tooling = [{"name": f"R{r}", "count": count} for r, count in enumerate(counts, 1)]
    return _instance("resource-constrained project scheduling", "tooling", PROJECT_BRIEF, flows, tooling=tooling)


def _in_order(successors: list[list[int]]) -> Iterable[tuple[int, list[int]]]:
    """Each activity with its predecessors, and after them."""
    before: dict[int, list[int]] = {at: [] for at in range(len(successors))}
    for at, following in enumerate(successors):
        for one in following:
            if one not in before:
                raise ValueError(f"activity {at + 1} is followed by {one + 1}, which does not exist")
            before[one].append(at)
    try:
        return [(at, before[at]) for at in TopologicalSorter(before).static_order()]
    except CycleError:
        raise ValueError("its precedences form a cycle") from None


def _instance(problem_class: str, fact: str, brief: str, flows: Rows, **tables: Rows) -> Instance:
    lots = [{"lot": name, "device": name, "ready": 0} for name in dict.fromkeys(row["device"] for row in flows)]
    return Instance(
        problem_class=problem_class,
        facts=("every-step", "flow-order", fact, "makespan"),
        brief=brief,
        files={
            f"{name}.csv": csv_file(rows) for name, rows in {"lots": lots, "flows": flows, **tables}.items() if rows
        },
    )


def _read(parse: Callable[[Path], Any], text: str) -> Any:
    """The libraries take a path, and know nothing of byte-order marks."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, "instance")).write_bytes(text.encode("ascii", "replace"))
        try:
            return parse(path)
        except (IndexError, StopIteration, ValueError):
            raise ValueError("it cannot be read: a part is missing, or is not a number") from None


def _numbers(text: str) -> list[int]:
    if odd := re.search(r"[^0-9\s]", text):  # fjsplib would cut 2.5 down to 2.
        raise ValueError(f"its tables hold whole numbers only, not negative, but this one has {odd[0]!r}")
    return [int(word) for word in text.split()]


def _require_small(times: list[int]) -> None:
    if not 0 < len(times) <= MAX_STEPS or sum(times) > MAX_TIME:
        raise ValueError(f"from 1 to {MAX_STEPS:,} steps can be imported, whose times add up to {MAX_TIME:,} at most")
