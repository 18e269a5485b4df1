"""A session's way to its model: an endpoint inside the sandbox whose calls the arena screens, logs and makes.

A reply is handed on only when it is whole and logged. So a stream that is cut is tried again unseen, and no program
acts on half a reply.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import httpx
import trio
from msgspec import structs

from arena.errors import ModelFault
from arena.gateway.additions import Additions
from arena.gateway.continuation import Continuation
from arena.gateway.http import HttpExchange, refusal, serve
from arena.gateway.relay import relayed
from arena.gateway.screen import Barred, Screen
from arena.gateway.steps import Steps
from arena.gateway.translator import Translator
from arena.models.apis import chat, messages, responses
from arena.models.apis.shapes import Api, Json
from arena.models.transports import certificates
from arena.models.wire import Answer, CallFailure, ModelReply, Request, spelt
from arena.scopes import background
from arena.sessions.cheap_commands import reply_computes
from arena.sessions.session import Session
from replays.events import Ending, Limit
from sandboxes.spec import SandboxWrecked

PORT = 24100
URL = f"http://127.0.0.1:{PORT}"
DUMMY_KEY = "arena-gateway"
ENDPOINTS: dict[str, Api] = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": messages}
PASSED_HEADERS = ("anthropic-beta", "anthropic-version", "openai-beta", "user-agent", "originator", "session-id")
SUBAGENT_HEADERS = {"x-claude-code-agent-id", "x-openai-subagent"}
KEEP_ALIVE_SECONDS = 30


class Gateway:
    def __init__(self, session: Session, http: httpx.AsyncClient, makers_cli: bool) -> None:
        self.scope = trio.CancelScope()  # Cancelled when a limit is reached.
        self.steps = Steps()
        self._session, self._makers_cli = session, makers_cli
        self._caller = session.caller()
        self._provider = provider = self._caller.provider
        self._send = partial(provider.sdk.relay, http)
        self._screen = Screen(None if makers_cli else provider.name)  # Whichever model a CLI picks, it gets this one.
        self._translator = Translator(provider.api)
        self._additions = Additions()
        history = session.history if makers_cli else ()
        self._continuation = Continuation(provider.api, history, rerun=bool(session.restart_note))
        self._in_flight: list[trio.Event] = []
        self._last: ModelReply | CallFailure | None = None
        self._limit: Limit | None = None

    @property
    def env(self) -> dict[str, str]:
        urls = {"OPENAI_BASE_URL": f"{URL}/v1", "ANTHROPIC_BASE_URL": URL}
        return urls | {"OPENAI_API_KEY": DUMMY_KEY, "ANTHROPIC_API_KEY": DUMMY_KEY, "ARENA_MODEL": self._provider.name}

    async def settle(self) -> None:
        """See how the calls end that a program left behind. Raises `ModelFault` if the provider is failing."""
        while self._in_flight:
            if failures := [one for one in self._caller.failing.values() if not one.about_the_request]:
                raise ModelFault(self._provider.complaint(failures[0]))
            with trio.move_on_after(0.1):
                await self._in_flight[0].wait()

    def ending(self) -> Ending | None:
        """What the calls say of the program's end. A maker's CLI writes its own requests, so a bad one is a fault."""
        last = self._last
        if last and last.refusal == "filter":
            return "refused"
        if isinstance(last, CallFailure) and last.refusal != "garbled":
            if self._makers_cli and not (self._limit and last.refusal == "overflow"):
                raise ModelFault(self._provider.complaint(last))
            return self._limit or "bad_request"
        return self._limit

    async def handle(self, exchange: HttpExchange) -> None:
        api = ENDPOINTS.get(exchange.path) if exchange.method == "POST" else None
        if not api or not self._serves(api):
            served = " and ".join(path for path, api in ENDPOINTS.items() if self._serves(api))
            return await exchange.answer(refusal(404, f"this gateway serves only POST {served}"))
        try:
            fields, history = self._screen.admit(api, exchange.body)
            request = self._request(exchange, api, fields, history)
        except Barred as objection:
            return await exchange.answer(refusal(400, str(objection)))
        if finished := self.steps.finish(api, history, self._translator.providers_id):
            self._session.log.note(*finished)
            await self._session.snapshot()
        async with trio.open_nursery() as waiting:
            done = trio.Event()
            if fields.get("stream"):
                waiting.start_soon(exchange.keep_alive, KEEP_ALIVE_SECONDS, done)
            answer = await self._answer(api, fields, request)
            done.set()
        return await exchange.answer(answer)

    def _serves(self, api: Api) -> bool:
        return api.SDK == self._provider.api.SDK or (self._makers_cli and api is messages)

    def _request(self, exchange: HttpExchange, api: Api, fields: Json, history: list[bytes]) -> Request:
        """What the provider is to be sent, but for the arena's additions."""
        provider = self._provider
        subagent = bool(SUBAGENT_HEADERS & exchange.headers.keys())
        if api.SDK != provider.api.SDK:
            try:
                theirs, history = self._translator.request(fields, history)
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                raise Barred(f"the request is malformed: {error!r}") from None
            return Request(provider.api, provider.frame(theirs), history, subagent=subagent)
        if api is chat and fields.get("stream"):
            options = given if isinstance(given := fields.get("stream_options"), dict) else {}
            fields = fields | {"stream_options": options | {"include_usage": True}}
        headers = {name: exchange.headers[name] for name in PASSED_HEADERS if name in exchange.headers}
        frame = provider.frame(fields, stream=bool(fields.get("stream")))
        return Request(api, frame, history, headers, exchange.query == "beta=true", subagent)

    async def _answer(self, api: Api, fields: Json, request: Request) -> Answer:
        """In the program's `api`."""
        session, streamed = self._session, bool(fields.get("stream"))
        history = self._continuation.joined(list(request.messages))
        replay, self._continuation.replay = self._continuation.replay, None
        outcome = replay or await self._call(structs.replace(request, messages=self._told(request, history)))
        started = self.steps.start(outcome.turn.calls if isinstance(outcome, ModelReply) else ())
        await session.log.record(*started)
        await session.cores.before_reply(reply_computes(started, known_cli=self._makers_cli))
        translated = api is not request.api
        if isinstance(outcome, CallFailure):
            if api is messages and self._makers_cli and outcome.refusal == "overflow":
                return refusal(400, "prompt is too long")  # At these words Claude Code compacts.
            assert outcome.answer
            return refusal(400, outcome.cause) if translated else outcome.answer
        if translated and outcome.refusal == "overflow":
            return refusal(400, "prompt is too long")
        if translated:
            return spelt(api, self._translator.reply(outcome.turn, self._provider.name), streamed)
        return spelt(api, outcome.whole, streamed) if replay else relayed(api, fields, outcome)

    def _told(self, request: Request, history: list[bytes]) -> list[bytes]:
        """The conversation, with all that its model must know."""
        session, api = self._session, request.api
        main_of_cli = self._makers_cli and not request.subagent
        with suppress(AttributeError, TypeError):  # A malformed message is for the provider to refuse.
            news = session.notices.absent_from(self._additions.applied(api, history))
            if session.restart_note and main_of_cli:
                news, session.restart_note = [session.restart_note, *news], None
            if news:
                self._additions.add(api, history, news, or_to_prompt=main_of_cli)
            return self._additions.applied(api, history)
        return history

    async def _call(self, request: Request) -> ModelReply | CallFailure:
        """A tool call that the provider could not read wastes a step, and the model is asked again."""
        session = self._session
        while True:
            while self._in_flight and len(self._in_flight) >= session.steps_left:
                await self._in_flight[0].wait()
            if limit := session.limit_reached():
                self._limit = limit
                self.scope.cancel()
                await trio.sleep_forever()
            self._in_flight.append(settled := trio.Event())
            with session.cores.waiting_for_model():
                self._last = outcome = await self._caller.call(request, self._send)
            self._in_flight.remove(settled)
            settled.set()
            if isinstance(outcome, ModelReply) and not request.subagent:
                session.notices.answered(request.messages)
            if outcome.refusal != "garbled":
                return outcome


@asynccontextmanager
async def open_gateway(session: Session, makers_cli: bool) -> AsyncIterator[Gateway]:
    """The block is cut short at a limit, which `Gateway.ending` then names, and by a lasting fault, which is raised."""
    # A client for each session, since the cost of httpx's pool grows with the calls in flight.
    async with httpx.AsyncClient(verify=certificates()) as http, background() as tasks:
        gateway = Gateway(session, http, makers_cli)
        tasks.start_soon(serve, await session.sandbox.listen(PORT), gateway.handle)
        try:
            with gateway.scope:
                yield gateway
        except (SandboxWrecked, trio.Cancelled) as error:
            # An interrupted run leaves its commands unfinished, for `resume` to run again.
            if isinstance(error, SandboxWrecked) or session.clock.expired:
                session.log.note(*gateway.steps.abandon())
            raise
        session.log.note(*gateway.steps.abandon())
