"""Goes on with the run in an existing log."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import structs

from arena.errors import UsageError
from arena.models import open_providers
from arena.recording.open_log import open_for_writing
from arena.runs.display import Display
from arena.runs.logged_tasks import reload_tasks
from arena.runs.runner import Result, run_sessions
from arena.runs.setup import models_of, set_up
from replays.events import RunResumed
from replays.settings import Settings


async def resume(path: Path, changes: Mapping[str, Any], places: Sequence[str], display: Display) -> Result:
    """`changes` are to settings that cannot alter a score. `places` say where tasks that have moved now are."""
    async with open_for_writing(path) as opened:
        logged = opened.state
        settings = _changed(logged.settings, changes)
        due = [one for one in logged.sessions.values() if one.due(settings.limits.max_attempts)]
        tasks = reload_tasks(logged, {one.task for one in due}, places, settings)
        for task in tasks:
            was = logged.tasks[task.name]
            stated = {(case, value) for case, value in task.references.items() if value is not None}
            if task.verifier.digest != was.verifier or not stated <= was.references.items():
                raise UsageError(f"{task.source}: its verifier or references have changed; run `arena rejudge` first")
        needed = structs.replace(settings, entrants=tuple(map(logged.entrant, {one.entrant: None for one in due})))
        async with open_providers(models_of(needed) if due else ()) as providers:
            setup = await set_up(needed, tasks, path, display.say)
            if due or settings != logged.settings:
                opened.recorder.note(None, RunResumed(settings, setup.versions, setup.enforcement))
            async with setup.open_run(opened, providers) as run:
                return await run_sessions(run, setup.agents, display)


def _changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    given = {name: value for name, value in changes.items() if value is not None}
    limits = {name: given.pop(name) for name in settings.limits.__struct_fields__ if name in given}
    if "max_run_cost" in limits and (unpriced := [model.name for model in models_of(settings) if not model.price]):
        raise UsageError(f"--max-run-cost needs a price for {unpriced[0]}, and this run has none")
    return structs.replace(settings, limits=structs.replace(settings.limits, **limits), **given)
