"""The client as the agent meets it: a question goes in, an exchange comes out."""

from collections.abc import Collection, Sequence

import trio
from msgspec import Struct

from orsim.controller import Policy, decide
from orsim.exchange import Exchange
from orsim.ledger import Amendment, Ledger
from orsim.model import ClientFault, Complete
from orsim.refusals import refusals

__all__ = ["OFFLINE_SELECTOR", "Client", "ClientFault", "Complete", "notice"]

OFFLINE_SELECTOR = "minilm-hybrid-1"
"""The offline selector's version. It changes whenever the same question could select other facts."""

_ONE_AT_A_TIME = trio.lowlevel.RunVar[trio.CapacityLimiter]("offline selector")


def notice(amendment: Amendment) -> str:
    return f"Notice from the client: a requirement has changed. {amendment.text}"


class Client(Struct, frozen=True):
    ledger: Ledger
    brief: str
    policy: Policy
    model: Complete | None = None

    async def answer(self, question: str, history: Sequence[Exchange], given: Collection[str] = ()) -> Exchange:
        """Answer after `history`. `given` are the facts that the agent was handed without asking."""
        told = {*given, *(fact for exchange in history for fact in exchange.disclosed)}
        selected = await self._select_offline(question, told)
        decision = decide(self.policy, self.ledger, told, len(history), selected)
        texts = {fact.id: fact.text for fact in self.ledger.facts}
        reply = "\n".join([*(texts[fact] for fact in decision.disclosed), *refusals(self.ledger, decision)])
        return Exchange(question, selected, decision.disclosed, decision.withheld, reply)

    async def _select_offline(self, question: str, told: Collection[str]) -> tuple[str, ...]:
        def select() -> tuple[str, ...]:
            from orsim import offline

            return offline.select(self.ledger, question, told)

        _ONE_AT_A_TIME.set(limiter := _ONE_AT_A_TIME.get(trio.CapacityLimiter(1)))
        return await trio.to_thread.run_sync(select, limiter=limiter)
