"""A run's budget buys finished sessions: one starts only if the money left should see it, and those under way, out."""

import math
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from replays.state.run import RunState, SessionState

# Until one of an entrant's sessions has finished, each is taken to be a long one of this many millions of tokens.
ASSUMED_INPUT, ASSUMED_OUTPUT = 10, 0.5
LAST_CHANCE = 0.9  # With nothing else under way, a session starts on this share of the least that one has cost.


def money_left(state: RunState) -> float:
    budget = state.settings.limits.max_run_cost
    spent = sum(dollars for role, dollars in state.dollars.items() if role != "annotator")
    return math.inf if budget is None else budget - spent


class RunBudget:
    def __init__(self, state: RunState) -> None:
        self._state = state
        self._costs: dict[str, list[float]] = defaultdict(list)  # Of each entrant's finished sessions.
        self._under_way: dict[str, float] = {}  # What each session had spent before it was admitted.
        self._queue, self._one_ended = trio.Lock(), trio.Event()
        for session in state.sessions.values():
            self._learn(session)

    @asynccontextmanager
    async def admit(self, session: SessionState, resumable: bool) -> AsyncIterator[bool]:
        """Waits until it is known whether the session can be paid for, and holds its share while it runs."""
        if self._state.settings.limits.max_run_cost is None or session.submitted:
            yield True
        elif not await self._take_share(session, resumable):
            yield False
        else:
            try:
                yield True
            finally:
                del self._under_way[session.id]
                self._learn(session)
                self._one_ended.set()

    async def _take_share(self, session: SessionState, resumable: bool) -> bool:
        async with self._queue:
            while self._under_way and money_left(self._state) - self._promised() < self._estimate(session):
                self._one_ended = trio.Event()
                await self._one_ended.wait()
            # A resumable agent goes on where it stopped, so nothing that it spends is lost.
            least = 0 if resumable else LAST_CHANCE * min(self._costs[session.entrant], default=0)
            if admitted := money_left(self._state) > least:
                self._under_way[session.id] = _cost(session)
            return admitted

    def _promised(self) -> float:
        running = ((self._state.sessions[name], before) for name, before in self._under_way.items())
        return sum(max(0, self._estimate(session) - (_cost(session) - before)) for session, before in running)

    def _estimate(self, session: SessionState) -> float:
        """On the high side, since running out cuts short every session that is under way."""
        settings = self._state.settings
        model = self._state.entrant(session.entrant).model or settings.client_model
        if costs := self._costs[session.entrant]:
            return min(max(costs) * (1 + 1 / len(costs)), max(*costs, settings.limits.max_cost or math.inf))
        price = model and model.price
        assumed = ASSUMED_INPUT * price.input + ASSUMED_OUTPUT * price.output if price else 0
        return min(assumed, settings.limits.max_cost or math.inf)

    def _learn(self, session: SessionState) -> None:
        """Attempts that were begun again are left out, as is a session that ended before its first call."""
        others = sum(spend.dollars for role, spend in session.spend.items() if role in ("client", "reviewer"))
        if session.submitted and (cost := session.budgeted.dollars + others):
            self._costs[session.entrant].append(cost)


def _cost(session: SessionState) -> float:
    return sum(spend.dollars for spend in session.spend.values())
