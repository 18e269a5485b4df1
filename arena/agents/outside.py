"""An agent whose next command comes from outside: from a person, or from a policy that is being trained."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import trio
from msgspec import Struct

from arena.agents.shell_texts import NOT_SUBMITTED, observed
from arena.sessions.session import Session
from replays import events as e
from replays.settings import Entrant
from sandboxes.scheduling.sandbox_cores import IDLE_SHARE
from sandboxes.spec import Report
from scenarios.task import Task

SAMPLE_SECONDS = 0.5  # Between looks at a background job, while the next command is awaited.


class Observation(Struct, frozen=True):
    text: str
    notices: Sequence[str] = ()
    command: e.CommandFinished | None = None

    @property
    def output(self) -> str:
        return "\n\n".join(filter(None, [self.text, *(text for text in self.notices if text not in self.text)]))


class Outside:
    """It serves one session, and gives one observation at the start and one for each action."""

    resumable = True

    def __init__(self) -> None:
        self.mounts: Mapping[str, Path] = {}
        self.versions: Mapping[str, str] = {}
        # An action is a command, or None to submit.
        self.actions, self._actions = trio.open_memory_channel[str | None](math.inf)
        self._observations, self.observations = trio.open_memory_channel[Observation](math.inf)
        self.last_words = ""  # What the command that used the last step printed.
        self._opened = self._owed = False

    def close(self) -> None:
        self._observations.close()

    async def work(self, session: Session) -> e.Ending:
        session.steps_from_outside = sum(isinstance(one.event, e.CommandFinished) for one in session.history)
        if not self._opened:
            self._opened = True
            self._show(session, "\n".join(filter(None, [session.instructions, session.restart_note])))
        elif self._owed:  # The time ran out during a command, and there is overtime for a notice.
            self._show(session, "[stopped: the time ran out]")
        while not (limit := session.limit_reached()):
            command = await self._next_action(session)
            self._owed = True
            if command is None:
                await session.snapshot(finishing=True)
                if not session.notices.unsent:
                    return "submitted"
                self._show(session, NOT_SUBMITTED)
                continue
            session.steps_from_outside += 1
            finished = await session.execute(command, session.limits.command_timeout)
            if session.steps_left > 0:
                self._show(session, observed(finished), finished)
            else:
                self.last_words = observed(finished)
        return limit

    def _show(self, session: Session, text: str, command: e.CommandFinished | None = None) -> None:
        notices = session.notices.unsent
        session.notices.sent.update(notices)
        self._owed = False
        self._observations.send_nowait(Observation(text, notices, command))

    async def _next_action(self, session: Session) -> str | None:
        """Thinking is not working time, unless a background job computes meanwhile."""
        with session.clock.paused():
            before = await session.sandbox.activity(()) if session.cores.has_jobs else None
            while before and before.processes:
                began, arrived = trio.current_time(), []
                with trio.move_on_after(SAMPLE_SECONDS):
                    arrived.append(await self._actions.receive())
                    self._owed = True
                after, seconds = await session.sandbox.activity(()), trio.current_time() - began
                if (
                    before.runnable and after.runnable
                ) or after.cpu_seconds - before.cpu_seconds > IDLE_SHARE * seconds:
                    session.clock.charge(seconds)
                if arrived:
                    return arrived[0]
                before = after
            return await self._actions.receive()


async def prepare(entrant: Entrant, tasks: Sequence[Task], report: Report) -> Outside:
    """This one never works. It stands in while `resume` judges what was submitted."""
    return Outside()
