"""Describes tasks for a log, finds them again, and checks that they are still what it describes."""

from collections.abc import Collection, Sequence

from arena.errors import UsageError
from replays import events as e
from replays.settings import Settings
from replays.state.run import RunState
from scenarios.load import load_tasks
from scenarios.task import Skipped, Task


def reload_tasks(logged: RunState, names: Collection[str], places: Sequence[str], settings: Settings) -> list[Task]:
    """Each is loaded from `places` or else from where it was, and must hold all that its agents met."""
    moved = {task.name: task for task in load_tasks(places, settings.size, settings.references)} if places else {}
    tasks = []
    for name, was in logged.tasks.items():
        if name in names:
            task = moved.get(name) or load_tasks([was.source], settings.size, settings.references)[0]
            tasks.append(require_same_content(task, was))
    return tasks


def require_same_content(task: Task | Skipped, was: e.TaskLoaded) -> Task:
    if not isinstance(task, Task):
        raise UsageError(f"{was.name} can no longer run: {task.cause}")
    if (task.name, task.digest) != (was.name, was.digest):
        raise UsageError(f"{task.source}: the task's brief, facts or cases have changed since the run began")
    return task


def require_same_judging(task: Task, was: e.TaskLoaded) -> None:
    stated = {(case, value) for case, value in task.references.items() if value is not None}
    if task.verifier.digest != was.verifier or not stated <= was.references.items():
        raise UsageError(f"{task.source}: its verifier or references have changed; run `arena rejudge` first")


def describe(task: Task) -> e.TaskLoaded:
    return e.TaskLoaded(
        name=task.name,
        scenario=task.scenario,
        problem_class=task.problem_class,
        type=task.type,
        direction=task.direction,
        size=task.size,
        brief=task.brief,
        ledger=task.ledger,
        references=dict(task.references),
        groups=dict(task.groups),
        source=task.source,
        digest=task.digest,
        verifier=task.verifier.digest,
        guessable=task.guessable,
    )
