"""Published instances, and a bundled solver put to work on one."""

import csv
import json

from msgspec import structs

from scenarios.authoring.tester import TaskTester
from scenarios.suite import bundled, program
from tests.support import SHARED


def published(family, name):
    """The numbers in an instance's file, and its optimum."""
    with (SHARED / "instances" / "optima.csv").open() as file:
        [optimum] = (float(row[2]) for row in csv.reader(file) if row[:2] == [family, name])
    return map(float, (SHARED / "instances" / family / name).read_text().split()), optimum


async def solved(name, files, terms):
    """The plan and the bound that a task's solver gives for these files, in a sandbox."""
    bench, [task] = await TaskTester.local(print), bundled(name, "demo")
    task = structs.replace(task, inputs={f"case/{path}": content for path, content in files.items()})
    async with bench.solver(task) as solver:
        return [json.loads(await solver.plan("case", way, terms, program.EFFORT[None])) for way in ("solve", "bound")]
