import json

import pytest

from scenarios.authoring.tester import TaskTester
from scenarios.suite.draft import Reference
from scenarios.suite.importers import import_instance
from scenarios.suite.program import EFFORT
from scenarios.task import TaskError
from tests.suite.test_import import published
from tests.support import needs_shared

# The second job needs 4 + 2 on machine 2, so the first runs 3 + 4 on machine 1 rather than wait for it.
SHOP = "2 2 1.25\n2 1 1 3 2 1 4 2 2\n2 1 2 4 1 2 2\n"
SHOP_FROM_ZERO = "2 2\n2 1 0 3 2 0 4 1 2\n2 1 1 4 1 1 2\n"
# The two real activities need 3 + 2 of a resource that has 4, so they take 5 + 2.
PATTERSON = "4 2\n4 9\n0 0 0 2 2 3\n5 3 1 1 4\n2 2 0 1 4\n0 0 0 0\n"
PSPLIB = """\
************************************************************************
jobs (incl. supersource/sink ):  4
************************************************************************
PROJECT INFORMATION:
pronr.  #jobs rel.date duedate tardcost  MPM-Time
    1      2      0       5        1        5
************************************************************************
PRECEDENCE RELATIONS:
jobnr.    #modes  #successors   successors
   1        1          2           2   3
   2        1          1           4
   3        1          1           4
   4        1          0
************************************************************************
REQUESTS/DURATIONS:
jobnr. mode duration  R 1  R 2
------------------------------------------------------------------------
  1      1     0       0    0
  2      1     5       3    1
  3      1     2       2    0
  4      1     0       0    0
************************************************************************
RESOURCEAVAILABILITIES:
  R 1  R 2
    4    9
************************************************************************
"""


def imported(folder, text, **options):
    (folder / "tiny.txt").write_text(text, **options)
    return import_instance(folder / "tiny.txt", None)


async def solved(bench, task):
    """The reference that the bundled solver finds for an imported task's one case, and its bound."""
    [case], terms = task.cases, task.verifier.terms
    async with bench.solver(task) as solver:
        plan = await solver.plan(case, "solve", terms, EFFORT[None])
        bound = json.loads(await solver.plan(case, "bound", terms))
    return Reference((await bench.judge_case(task, case, plan)).objective, json.loads(plan), bound)


@needs_shared
@pytest.mark.parametrize("family", ["flexible-jobshop", "rcpsp"])
@pytest.mark.slow
async def test_the_solver_reaches_each_published_optimum_and_nothing_shorter_passes(family):
    bench, instances = await TaskTester.local(print), published(family)
    assert len(instances) == 4
    for path, (optimum, _) in instances.items():
        task = import_instance(path, optimum).task()
        best = await solved(bench, task)
        assert best.objective == best.bound == optimum
        steps = best.plan["steps"]
        for cut in range(0, int(optimum), int(optimum) // 4):  # Take a period out of the schedule.
            shorter = [step | {"start": step["start"] - (step["start"] > cut)} for step in steps]
            verdict = await bench.judge(task, {path.stem: json.dumps({"steps": shorter}).encode()})
            assert verdict.objective in (None, optimum)


@pytest.mark.parametrize("text", [SHOP, SHOP_FROM_ZERO, PSPLIB], ids=["from 1", "from 0", "project"])
async def test_a_small_instance_has_the_makespan_that_can_be_seen_by_eye(tmp_path, text):
    assert (await solved(await TaskTester.local(print), imported(tmp_path, text).task())).objective == 7


def test_the_two_project_layouts_give_one_task(tmp_path):
    assert imported(tmp_path, PSPLIB) == imported(tmp_path, PATTERSON)


@pytest.mark.parametrize("text", [SHOP, PATTERSON, PSPLIB], ids=["FJSPLIB", "Patterson", "PSPLIB"])
def test_a_file_as_windows_saves_it_gives_the_same_task(tmp_path, text):
    (folder := tmp_path / "mes données").mkdir()
    assert imported(folder, text + "\n", encoding="utf-8-sig", newline="\r\n") == imported(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "old", "new", "cause"),
    [
        (SHOP, "2 2 1.25", "3 2 1.25", "announces 3 jobs"),
        (SHOP, "1 2 2\n", "1 2\n", "job 2 does not have"),
        (SHOP, "1 2 2\n", "1 2 2.5\n", "whole numbers only"),
        (SHOP, "1 2 2\n", "1 0 2\n", "numbers from 0 to 2"),
        (SHOP, "1 2 2\n", "1 3 2\n", "numbers from 1 to 3"),
        (SHOP, "1 4 2 2", "1 4 1 2", "a machine twice"),
        (SHOP, "1 2 2\n", "1 2 2000000\n", "1,000,000 at most"),
        (PATTERSON, "0 0 0 0\n", "", "cannot be read"),
        (PATTERSON, "0 0 0 0\n", "0 0 0 0 7\n", "left over"),
        (PATTERSON, "0 0 0 0\n", "0 0 0 1 1\n", "cycle"),
        (PATTERSON, "0 0 0 0\n", "0 0 0 1 5\n", "5, which does not exist"),
        (PATTERSON, "5 3 1", "5 6 1", "more of a resource"),
        (PATTERSON, "5 3 1", "-5 3 1", "not negative"),
        (PSPLIB, "R 1  R 2\n    4", "R 1  N 1\n    4", "renewable"),
        (PSPLIB, "5       3    1", "5       3", "incomplete"),
        (PSPLIB, "2           2   3", "2           2", "incomplete"),
        (PSPLIB, "2      0       5", "2      3       5", "release date"),
        (PSPLIB, "RESOURCEAVAILABILITIES", "", "cannot be read"),
    ],
    ids=lambda value: value[:12],
)
def test_what_cannot_be_represented_is_refused(tmp_path, text, old, new, cause):
    with pytest.raises(TaskError, match=f"tiny.txt: .*{cause}"):
        imported(tmp_path, text.replace(old, new))
