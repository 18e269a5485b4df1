"""Tests that an imported instance is the problem that its reference was published for."""

from collections.abc import Mapping
from pathlib import Path

from sandboxes.spec import Report
from scenarios.authoring.tester import TaskTester
from scenarios.suite.importers import PUBLISHED_TO, Imported
from scenarios.task import TaskError


async def refuse_beaten_references(imported: Mapping[Path, Imported], report: Report) -> None:
    """A short search does not beat a published value, unless the problem has lost a constraint on the way."""
    doubtful = {path: one for path, one in imported.items() if one.conventions and one.references}
    if not doubtful:
        return
    tester = await TaskTester.local(report)
    for path, one in doubtful.items():
        task, [reference] = one.task(), one.references.values()
        async with tester.solver(task) as solver:
            found = (await solver.verdict("solve", task.verifier.terms)).objective
        if found is not None and found < reference.objective - PUBLISHED_TO:
            raise TaskError(
                f"{path}: with {one.conventions}, a short search finds {found:.10g}. So {reference.objective:.10g} "
                "was published for another problem: say which with --vehicles or --distances"
            )
