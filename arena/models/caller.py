"""Makes one session's calls to one model: on record, tried again while that may help, and priced."""

from contextlib import AbstractContextManager, nullcontext
from itertools import count
from typing import Protocol

import trio
from msgspec import structs

from arena.errors import ModelFault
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


class Clock(Protocol):
    """An agent's working time, which does not run while a provider fails."""

    def paused(self) -> AbstractContextManager[None]: ...

    def charge(self, seconds: float) -> None: ...


class Caller:
    def __init__(
        self, provider: Provider, log: SessionLog, role: e.Role, clock: Clock | None = None, limits: Limits = UNLIMITED
    ) -> None:
        self.provider = provider
        self.increments = Increments()
        self.failing: dict[int, CallFailure] = {}  # The calls that are being tried again, and why.
        self._log, self._role, self._clock = log, role, clock
        self._budgeted = bool(limits.max_cost or limits.max_run_cost)
        # A provider that is silent for longer than the agent has in all is taken to have hung.
        self._patience = min(PATIENCE, max(limits.time_limit, SHORTEST_PATIENCE))

    async def call(self, request: Request, send: Send | None = None) -> ModelReply | CallFailure:
        """A `Failure` is the provider's refusal of this one request. Any other trouble raises `ModelFault`."""
        provider = self.provider
        if provider.rejection:
            raise ModelFault(provider.complaint(provider.rejection))
        call = self._log.state.last_call + 1
        increment = self.increments.add(call, request.messages)
        await self._log.record(e.ModelCalled(call, self._role, provider.model.name, *increment, Blob.of(request.frame)))
        with self._clock.paused() if self._clock else nullcontext():
            outcome = await self._persist(
                call, structs.replace(request, patience=self._patience), send or provider.sdk.send
            )
        if isinstance(outcome, ModelReply):
            turn = outcome.turn
            dollars = cost(provider.model.price, turn.usage)
            self._log.note(e.ModelReplied(call, turn.text, Blob.of(encode(outcome.whole)), turn.usage, dollars))
            if dollars is None and self._budgeted:
                raise ModelFault(provider.complaint(CallFailure("it reports no usage, so no cost limit can be kept")))
        elif not outcome.overflow and (provider.rejection or outcome.status not in (400, 403, 404, 422)):
            raise ModelFault(provider.complaint(outcome))
        return outcome

    async def _persist(self, call: int, request: Request, send: Send) -> ModelReply | CallFailure:
        """Only the try that succeeds is the agent's working time."""
        provider, replies_before = self.provider, self.provider.replies
        for tries in count(1):
            await provider.gate.wait()
            began = trio.current_time()
            outcome = provider.rejection or await provider.attempt(request, send)
            if isinstance(outcome, ModelReply):
                if self._clock:
                    self._clock.charge(trio.current_time() - began)
                break
            wait = provider.backoff(outcome, tries, replies_before)
            retried = wait is not None
            self._log.note(e.ModelFailed(call, outcome.cause, outcome.status, retried, outcome.maybe_billed))
            if wait is None:
                break
            self.failing[call] = outcome
            await trio.sleep(wait)
        self.failing.pop(call, None)
        return outcome
