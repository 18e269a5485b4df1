"""A run that gains a session at each `reset`, and hands each session's turns to its caller."""

from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import trio
from msgspec import Struct, structs

from arena.agents.outside import Observation, Outside
from arena.config import load_settings
from arena.errors import UsageError
from arena.outside.tasks import Tasks
from arena.runs.context import Run
from arena.runs.logged_tasks import describe, require_same_content
from arena.runs.plan import Plan, Planner
from arena.runs.startup import open_run
from arena.scopes import background
from arena.sessions.lifecycle import run_session
from replays import events as e
from replays.scoring.scores import SessionScore, score_session
from replays.settings import Driver
from replays.state.run import Outcome, RunState, SessionState
from sandboxes.spec import Report
from scenarios.load import load_tasks
from scenarios.task import Task

MAX_COMMAND = 1 << 20  # Bytes.


class Step(Struct, frozen=True):
    """What an action led to. It never holds a verifier's message, or a fact that the agent was not told."""

    output: str  # As the `shell` agent's model would read it, with any notice.
    done: bool = False
    reward: float | None = None  # Z. None until done, after an error, and for a task with no reference.
    exit_code: int | None = None
    outcome: Outcome | None = None


class OutsideSession:
    def __init__(self, run: Run, state: SessionState, report: Report) -> None:
        self.state = state
        self.seen = Observation("")  # The last.
        self._run, self._report = run, report
        self._agent, self._scope, self._turn = Outside(), trio.CancelScope(), trio.Lock()
        self._ended = trio.Event()
        self._awaited, self._done = 1, False

    @property
    def score(self) -> SessionScore:
        return score_session(self.state, self._run.state.tasks[self.state.task], self._run.settings.quality_cap)

    async def play(self) -> None:
        try:
            with self._scope:
                await run_session(self._run.assignment(self.state), self._agent)
            if self.state.fault:
                self._report(f"session {self.state.id} ended in an error ({self.score.cause})")
            del self._run.state.sessions[self.state.id]  # A server would otherwise grow with every session.
            self._agent.close()
        finally:
            self._ended.set()

    async def act(self, command: str | None) -> Step:
        """Run a command or, given None, submit."""
        if command is not None:
            _check(command)
        async with self._turn:
            if self._done:
                raise UsageError(f"session {self.state.id} is over; `reset` starts another")
            self._agent.actions.send_nowait(command)
            self._awaited += 1
            return await self.observe()

    async def observe(self) -> Step:
        """The reply to the last action. Of those that an interrupted caller never read, only notices are kept."""
        notices: list[str] = []
        try:
            while self._awaited:
                seen = await self._agent.observations.receive()
                self._awaited -= 1
                notices += seen.notices
                self.seen = structs.replace(seen, notices=notices)
        except trio.EndOfChannel:
            self._done = True
            return self._last_step()
        return Step(self.seen.output, exit_code=self.seen.command.exit_code if self.seen.command else None)

    async def leave(self) -> None:
        """What has been submitted is still judged. Anything else stays `unfinished`, and is not scored."""
        if not self.state.submitted:
            self._scope.cancel()
        await self._ended.wait()

    def _last_step(self) -> Step:
        score, fault = self.score, self.state.fault
        if fault:  # Its cause may quote a verifier.
            why = f"[The session ended in an error ({fault.source}), and has no reward. The log has the cause.]"
        elif score.ending in (None, "submitted"):
            why = "[Submitted.]" if score.ending else "[The session was stopped, and has no reward.]"
        else:
            why = f"[The session ended ({score.ending}), and was judged on what it had delivered.]"
        self.seen = Observation(f"{self._agent.last_words}\n{why}".lstrip("\n"))
        return Step(self.seen.output, True, score.trial.z if score.trial else None, outcome=score.outcome)


class Host:
    def __init__(self, run: Run, tasks: Tasks, nursery: trio.Nursery, report: Report) -> None:
        self.run, self.tasks, self._nursery, self.report = run, tasks, nursery, report
        self._count, self._repeats = len(run.state.sessions), Counter[str]()

    def open(self, task: Task, state: SessionState | None = None) -> OutsideSession:
        """Start a new session, or go on with one that the log has. Its first `observe` gives the instructions."""
        run = structs.replace(self.run, tasks={task.name: task})
        self._nursery.start_soon((session := OutsideSession(run, state or self._add(task), self.report)).play)
        return session

    def _add(self, task: Task) -> SessionState:
        run = self.run
        if logged := run.state.tasks.get(task.name):
            if task.source != logged.source:
                raise UsageError(f"two different tasks are called {task.name!r}: {logged.source} and {task.source}")
            require_same_content(task, logged)
        else:
            run.recorder.note(None, describe(task))
        self._count += 1
        self._repeats[task.name] += 1
        planned = e.SessionPlanned(task.name, run.settings.entrants[0].name, self._repeats[task.name])
        run.recorder.note(str(self._count), planned)
        return run.state.sessions[str(self._count)]


@asynccontextmanager
async def open_host(
    path: Path, planner: Planner, report: Report, new: bool = True, other_tasks: bool = False
) -> AsyncIterator[Host]:
    if new and path.exists():
        raise UsageError(f"{path} exists, and a log is never overwritten")
    async with open_run(path, planner, report, new) as run:
        try:
            async with background() as nursery:
                yield Host(run, Tasks(run.tasks, run.settings, report, other_tasks), nursery, report)
        finally:
            run.recorder.note(None, e.RunEnded("interrupted" if run.state.sessions else "finished"))


def new_run(driver: Driver, config: Path | None, flags: Mapping[str, Any], name: str | None = None) -> Planner:
    """It plans no sessions. `flags` are those of `arena run`, and `name` is the entrant's."""
    return partial(_plan, config, {**flags, "agents": [{"driver": driver, "name": name or driver}]})


def _plan(config: Path | None, flags: Mapping[str, Any], logged: RunState) -> Plan:
    settings = load_settings(config, flags)
    if len(settings.entrants) > 1:
        raise UsageError("sessions that are played from outside have one arm; choose it with --arm")
    found = load_tasks(settings.tasks, settings.size, settings.references)
    if not (tasks := [task for task in found if isinstance(task, Task)]):
        causes = (f"{one.name}: {one.cause}." for one in found if not isinstance(one, Task))
        raise UsageError(f"no task can run. {' '.join(causes)}")
    return Plan(settings=settings, tasks=tasks, entrants=settings.entrants)


def _check(command: object) -> None:
    if not isinstance(command, str):
        raise UsageError(f"a command is one string, not a {type(command).__name__}")
    with suppress(UnicodeEncodeError):
        if len(command.encode()) <= MAX_COMMAND:
            return
    raise UsageError(f"a command is UTF-8 text of at most {MAX_COMMAND:,} bytes")
