"""OpenEnv's protocol: JSON messages over a WebSocket at /ws, with one session at a time on each connection."""

import hmac
from contextlib import suppress
from http import HTTPStatus
from typing import Any

import msgspec
import trio
from msgspec import Struct, field
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.trio.server import ServerConnection, serve

from arena.errors import UsageError
from arena.outside.host import MAX_COMMAND, Host, OutsideSession, Step
from arena.scopes import background
from scenarios.task import TaskError

LOOPBACK = "127.0.0.1"
MAX_MESSAGE = 2 * MAX_COMMAND
PLACE_SECONDS = 5  # How long a client waits for a place, since one that has just left may still be clearing up.

Json = dict[str, Any]


class Choice(Struct, forbid_unknown_fields=True):
    task: str | None = None
    seed: int | None = None
    episode_id: str | None = None  # OpenEnv's clients may send it. The log numbers sessions itself.


class Action(Struct, forbid_unknown_fields=True):
    command: str | None = None
    submit: bool = False
    metadata: Json = {}

    def __post_init__(self) -> None:
        if (self.command is not None) == self.submit:
            raise ValueError('an action is {"command": "..."} or {"submit": true}')


class Reset(Struct, tag="reset"):
    data: Choice = field(default_factory=Choice)


class Act(Struct, tag="step"):
    data: Action


class State(Struct, tag="state"):
    pass


class Close(Struct, tag="close"):
    pass


MESSAGES: "msgspec.json.Decoder[Reset | Act | State | Close]" = msgspec.json.Decoder(Reset | Act | State | Close)


class Server:
    def __init__(self, host: Host, token: str, idle_seconds: float) -> None:
        self._host, self._idle_seconds = host, idle_seconds
        self._authorization = f"Bearer {token}".encode(errors="surrogateescape")
        self._places = trio.CapacityLimiter(host.run.settings.concurrency)

    async def serve(self, listeners: list[trio.SocketListener]) -> None:
        await serve(
            self._converse,
            listeners=listeners,
            process_request=self._admit,
            origins=[None],  # A web page always sends an origin.
            max_size=MAX_MESSAGE,
            max_queue=2,
            compression=None,
            server_header=None,
            ping_timeout=self._idle_seconds,  # A trainer may be too busy to answer at once.
        )

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        given = ",".join(request.headers.get_all("Authorization")).encode(errors="surrogateescape")
        if not hmac.compare_digest(given, self._authorization):
            refusal = connection.respond(HTTPStatus.UNAUTHORIZED, "Send the header `Authorization: Bearer TOKEN`.\n")
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        if request.path == "/health":
            return connection.respond(HTTPStatus.OK, '{"status": "healthy"}')
        return None if request.path == "/ws" else connection.respond(HTTPStatus.NOT_FOUND, "Sessions are at /ws.\n")

    async def _converse(self, connection: ServerConnection) -> None:
        with trio.move_on_after(PLACE_SECONDS) as waiting:
            await self._places.acquire()
        if waiting.cancelled_caught:
            full = f"all {self._places.total_tokens} places are taken; `arena serve --concurrency` sets how many"
            with suppress(ConnectionClosed):
                await _send(connection, _error("CAPACITY_REACHED", full))
            return
        client = Client(self._host)
        try:
            async with background() as tasks:
                tasks.start_soon(_cancel_when_closed, connection, tasks.cancel_scope)
                with suppress(ConnectionClosed):
                    await self._answer_all(connection, client)
            if session := client.session:
                await session.leave()
                if session.state.outcome == "unfinished":
                    self._host.report(f"session {session.state.id} is left unfinished, as its client has gone")
        finally:
            self._places.release()

    async def _answer_all(self, connection: ServerConnection, client: "Client") -> None:
        while True:
            with trio.move_on_after(self._idle_seconds) as idle:
                message = await connection.recv(decode=False)
            if idle.cancelled_caught:
                why = f"no message came for {self._idle_seconds:g} seconds, so the session was given up"
                await _send(connection, _error("SESSION_ERROR", why))
                return await connection.aclose(CloseCode.GOING_AWAY, why)
            if not (reply := await client.answer(message)):
                return None
            with trio.move_on_after(self._idle_seconds) as unread:
                await _send(connection, reply)
            if unread.cancelled_caught:
                return None


class Client:
    def __init__(self, host: Host) -> None:
        self.session: OutsideSession | None = None
        self._host, self._steps = host, 0

    async def answer(self, raw: bytes) -> Json | None:
        """None closes the connection. After an error the session goes on."""
        try:
            match message := MESSAGES.decode(raw):
                case Reset():
                    return _observation(await self._reset(message.data))
                case Act():
                    return _observation(await self._act(message.data))
                case State():
                    id, task = (self.session.state.id, self.session.state.task) if self.session else (None, None)
                    return {"type": "state", "data": {"episode_id": id, "step_count": self._steps, "task": task}}
            return None
        except msgspec.ValidationError as error:
            return _error("VALIDATION_ERROR", str(error)[:300])
        except (ValueError, RecursionError) as error:
            return _error("INVALID_JSON", str(error)[:300])
        except UsageError as error:
            return _error("EXECUTION_ERROR", str(error))
        except TaskError as error:  # It may quote a verifier.
            self._host.report(str(error))
            return _error("EXECUTION_ERROR", "the task could not be loaded; the server has printed why")

    async def _reset(self, choice: Choice) -> Step:
        task = await self._host.tasks.get(choice.task, choice.seed)
        if self.session:
            await self.session.leave()
        self.session, self._steps = self._host.open(task), 0
        return await self.session.observe()

    async def _act(self, action: Action) -> Step:
        if not self.session:
            raise UsageError("there is no session yet; `reset` starts one")
        step = await self.session.act(action.command)
        self._steps += 1
        return step


async def _cancel_when_closed(connection: ServerConnection, scope: trio.CancelScope) -> None:
    """So that a command does not run on for a client that has gone."""
    await connection.wait_closed()
    scope.cancel()


async def _send(connection: ServerConnection, message: Json) -> None:
    await connection.send(msgspec.json.encode(message), text=True)


def _observation(step: Step) -> Json:
    seen = {"output": step.output, "exit_code": step.exit_code, "outcome": step.outcome}
    return {"type": "observation", "data": {"observation": seen, "reward": step.reward, "done": step.done}}


def _error(code: str, message: str) -> Json:
    return {"type": "error", "data": {"message": message, "code": code}}
