"""Takes up an existing log: to finish its run, or to judge its submissions again."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import trio
from msgspec import structs

from arena.candidates import judge_candidates
from arena.display import Display
from arena.errors import ModelFault, UsageError
from arena.journal import Journal
from arena.judging import judge_submission
from arena.models import open_providers
from arena.runner import Result, conduct, describe
from arena.setup import models_of, open_run, set_up
from replays import events as e
from replays.log import open_log
from replays.scores import Scores, score
from replays.settings import Settings
from replays.tally import Standing, Tally
from sandboxes.spec import SandboxLost
from scenarios.load import load_tasks
from scenarios.task import Task
from verifiers.worker import TaskFault


async def resume(path: Path, changes: Mapping[str, Any], places: Sequence[str], display: Display) -> Result:
    """`changes` are to settings that cannot alter a score. `places` say where tasks that have moved now are."""
    logged = _logged(path)
    settings = _changed(logged.settings, changes)
    due = [one for one in logged.sessions.values() if one.due(settings.limits.max_attempts)]
    tasks = _reload(logged, {one.task for one in due}, places, settings)
    for task in tasks:
        was = logged.tasks[task.name]
        if (task.verifier.digest, task.references) != (was.verifier, was.references):
            raise UsageError(f"{task.source}: its verifier or references have changed; run `arena rejudge` first")
    needed = structs.replace(settings, entrants=tuple(map(logged.entrant, {one.entrant: None for one in due})))
    async with open_providers(models_of(needed) if due else ()) as providers:
        setup = await set_up(needed, tasks, path, display.say)
        async with open_run(path, setup, providers) as run:
            if due:
                run.recorder.note(None, e.RunResumed(settings, setup.versions, setup.enforcement))
            return await conduct(run, setup.agents, display)


async def rejudge(path: Path, names: Sequence[str], references: str | None, display: Display) -> tuple[Scores, bool]:
    """Gives the scores, and whether every submission could be judged."""
    logged = _logged(path)
    settings = structs.replace(logged.settings, entrants=(), client_model=None)
    settings = structs.replace(settings, references=references or settings.references)
    places = [name for name in names if name not in logged.tasks]
    chosen = {*names, *(task.name for task in load_tasks(places, settings.size))} if places else {*names}
    if names and not chosen & logged.tasks.keys():
        raise UsageError(f"{path} has none of these tasks; it has {', '.join(logged.tasks)}")
    tasks = _reload(logged, chosen & logged.tasks.keys() or logged.tasks, places, settings)
    faults: list[str] = []

    async def judge_again(standing: Standing) -> None:
        async with slots:
            try:
                await judge_submission(run, journal := Journal(run.recorder, standing))
                await judge_candidates(run, journal)
            except (TaskFault, SandboxLost, ModelFault) as fault:
                faults.append(standing.task)
                display.say(f"session {standing.id} keeps its verdict: {fault}")

    async with open_providers(models_of(settings)) as providers:
        setup = await set_up(settings, tasks, path, display.say)
        async with open_run(path, setup, providers) as run:
            slots = trio.Semaphore(settings.concurrency)
            async with trio.open_nursery() as nursery:
                for standing in run.tally.sessions.values():
                    if standing.submitted and standing.task in setup.tasks:
                        nursery.start_soon(judge_again, standing)
            # Only now, so that `resume` never mixes two verifiers after a rejudging that was cut short.
            for task in tasks:
                if task.name not in faults and describe(task) != run.tally.tasks[task.name]:
                    run.recorder.note(None, describe(task))
            return score(run.tally, run.recorder.head), not faults


def _logged(path: Path) -> Tally:
    with open_log(path) as log:
        return Tally(log.verified())


def _changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    given = {name: value for name, value in changes.items() if value is not None}
    limits = {name: given.pop(name) for name in settings.limits.__struct_fields__ if name in given}
    if "max_run_cost" in limits and (unpriced := [model.name for model in models_of(settings) if not model.price]):
        raise UsageError(f"--max-run-cost needs a price for {unpriced[0]}, and this run has none")
    return structs.replace(settings, limits=structs.replace(settings.limits, **limits), **given)


def _reload(logged: Tally, names: Collection[str], places: Sequence[str], settings: Settings) -> list[Task]:
    moved = {task.name: task for task in load_tasks(places, settings.size, settings.references)} if places else {}
    tasks = []
    for name, was in logged.tasks.items():
        if name in names:
            task = moved.get(name) or load_tasks([was.source], settings.size, settings.references)[0]
            if not isinstance(task, Task):
                raise UsageError(f"{name} can no longer run: {task.cause}")
            if (task.name, task.digest) != (name, was.digest):
                raise UsageError(f"{task.source}: the task's brief, facts or cases have changed since the run began")
            tasks.append(task)
    return tasks
