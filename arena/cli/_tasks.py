"""The longer work of `arena task`."""

import os
import sys
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

import trio
from msgspec import Struct

from arena.errors import UsageError
from arena.outside.variants import make_variant, variant_folder
from orsim.client import ClientFault
from replays.terminal import console, counted, safe, table
from sandboxes.spec import SandboxLost, SandboxWrecked
from scenarios.authoring.check import soundness
from scenarios.authoring.examples_check import examples_check
from scenarios.authoring.results import CheckResult
from scenarios.authoring.solving import solved
from scenarios.authoring.suite_checks import suite_checks
from scenarios.authoring.tester import TaskTester
from scenarios.suite.catalog import Recipe, recipes
from scenarios.suite.draft import Draft
from scenarios.task import Size, Skipped, Task, TaskError
from verifiers.worker import TaskFault

T = TypeVar("T")
FAULTS = (TaskFault, ClientFault, SandboxLost, SandboxWrecked)
MARKS = {True: "ok", False: "FAILED", None: "skipped"}


class Checked(Struct, frozen=True):
    name: str
    ok: bool
    checks: list[CheckResult]


def say(text: str) -> None:
    print(safe(text), flush=True)


def report(text: str) -> None:
    print(safe(text), file=sys.stderr)


def named_recipes(names: Sequence[str]) -> list[Recipe]:
    if unknown := [name for name in names if not recipes(name)]:
        raise UsageError(f"{unknown[0]}: no bundled task or scenario has this name; `arena task list` shows them")
    return [recipe for recipe in recipes() if not names or {recipe.name, recipe.problem.scenario} & {*names}]


def describe(task: Task) -> None:
    size = task.size and f"{task.size} size"
    kind = ", ".join(filter(None, [task.scenario, task.problem_class, task.type, task.direction, size]))
    say(f"{task.name} ({kind})\n\n{task.brief.strip()}\n")
    files, cases, facts = table("File", "Bytes"), table("Case", "Reference"), table("Fact", "Known", "Text", left=3)
    for path, content in task.inputs.items():
        files.add_row(safe(path), f"{len(content):,}")
    for case, value in task.references.items():
        cases.add_row(safe(case), "-" if value is None else f"{value:.10g}")
    for fact in task.ledger.facts:
        known = "by asking" if fact.hidden else "in the brief" if fact.owner == "client" else f"to {fact.owner}"
        facts.add_row(safe(fact.id), known, safe(fact.text))
    for amendment in task.ledger.amendments:
        facts.add_row(safe(amendment.fact), "by a notice", safe(amendment.text))
    console().print(files, "", cases, "", facts)


async def check_all(tasks: Sequence[Task | Skipped], every_fact: bool, aloud: bool) -> list[Checked]:
    tester, checked = await TaskTester.local(report), {}

    async def check(task: Task | Skipped) -> None:
        found = await _findings(tester, task, every_fact)
        checked[task.name] = Checked(task.name, all(one.ok is not False for one in found), found)
        if aloud:
            say("\n".join([task.name, *(f"  {MARKS[one.ok]:8}{one.check}: {one.detail}" for one in found)]))

    await _each(check, tasks)
    if aloud:
        say(f"\n{counted(len(tasks), 'task')}, {sum(not one.ok for one in checked.values())} failed")
    return [checked[task.name] for task in tasks]


async def _findings(tester: TaskTester, task: Task | Skipped, every_fact: bool) -> list[CheckResult]:
    if isinstance(task, Skipped):
        return [CheckResult("runs", None, task.cause)]
    found = []
    try:
        for checks in soundness(tester, task), examples_check(task), suite_checks(tester, task, every_fact):
            async for one in checks:
                found.append(one)
    except FAULTS as error:
        found.append(CheckResult("runs", False, str(error)))
    return found


async def solve_all(
    chosen: Sequence[Recipe],
    make: Callable[[Recipe], Draft],
    keep: Callable[[Recipe, Draft], None],
    effort: int | None = None,
) -> bool:
    tester, done, failed = await TaskTester.local(report), [], []
    report(f"Solving the references of {counted(len(chosen), 'task')}")

    async def solve(recipe: Recipe) -> None:
        try:
            keep(recipe, made := await solved(tester, make(recipe), effort, report))
        except FAULTS as error:
            failed.append(recipe)
            report(f"{recipe.name}: {error}")
        else:
            done.append(recipe)
            figures = ", ".join(f"{case} {one.objective:.10g}" for case, one in made.references.items())
            say(f"[{len(done)}/{len(chosen)}] {recipe.name}: {figures}")

    await _each(solve, chosen)
    return not failed


async def fill_pool(chosen: Sequence[Recipe], size: Size, seeds: range) -> bool:
    tester, failed = await TaskTester.local(report), []

    async def make(wanted: tuple[Recipe, int]) -> None:
        recipe, seed = wanted
        try:
            if not (folder := variant_folder(recipe.name, size, seed)).exists():
                await make_variant(tester, recipe, size, seed, report)
            say(str(folder))
        except TaskError as error:
            failed.append(wanted)
            report(str(error))

    await _each(make, ((recipe, seed) for seed in seeds for recipe in chosen))
    return not failed


async def _each(work: Callable[[T], Awaitable[None]], items: Iterable[T]) -> None:
    """One item at a time on each core."""
    waiting = iter(items)

    async def take_turns() -> None:
        for item in waiting:
            await work(item)

    try:
        async with trio.open_nursery() as nursery:
            for _ in os.sched_getaffinity(0):
                nursery.start_soon(take_turns)
    except BaseExceptionGroup as group:
        raise group.exceptions[0] from None
