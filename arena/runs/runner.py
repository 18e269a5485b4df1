"""Starts a run, or takes one up again, and plays its sessions."""

import signal
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

import trio
from msgspec import Struct

from arena.errors import UsageError
from arena.models import open_providers
from arena.recording.open_log import open_for_writing
from arena.recording.recorder import create_log
from arena.runs.context import Run
from arena.runs.display import Display
from arena.runs.setup import Setup, models_of, set_up
from arena.scopes import background, for_each
from arena.sessions.agent import Agent
from arena.sessions.lifecycle import run_session
from replays import events as e
from replays.scoring.scores import Scores, score
from replays.settings import Settings
from replays.state.run import SessionState
from scenarios.task import Skipped, Task

MAX_SESSIONS = 1_000_000


class Result(Struct, frozen=True):
    ended: e.RunEnded
    scores: Scores
    capped: bool  # Whether some session has used all its attempts.


async def start(path: Path, settings: Settings, found: Sequence[Task | Skipped], display: Display) -> Result:
    if path.exists():
        raise UsageError(f"{path} exists, and a log is never overwritten. `arena resume` goes on with one.")
    tasks = [task for task in found if isinstance(task, Task)]
    skipped = [task for task in found if isinstance(task, Skipped)]
    if not tasks:
        raise UsageError("no task can run. " + " ".join(f"{task.name}: {task.cause}." for task in skipped))
    if len(tasks) * len(settings.entrants) * settings.repeats > MAX_SESSIONS:
        raise UsageError(f"a run has at most {MAX_SESSIONS:,} sessions")
    async with open_providers(models_of(settings)) as providers:
        setup = await set_up(settings, tasks, path, display.say)
        create_log(path, opening(settings, setup, skipped))
        async with open_for_writing(path) as opened, setup.open_run(opened, providers) as run:
            return await run_sessions(run, setup.agents, display)


async def run_sessions(run: Run, agents: Mapping[str, Agent], display: Display) -> Result:
    """Play the sessions that are due, until all are played or a signal comes."""
    cap = run.settings.limits.max_attempts
    due = [state for state in run.state.sessions.values() if state.due(cap)]
    interruption = trio.CancelScope()

    async def work(state: SessionState) -> None:
        while state.submitted or not run.budget_spent():
            await run_session(run.assignment(state), agents[state.entrant])
            if not state.worth_retrying(cap):
                break

    async def stop_at_signal() -> None:
        await anext(signals)
        interruption.cancel()

    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with background() as tasks:
            tasks.start_soon(stop_at_signal)
            await tasks.start(display.follow, run, len(due))
            with interruption:
                await for_each(due, run.settings.concurrency, work)
        unfinished = any(state.outcome == "unfinished" for state in due)
        stopped = interruption.cancel_called
        ended = e.RunEnded("interrupted" if stopped else "run_cost" if unfinished else "finished")
        if due:
            run.recorder.note(None, ended)
        await run.recorder.flush()
    capped = any(not one.verdicts and not one.due(cap) for one in run.state.sessions.values())
    return Result(ended, score(run.state, run.recorder.head), capped)


def opening(settings: Settings, setup: Setup, skipped: Sequence[Skipped]) -> Iterator[tuple[str | None, e.Event]]:
    yield None, e.RunStarted(settings, setup.versions, setup.enforcement)
    yield from ((None, describe(task)) for task in setup.tasks.values())
    yield from ((None, e.TaskSkipped(task.name, task.cause)) for task in skipped)
    # Repeats come last, so that a run which is cut short has covered its grid evenly.
    grid = product(range(1, settings.repeats + 1), setup.tasks, setup.agents)
    for number, (repeat, task, entrant) in enumerate(grid, 1):
        yield str(number), e.SessionPlanned(task, entrant, repeat)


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
    )
