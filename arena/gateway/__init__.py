"""A session's way to its model: an endpoint inside the sandbox whose calls the arena screens, logs and makes.

A reply is handed on only when it is whole and logged. So a stream that is cut is tried again unseen, and no program
acts on half a reply.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import httpx
import trio

from arena.errors import ModelFault
from arena.gateway.http import HttpExchange, refusal, serve
from arena.gateway.screen import Barred, Screen
from arena.gateway.steps import Steps
from arena.gateway.translator import Translator
from arena.models.apis import chat, messages, responses
from arena.models.apis.shapes import Api, Json
from arena.models.transports import certificates
from arena.models.wire import Answer, CallFailure, ModelReply, Request, encode, events
from arena.scopes import background
from arena.sessions.cheap_commands import reply_computes
from arena.sessions.session import Session
from replays.events import Limit

PORT = 24100
URL = f"http://127.0.0.1:{PORT}"
DUMMY_KEY = "arena-gateway"
ENDPOINTS: dict[str, Api] = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": messages}
PASSED_HEADERS = ("anthropic-beta", "anthropic-version", "openai-beta", "user-agent", "originator", "session-id")
KEEP_ALIVE_SECONDS = 30


class Gateway:
    def __init__(self, session: Session, http: httpx.AsyncClient, translator: Translator | None) -> None:
        self.limit: Limit | None = None
        self.scope = trio.CancelScope()  # Cancelled when a limit is reached.
        self.steps = Steps()
        self._session, self._translator = session, translator
        self._caller = session.caller()
        self._provider = self._caller.provider
        self._send = partial(self._provider.sdk.relay, http)
        self._screen = Screen(self._provider.name)
        self._in_flight: list[trio.Event] = []
        self._refused: CallFailure | None = None

    @property
    def env(self) -> dict[str, str]:
        urls = {"OPENAI_BASE_URL": f"{URL}/v1", "ANTHROPIC_BASE_URL": URL}
        return urls | {"OPENAI_API_KEY": DUMMY_KEY, "ANTHROPIC_API_KEY": DUMMY_KEY, "ARENA_MODEL": self._provider.name}

    def raise_if_provider_failed(self, exit_code: int | None, own_context: bool) -> None:
        """Raise `ModelFault` if the program ended because the provider failed it, which must not score zero.

        With `own_context`, to overflow the context is the program's failing, unless not even its first request fitted.
        """
        refused = self._refused if exit_code else None
        if refused and refused.overflow and own_context and self._session.log.state.budgeted.replies:
            refused = None
        if failure := next(iter(self._caller.failing.values()), refused):
            raise ModelFault(self._provider.complaint(failure))

    async def handle(self, exchange: HttpExchange) -> None:
        api = ENDPOINTS.get(exchange.path) if exchange.method == "POST" else None
        if not api or not self._serves(api):
            served = " and ".join(path for path, api in ENDPOINTS.items() if self._serves(api))
            return await exchange.answer(refusal(404, f"this gateway serves only POST {served}"))
        try:
            fields, history = self._screen.admit(api, exchange.body)
        except Barred as objection:
            return await exchange.answer(refusal(400, str(objection)))
        if finished := self.steps.finish(api, history):
            self._session.log.note(*finished)
            await self._session.snapshot()
        async with trio.open_nursery() as waiting:
            done = trio.Event()
            if fields.get("stream"):
                waiting.start_soon(exchange.keep_alive, KEEP_ALIVE_SECONDS, done)
            if self._translator:
                answer = await self._translated(self._translator, exchange.body, fields)
            else:
                answer = await self._passed_on(exchange, api, fields, history)
            done.set()
        return await exchange.answer(answer)

    def _serves(self, api: Api) -> bool:
        return api is messages if self._translator else api.SDK == self._provider.api.SDK

    async def _passed_on(self, exchange: HttpExchange, api: Api, fields: Json, history: list[bytes]) -> Answer:
        options = given if isinstance(given := fields.get("stream_options"), dict) else {}
        unmetered = api is chat and fields.get("stream") and not options.get("include_usage")
        if unmetered:
            fields["stream_options"] = options | {"include_usage": True}
        headers = {name: exchange.headers[name] for name in PASSED_HEADERS if name in exchange.headers}
        frame = self._provider.frame(fields, stream=bool(fields.get("stream")))
        outcome = await self._call(Request(api, frame, history, headers, beta=exchange.query == "beta=true"))
        assert outcome.answer
        return _without_usage(outcome.answer) if unmetered and isinstance(outcome, ModelReply) else outcome.answer

    async def _translated(self, translator: Translator, body: bytes, fields: Json) -> Answer:
        api = self._provider.api
        theirs, history = await translator.request(api, body)
        outcome = await self._call(Request(api, self._provider.frame(theirs), history))
        if isinstance(outcome, ModelReply):
            return await translator.reply(api, outcome.whole, bool(fields.get("stream")))
        return refusal(400, "prompt is too long" if outcome.overflow else outcome.cause)  # Claude Code then compacts.

    async def _call(self, request: Request) -> ModelReply | CallFailure:
        session, spent = self._session, self._session.log.state.budgeted

        def steps_left() -> int:
            """A refusal is a step too. It takes no working time, so nothing else stops a program that repeats it."""
            return session.limits.max_steps - spent.replies - spent.refused

        while self._in_flight and len(self._in_flight) >= steps_left():
            await self._in_flight[0].wait()
        if steps_left() <= 0 and self._refused and not spent.replies:
            raise ModelFault(self._provider.complaint(self._refused))
        if limit := session.limit_reached() if steps_left() > 0 else "steps":
            self.limit = limit
            self.scope.cancel()
            await trio.sleep_forever()
        self._in_flight.append(settled := trio.Event())
        with session.cores.waiting_for_model():
            outcome = await self._caller.call(request, self._send)
        self._in_flight.remove(settled)
        settled.set()
        self._refused = outcome if isinstance(outcome, CallFailure) else None
        started = self.steps.start(outcome.turn.calls if isinstance(outcome, ModelReply) else ())
        await session.log.record(*started)
        await session.cores.before_reply(reply_computes(started, known_cli=session.cores.has_timeouts))
        return outcome


@asynccontextmanager
async def open_gateway(session: Session, translator: Translator | None = None) -> AsyncIterator[Gateway]:
    """The block is cut short at a limit, which `Gateway.limit` then names, and by a lasting fault, which is raised."""
    # A client for each session, since the cost of httpx's pool grows with the calls in flight.
    async with httpx.AsyncClient(verify=certificates()) as http, background() as tasks:
        gateway = Gateway(session, http, translator)
        tasks.start_soon(serve, await session.sandbox.listen(PORT), gateway.handle)
        try:
            with gateway.scope:
                yield gateway
        finally:
            session.log.note(*gateway.steps.abandon())


def _without_usage(answer: Answer) -> Answer:
    """A client that did not ask for usage does not expect the chunk with no choices that carries it."""
    if not answer.streamed:
        return answer
    chunks = [encode(chunk) for chunk in events(answer.body) if chunk.get("choices")]
    return Answer(200, answer.headers, b"".join(b"data: %b\n\n" % data for data in [*chunks, b"[DONE]"]))
