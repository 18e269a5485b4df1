"""Makes one session's calls to one model: on record, tried again while that may help, and priced.

A refused request may be the agent's doing or the provider's, and the two look alike. So it is sent again, then a
request that is known to be good is sent, on record, and then the refused one a last time. Only if the good one alone is
answered is the refusal about the request.
"""

from contextlib import AbstractContextManager, nullcontext
from itertools import count
from typing import Protocol

import trio
from msgspec import structs

from arena.errors import ModelFault
from arena.models.apis.shapes import Tool
from arena.models.history import shortest
from arena.models.increments import Increments
from arena.models.prices import cost
from arena.models.provider import Provider
from arena.models.transports import Send
from arena.models.wire import PATIENCE, CallFailure, ModelReply, Request, encode
from arena.recording.session_log import SessionLog
from replays import events as e
from replays.blob import Blob
from replays.settings import Limits

UNLIMITED = Limits()
SHORTEST_PATIENCE = 20  # Seconds.
PAUSE = 0.25  # Seconds between the tries of a refused request.
SHORTER_BY = 1000  # Bytes. A request that cannot lose so many is not tested for overflow.
TEST_PROMPT = "This is a test of the connection. Whatever follows, answer with the one word OK."
TEST_TOOL = Tool("wait", "Do nothing.", {"type": "object", "properties": {}})


class Clock(Protocol):
    """An agent's working time, which does not run while a provider fails."""

    def paused(self) -> AbstractContextManager[None]: ...

    def charge(self, seconds: float) -> None: ...


class Caller:
    def __init__(
        self,
        provider: Provider,
        log: SessionLog,
        role: e.Role,
        clock: Clock | None = None,
        limits: Limits = UNLIMITED,
        instructions: str = "",
    ) -> None:
        self.provider = provider
        self.increments = Increments()
        self.failing: dict[int, CallFailure] = {}  # The calls that are being tried again, and why.
        self._log, self._role, self._clock, self._instructions = log, role, clock, instructions
        self._budgeted = bool(limits.max_cost or limits.max_run_cost)
        # A provider that is silent for longer than the agent has in all is taken to have hung.
        self._patience = min(PATIENCE, max(limits.time_limit, SHORTEST_PATIENCE))
        self._answered: Request | None = None

    async def call(self, request: Request, send: Send | None = None) -> ModelReply | CallFailure:
        """A `CallFailure` is about this one request, and its `refusal` says how. Any other raises `ModelFault`."""
        provider = self.provider
        if provider.rejection:
            raise ModelFault(provider.complaint(provider.rejection))
        with self._clock.paused() if self._clock else nullcontext():
            outcome = await self._persist(request, send or provider.sdk.send, self._role)
        if isinstance(outcome, ModelReply):
            self._answered = request
            if self._budgeted and cost(provider.model.price, outcome.turn.usage) is None:
                raise ModelFault(provider.complaint(CallFailure("it reports no usage, so no cost limit can be kept")))
        elif not outcome.refusal:
            provider.give_up(outcome)
            raise ModelFault(provider.complaint(outcome))
        return outcome

    async def _persist(self, request: Request, send: Send, role: e.Role) -> ModelReply | CallFailure:
        """Only the try that succeeds is the agent's working time."""
        provider, call, replies_before = self.provider, self._log.state.last_call + 1, self.provider.replies
        increment = self.increments.add(call, request.messages, keep_base=role == "probe")
        frame = Blob.of(request.frame)
        await self._log.record(e.ModelCalled(call, role, provider.model.name, *increment, frame, request.subagent))
        request, refusals, evidence = structs.replace(request, patience=self._patience), 0, None
        for tries in count(1):
            await provider.gate.wait()
            began, price = trio.current_time(), provider.price
            outcome = provider.rejection or await provider.attempt(request, send)
            if isinstance(outcome, ModelReply):
                if self._clock and role != "probe":
                    self._clock.charge(trio.current_time() - began)
                turn, whole = outcome.turn, Blob.of(encode(outcome.whole))
                self._log.note(e.ModelReplied(call, turn.text, whole, turn.usage, cost(price, turn.usage)))
                break
            if provider.rejection:
                wait, outcome = None, structs.replace(outcome, refusal=None)
            elif not outcome.about_the_request:
                wait = provider.backoff(outcome, tries - refusals, replies_before)
            elif role != "agent" or outcome.refusal == "garbled" or (outcome.refusal == "overflow" and self._answered):
                wait = PAUSE if (refusals := refusals + 1) == 1 and not outcome.refusal else None
            elif (refusals := refusals + 1) < 3:
                wait = PAUSE
            else:
                wait, outcome = None, structs.replace(outcome, refusal=evidence)
            failed = e.ModelFailed(call, outcome.cause, outcome.status, wait is not None, outcome.maybe_billed)
            self._log.note(structs.replace(failed, refusal=None if failed.retried else outcome.refusal))
            if wait is None:
                break
            self.failing[call] = outcome
            if refusals == 2 and outcome.about_the_request:
                evidence = await self._examine(request, outcome, send)
            await trio.sleep(wait)
        self.failing.pop(call, None)
        return outcome

    async def _examine(self, request: Request, failure: CallFailure, send: Send) -> e.Refusal | None:
        """What about the request was refused, or None if the provider refuses good requests too."""

        async def answered(probe: Request) -> bool:
            return isinstance(await self._persist(probe, send, "probe"), ModelReply)

        if failure.refusal == "filter" and self._log.state.budgeted.replies:  # It may now bar the whole conversation.
            return "filter"
        good = self._answered if self._answered and self._answered.api is request.api else None
        tools = [TEST_TOOL] if b'"tools":[{' in request.frame else []
        if not await answered(good or self.provider.opening(TEST_PROMPT, self._instructions, tools, request.api)):
            return None
        if failure.refusal:
            return failure.refusal
        short = structs.replace(request, messages=shortest(request.api, request.messages))
        longest_yet = not good or len(request.body) > len(good.body)
        worth_a_test = longest_yet and len(short.body) + SHORTER_BY <= len(request.body)
        return "overflow" if worth_a_test and await answered(short) else "request"
