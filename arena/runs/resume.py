"""Plans the sessions of a log that have no verdict yet."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import structs

from arena.errors import UsageError
from arena.runs.logged_tasks import reload_tasks, require_same_judging
from arena.runs.plan import Plan
from arena.runs.setup import models_of
from replays.settings import Settings
from replays.state.run import RunState


def plan_resume(changes: Mapping[str, Any], places: Sequence[str], logged: RunState, by_hand: bool = False) -> Plan:
    """`changes` are to settings that cannot alter a score. `places` say where tasks that have moved now are."""
    settings = _changed(logged.settings, changes)
    due = [one for one in logged.sessions.values() if one.due(settings.limits.max_attempts)]
    if due and not by_hand and (driver := logged.entrant(due[0].entrant).driver):
        due = [one for one in due if one.submitted]  # Nobody is here to send the others their commands.
        if not due:
            advice = "go on with `arena play --log LOG`" if driver == "person" else "they cannot be run again"
            raise UsageError(f"this log's open sessions took their commands from a {driver}; {advice}")
    tasks = reload_tasks(logged, {one.task for one in due}, places, settings)
    for task in tasks:
        require_same_judging(task, logged.tasks[task.name])
    return Plan(
        settings=settings,
        tasks=tasks,
        entrants=[logged.entrant(name) for name in dict.fromkeys(one.entrant for one in due)],
        sessions=[one.id for one in due],
        recorded=bool(due) or settings != logged.settings,
    )


def _changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    given = {name: value for name, value in changes.items() if value is not None}
    limits = {name: given.pop(name) for name in settings.limits.__struct_fields__ if name in given}
    if "max_run_cost" in limits and (unpriced := [model.name for model in models_of(settings) if not model.price]):
        raise UsageError(f"--max-run-cost needs a price for {unpriced[0]}, and this run has none")
    return structs.replace(settings, limits=structs.replace(settings.limits, **limits), **given)
