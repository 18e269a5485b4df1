"""An agent that is a Python function. It runs in a thread of the arena's own process, so it is trusted.

Its calls on `AgentSession` are carried out by the session's own task. A limit or a fault therefore ends the session
as it would for any agent, whatever the function catches.
"""

import asyncio
import inspect
import math
import shlex
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import trio
from msgspec import Struct

from arena.errors import UsageError
from arena.models.wire import CallFailure, ModelReply
from arena.scopes import background
from arena.sessions.session import Session
from replays import events as e
from replays.blob import Blob
from replays.settings import Entrant
from sandboxes.spec import Report
from scenarios.task import Task

T = TypeVar("T")
Request = tuple[Callable[[], Awaitable[Any]], Future[Any]]


class SessionOver(BaseException):
    """Unwinds a function whose session has ended. It is no `Exception`, so that a retry loop lets it pass."""


class _LimitReached(Exception):
    def __init__(self, limit: e.Limit) -> None:
        self.limit = limit


class CommandResult(Struct, frozen=True):
    output: str  # Standard output and error together. Of a long one, both ends.
    exit_code: int | None  # None if a limit stopped it.


class AgentSession:
    """What a Python agent is given. Each method blocks until it is done, and is logged."""

    def __init__(self, session: Session, instructions: str, requests: trio.MemorySendChannel[Request]) -> None:
        self.instructions = instructions
        self.task = session.task.name
        self.repeat = session.log.state.repeat
        self._session, self._requests, self._token = session, requests, trio.lowlevel.current_trio_token()
        self._caller = session.caller() if session.entrant.model else None

    def run(self, command: str) -> CommandResult:
        """Run a bash script in the sandbox's /workspace."""
        if not isinstance(command, str):
            raise TypeError(f"a command is one string, not a {type(command).__name__}")
        command.encode()  # Text that cannot be logged is the function's mistake, so it is raised here.
        done = self._call(lambda: self._session.execute(command, self._session.limits.command_timeout))
        return CommandResult(done.output.text(), done.exit_code)

    def ask(self, question: str) -> str:
        """The client's reply."""
        return self.run(shlex.join(["ask", question])).output.strip()

    def write(self, path: str, text: str) -> None:
        """Write a file in the sandbox, such as a solver or a plan."""
        if (done := self.run(f"printf %s {shlex.quote(text)} > {shlex.quote(path)}")).exit_code != 0:
            raise OSError(done.output.strip())

    def notices(self) -> list[str]:
        """The changes of requirement that this method has not returned before."""

        async def take() -> list[str]:
            return self._session.notices.hand_over()

        return self._call(take)

    def complete(self, prompt: str, system: str = "You are a helpful assistant.") -> str:
        """The reply of the entrant's model. The call is retried and priced, and counts against the limits."""
        if not (caller := self._caller):
            raise UsageError("this agent has no model; give one to arena.run")
        request = caller.provider.opening(system, prompt)

        async def call() -> ModelReply | CallFailure:
            if limit := self._session.limit_reached():
                raise _LimitReached(limit)
            return await caller.call(request)

        outcome = self._call(call)
        if isinstance(outcome, CallFailure):  # About this prompt, so it is the function's to handle.
            raise ValueError(f"the request was refused: {outcome.cause}")
        return outcome.turn.text

    def _call(self, work: Callable[[], Awaitable[T]]) -> T:
        reply = Future[T]()
        try:
            trio.from_thread.run_sync(self._requests.send_nowait, (work, reply), trio_token=self._token)
            return reply.result()
        except (CancelledError, trio.BrokenResourceError, trio.RunFinishedError):
            raise SessionOver from None


Function = Callable[[AgentSession], object]


class PythonAgent:
    resumable = False

    def __init__(self, name: str, function: Function, report: Report) -> None:
        self.mounts: Mapping[str, Path] = {}
        self.versions: dict[str, str] = {}
        self._name, self._function, self._report = name, function, report
        with suppress(OSError, TypeError):  # Not every callable has a source.
            self.versions[f"code of {name}"] = sha256(inspect.getsource(function).encode()).hexdigest()[:16]

    async def work(self, session: Session) -> e.Ending:
        """Its return ends the session. If a requirement has changed unseen, though, it is called once more."""
        notices = session.notices
        try:
            while True:
                notices.hand_over()
                crashed = await self._call_once(session, notices.after(session.instructions))
                await session.amend_if_due(finishing=True)
                if not notices.hand_over():
                    return "crashed" if crashed else "exited"
        except _LimitReached as reached:
            return reached.limit

    async def _call_once(self, session: Session, instructions: str) -> bool:
        """Says whether it raised."""
        send, requests = trio.open_memory_channel[Request](math.inf)
        handle = AgentSession(session, instructions, send)
        try:
            async with background() as tasks:
                tasks.start_soon(_serve, requests)
                own_thread = trio.CapacityLimiter(1)  # The shared limiter would hold concurrency to 40.
                crash = await trio.to_thread.run_sync(
                    self._in_thread, handle, abandon_on_cancel=True, limiter=own_thread
                )
        finally:
            with requests, suppress(trio.WouldBlock):
                while True:
                    requests.receive_nowait()[1].cancel()
        if crash:
            self._report(f"session {session.log.state.id}: {self._name} raised {crash.splitlines()[-1]}")
            printed = crash.encode(errors="replace")
            session.log.note(
                e.CommandStarted(self._name, tool="python"), e.CommandFinished(Blob.of(printed), len(printed), 1)
            )
        return bool(crash)

    def _in_thread(self, handle: AgentSession) -> str | None:
        """The traceback, if the function raised."""
        try:
            if inspect.iscoroutine(returned := self._function(handle)):
                asyncio.run(returned)
        except (Exception, SystemExit):
            return traceback.format_exc()
        return None


async def _serve(requests: trio.MemoryReceiveChannel[Request]) -> None:
    async for work, reply in requests:
        try:
            reply.set_result(await work())
        finally:
            reply.cancel()  # Does nothing once there is a result.


async def prepare(entrant: Entrant, tasks: Sequence[Task], report: Report) -> NoReturn:
    """Reached only when the function was not handed in, since a log holds its name alone."""
    raise UsageError(
        f"{entrant.name} is a Python function, which only Python can hand in: "
        f"arena.run(agent={entrant.function}, log=..., extend=True)"
    )
