"""Plays a run's sessions."""

import signal
import threading
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import trio
from msgspec import Struct

from arena.runs.budget import RunBudget
from arena.runs.context import Run
from arena.runs.display import Display
from arena.runs.plan import Planner
from arena.runs.startup import open_run
from arena.scopes import background, for_each
from arena.sessions.agent import Agent
from arena.sessions.lifecycle import judge_false_start, run_session
from replays import events as e
from replays.scoring.scores import Scores, score
from replays.state.run import SessionState


class Result(Struct, frozen=True):
    ended: e.RunEnded
    scores: Scores
    capped: bool  # Whether some session has used all its attempts.


class Stop:
    """Cancels the innermost of its scopes: getting ready or else the sessions, so that the log is closed in order."""

    def __init__(self) -> None:
        self.requested = False
        self._scope = trio.CancelScope()

    def scope(self) -> trio.CancelScope:
        self._scope = trio.CancelScope()
        if self.requested:
            self._scope.cancel()
        return self._scope

    def request(self) -> None:
        self.requested = True
        self._scope.cancel()


async def play(
    path: Path,
    planner: Planner,
    display: Display,
    new: bool = False,
    functions: Mapping[str, Agent] = {},
    stop: Stop | None = None,
) -> Result:
    """Carry out a plan. The command line and the Python API both come through here."""
    stop = stop or Stop()
    with stop.scope():
        async with open_run(path, planner, display.say, new, functions) as run:
            return await run_sessions(run, display, stop)
    raise KeyboardInterrupt


async def run_sessions(run: Run, display: Display, stop: Stop) -> Result:
    """Play the sessions that are due, until all are played or the run is stopped."""
    cap, due = run.settings.limits.max_attempts, run.due
    budget = RunBudget(run.state)

    async def work(state: SessionState) -> None:
        agent = run.agents[state.entrant]
        while True:
            async with budget.admit(state, agent.resumable) as admitted:
                if admitted:
                    await run_session(run.assignment(state), agent)
            if not (admitted and state.worth_retrying(cap)):
                break

    async def stop_at_signal() -> None:
        await anext(signals)
        stop.request()

    with stop_signals() as signals:
        async with background() as tasks:
            tasks.start_soon(stop_at_signal)
            await tasks.start(display.follow, run, len(due))
            tasks.start_soon(run.providers.load_sdks)
            with stop.scope():
                await for_each(due, run.settings.concurrency, work)
                for state in run.state.false_starts(due):
                    await judge_false_start(run.assignment(state), run.agents[state.entrant])
        unfinished = any(state.outcome == "unfinished" for state in due)
        ended = e.RunEnded("interrupted" if stop.requested else "run_cost" if unfinished else "finished")
        if due:
            run.recorder.note(None, ended)
        await run.recorder.flush()
    capped = any(not one.verdicts and not one.due(cap) for one in run.state.sessions.values())
    return Result(ended, score(run.state, run.recorder.head), capped)


def stop_signals() -> AbstractContextManager[AsyncIterator[int]]:
    """Only the main thread is sent signals. On any other, the caller requests the stop."""
    if threading.current_thread() is threading.main_thread():
        hang_up = [signal.SIGHUP] if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL else []  # Not under nohup.
        return trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, *hang_up)
    _, never = trio.open_memory_channel[int](0)
    return never
