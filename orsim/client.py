"""The client as the agent meets it: a question goes in, an exchange comes out."""

from collections.abc import Collection, Sequence

import trio
from msgspec import Struct

from orsim import renderer, selector
from orsim.controller import Policy, decide
from orsim.exchange import Exchange
from orsim.grounding import flaws, verbatim
from orsim.ledger import Amendment, Ledger
from orsim.model import ClientFault, Complete
from orsim.refusals import refusals

__all__ = ["OFFLINE_SELECTOR", "Client", "ClientFault", "Complete", "notice"]

OFFLINE_SELECTOR = "mpnet-mxbai-4"
"""The offline selector's version. It changes whenever the same question could select other facts."""

_OFFLINE_THREAD = trio.lowlevel.RunVar[trio.CapacityLimiter]("offline selector")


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
        selected = await self._select(question, history, told)
        decision = decide(self.policy, self.ledger, told, len(history), selected)
        facts = self.ledger.named(decision.disclosed)
        words, rejected, found = verbatim(facts), None, []
        if self.model and facts:
            draft = await renderer.draft(self.model, self.ledger.persona, facts, question, history)
            found = flaws(draft, facts, self.ledger, self.brief, question) if draft else ["says nothing"]
            words, rejected = (words, draft) if found else (draft, None)
        reply = "\n".join(filter(None, [words, *refusals(self.ledger, decision)]))
        return Exchange(question, selected, decision.disclosed, decision.withheld, reply, rejected, tuple(found))

    async def _select(self, question: str, history: Sequence[Exchange], told: Collection[str]) -> tuple[str, ...]:
        if self.model:
            return await selector.select(self.model, self.policy, self.ledger, question, history, told)

        def offline() -> tuple[str, ...]:
            from orsim.offline.selector import select

            return select(self.ledger, question, told, history[-1].selected if history else ())

        # One thread serves all sessions, so that nothing is embedded twice and the shared thread pool stays free.
        _OFFLINE_THREAD.set(limiter := _OFFLINE_THREAD.get(trio.CapacityLimiter(1)))
        return await trio.to_thread.run_sync(offline, limiter=limiter, abandon_on_cancel=True)
