"""Judges a log's submissions again."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec import structs

from arena.errors import ModelFault, UsageError
from arena.runs.context import Run
from arena.runs.logged_tasks import describe, reload_tasks
from arena.runs.plan import Plan
from arena.runs.startup import open_run
from arena.scopes import for_each
from arena.sessions.candidates import judge_candidates
from arena.sessions.judging import judge_submission
from replays.events import Judged
from replays.scoring.scores import Scores, score
from replays.state.run import RunState, SessionState
from sandboxes.spec import Report, SandboxLost
from scenarios.load import load_tasks
from scenarios.task import Task
from verifiers.worker import TaskFault


async def rejudge(path: Path, names: Sequence[str], references: str | None, report: Report) -> tuple[Scores, bool]:
    """`names` are the log's tasks, or folders. Gives the scores, and whether every submission could be judged."""
    async with open_run(path, partial(_plan, path, names, references), report) as run:
        whole = [await _rejudge_task(run, task, report) for task in run.tasks.values()]
        return score(run.state, run.recorder.head), all(whole)


def _plan(path: Path, names: Sequence[str], references: str | None, logged: RunState) -> Plan:
    settings = structs.replace(logged.settings, client_model=None, references=references or logged.settings.references)
    if settings.sandbox != "container":  # The others all judge on this machine, and need no cluster to do so.
        settings = structs.replace(settings, sandbox="local", launcher={})
    places = [name for name in names if name not in logged.tasks]
    found = {place: {task.name for task in load_tasks([place], settings.size)} for place in places}
    if strays := [place for place, tasks in found.items() if not tasks & logged.tasks.keys()]:
        raise UsageError(f"{path} has no task from {strays[0]}; it has {', '.join(logged.tasks)}")
    tasks = reload_tasks(logged, set(names).union(*found.values()) or logged.tasks, places, settings)
    return Plan(settings=settings, tasks=tasks, recorded=False)


async def _rejudge_task(run: Run, task: Task, report: Report) -> bool:
    """A task's new verdicts and references are committed together, so that no score mixes the old with the new."""
    sessions = [one for one in run.state.sessions.values() if one.submitted and one.task == task.name]
    verdicts: dict[str, Judged] = {}

    async def judge(session: SessionState) -> None:
        try:
            verdicts[session.id] = await judge_submission(run.assignment(session))
        except (TaskFault, SandboxLost, ModelFault) as fault:
            report(f"session {session.id} cannot be judged: {fault}")

    await for_each(sessions, run.settings.concurrency, judge)
    if any(one.verdicts and one.id not in verdicts for one in sessions):
        report(f"{task.name} keeps its verdicts and references")
        return False
    loaded, was = describe(task), run.state.tasks[task.name]
    if set(loaded.references.values()) == {None}:  # The log's came from a file that was given to an earlier rejudging.
        loaded = structs.replace(loaded, references=was.references)
    if loaded.references != was.references:
        report(f"{task.name} has new references")
    if loaded != was:
        run.recorder.note(None, loaded)
    for session, verdict in verdicts.items():
        run.recorder.note(session, verdict)
    await run.recorder.flush()
    judged = [run.assignment(one) for one in sessions if one.id in verdicts]
    await for_each(judged, run.settings.concurrency, judge_candidates)
    return len(verdicts) == len(sessions)
