"""Makes one session's calls to one model: on record, tried again while that may help, and priced."""

from contextlib import nullcontext
from itertools import count
from typing import TYPE_CHECKING

import trio
from msgspec import structs

from arena.clock import Clock
from arena.errors import ModelFault
from arena.journal import Journal
from arena.models.increments import Increments
from arena.models.prices import cost
from arena.models.provider import Provider
from arena.models.transports import Send
from arena.models.wire import PATIENCE, Failure, Reply, Request, encode
from replays import events as e
from replays.blob import Blob
from replays.settings import Limits

if TYPE_CHECKING:
    from arena.session import Session

UNLIMITED = Limits()
SHORTEST_PATIENCE = 20  # Seconds.


class Caller:
    def __init__(
        self, provider: Provider, journal: Journal, role: e.Role, clock: Clock | None = None, limits: Limits = UNLIMITED
    ) -> None:
        self.provider = provider
        self.increments = Increments()
        self.failing: dict[int, Failure] = {}  # The calls that are being tried again, and why.
        self._journal, self._role, self._clock = journal, role, clock
        self._budgeted = bool(limits.max_cost or limits.max_run_cost)
        # A provider that is silent for longer than the agent has in all is taken to have hung.
        self._patience = min(PATIENCE, max(limits.time_limit, SHORTEST_PATIENCE))

    async def call(self, request: Request, send: Send | None = None) -> Reply | Failure:
        """A `Failure` is the provider's refusal of this one request. Any other trouble raises `ModelFault`."""
        provider = self.provider
        if provider.rejection:
            raise ModelFault(provider.complaint(provider.rejection))
        call = self._journal.standing.last_call + 1
        increment = self.increments.add(call, request.messages)
        await self._journal.record(
            e.ModelCalled(call, self._role, provider.model.name, *increment, Blob.of(request.frame))
        )
        with self._clock.paused() if self._clock else nullcontext():
            outcome = await self._persist(
                call, structs.replace(request, patience=self._patience), send or provider.sdk.send
            )
        if isinstance(outcome, Reply):
            turn = outcome.turn
            dollars = cost(provider.model.price, turn.usage)
            self._journal.note(e.ModelReplied(call, turn.text, Blob.of(encode(outcome.whole)), turn.usage, dollars))
            if dollars is None and self._budgeted:
                raise ModelFault(provider.complaint(Failure("it reports no usage, so no cost limit can be kept")))
        elif not outcome.overflow and (provider.rejection or outcome.status not in (400, 403, 404, 422)):
            raise ModelFault(provider.complaint(outcome))
        return outcome

    async def _persist(self, call: int, request: Request, send: Send) -> Reply | Failure:
        """Only the try that succeeds is the agent's working time."""
        provider, replies_before = self.provider, self.provider.replies
        for tries in count(1):
            await provider.gate.wait()
            began = trio.current_time()
            outcome = provider.rejection or await provider.attempt(request, send)
            if isinstance(outcome, Reply):
                if self._clock:
                    self._clock.charge(trio.current_time() - began)
                break
            wait = provider.backoff(outcome, tries, replies_before)
            retried = wait is not None
            self._journal.note(e.ModelFailed(call, outcome.cause, outcome.status, retried, outcome.maybe_billed))
            if wait is None:
                break
            self.failing[call] = outcome
            await trio.sleep(wait)
        self.failing.pop(call, None)
        return outcome


def caller_for(session: "Session") -> Caller:
    assert session.entrant.model
    provider = session.run.providers.of(session.entrant.model)
    return Caller(provider, session.journal, "agent", session.clock, session.limits)
