"""Plans the cells of a grid (tasks x entrants x repeats) that a log lacks. A new log lacks them all."""

from collections.abc import Mapping, Sequence
from itertools import count, product
from pathlib import Path
from typing import Any

from arena.config import load_settings
from arena.errors import UsageError
from arena.runs.extension import extended, logged_entrants
from arena.runs.logged_tasks import describe, reload_tasks, require_same_content, require_same_judging
from arena.runs.plan import Entry, Plan
from replays import events as e
from replays.settings import Settings
from replays.state.run import RunState
from sandboxes.spec import Report
from scenarios.load import load_tasks
from scenarios.references import doubt
from scenarios.task import Skipped, Task

MAX_SESSIONS = 1_000_000


def plan_grid(config: Path | None, flags: Mapping[str, Any], report: Report, logged: RunState) -> Plan:
    """What `config` and `flags` leave out is as the log has it, or else the default."""
    settings = load_settings(config, flags, logged.settings if logged.sessions else None)
    if any(one.driver for one in (*settings.entrants, *logged.settings.entrants)):
        raise UsageError("sessions that take their commands from outside are for `arena play`, `serve` and `Env` alone")
    if any(one.fork for one in logged.sessions.values()):
        raise UsageError("a log of forks cannot be extended. Fork the same step into a new log, and read both together")
    entrants = logged_entrants(logged.settings, settings.entrants)
    whole = extended(logged.settings, settings, entrants) if logged.sessions else settings
    found = _find_tasks(settings, logged)
    if settings.references and (warning := doubt(Path(settings.references), [task.name for task in found])):
        report(warning)
    tasks = {task.name: task for task in found if isinstance(task, Task)}
    if not tasks:
        raise UsageError("no task can run. " + " ".join(f"{one.name}: {one.cause}." for one in _skipped(found)))
    if len(tasks) * len(entrants) * settings.repeats > MAX_SESSIONS:
        raise UsageError(f"a run has at most {MAX_SESSIONS:,} sessions")

    additions: list[Entry] = [(None, describe(task)) for name, task in tasks.items() if name not in logged.tasks]
    skips = (e.TaskSkipped(one.name, one.cause) for one in _skipped(found))
    additions += [(None, skip) for skip in skips if skip not in logged.skipped]
    held = {(one.repeat, one.task, one.entrant): one for one in logged.sessions.values()}
    ids = map(str, count(len(logged.sessions) + 1))
    due: dict[str, tuple[str, str]] = {}
    # Repeats come last, so that a run which is cut short has covered its grid evenly.
    for repeat, task, entrant in product(range(1, settings.repeats + 1), tasks, [one.name for one in entrants]):
        if not (session := held.get((repeat, task, entrant))):
            additions.append((new := next(ids), e.SessionPlanned(task, entrant, repeat)))
            due[new] = task, entrant
        elif session.due(whole.limits.max_attempts):
            due[session.id] = task, entrant
    played, playing = {task for task, _ in due.values()}, {entrant for _, entrant in due.values()}
    return Plan(
        settings=whole,
        tasks=[task for task in tasks.values() if task.name in played],
        entrants=[entrant for entrant in entrants if entrant.name in playing],
        sessions=list(due),
        additions=additions,
        recorded=bool(due or additions),
    )


def _find_tasks(settings: Settings, logged: RunState) -> Sequence[Task | Skipped]:
    found: Sequence[Task | Skipped]
    if logged.tasks and not settings.tasks:
        found = reload_tasks(logged, logged.tasks, (), settings)
    else:
        found = load_tasks(settings.tasks, settings.size, settings.references)
    for task in found:
        if was := logged.tasks.get(task.name):
            require_same_judging(require_same_content(task, was), was)
    return found


def _skipped(found: Sequence[Task | Skipped]) -> list[Skipped]:
    return [task for task in found if isinstance(task, Skipped)]
