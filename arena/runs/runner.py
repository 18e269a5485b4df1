"""Plays a run's sessions."""

import signal
from collections.abc import Mapping
from pathlib import Path

import trio
from msgspec import Struct

from arena.runs.context import Run
from arena.runs.display import Display
from arena.runs.plan import Planner
from arena.runs.startup import open_run
from arena.scopes import background, for_each
from arena.sessions.agent import Agent
from arena.sessions.lifecycle import run_session
from replays import events as e
from replays.scoring.scores import Scores, score
from replays.state.run import SessionState


class Result(Struct, frozen=True):
    ended: e.RunEnded
    scores: Scores
    capped: bool  # Whether some session has used all its attempts.


async def play(
    path: Path, planner: Planner, display: Display, new: bool = False, functions: Mapping[str, Agent] = {}
) -> Result:
    """Carry out a plan. The command line and the Python API both come through here."""
    async with open_run(path, planner, display.say, new, functions) as run:
        return await run_sessions(run, display)


async def run_sessions(run: Run, display: Display) -> Result:
    """Play the sessions that are due, until all are played or a signal comes."""
    cap, due = run.settings.limits.max_attempts, run.due
    interruption = trio.CancelScope()

    async def work(state: SessionState) -> None:
        while state.submitted or not run.budget_spent():
            await run_session(run.assignment(state), run.agents[state.entrant])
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
