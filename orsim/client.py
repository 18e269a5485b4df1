"""The client as the agent meets it: a question goes in, an exchange comes out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

import trio
from msgspec import Struct

from orsim import grounding, renderer, selector
from orsim.controller import Policy, decide
from orsim.exchange import Exchange, Selection
from orsim.fishing import asks_for_the_rest, is_fishing
from orsim.ledger import Amendment, Fact, Ledger
from orsim.model import ClientFault, Complete
from orsim.offline.models import fetch, model_for
from orsim.parts import letters
from orsim.refusals import refusals
from orsim.words import is_english_or_chinese, terms

__all__ = ["OFFLINE_SELECTOR", "Client", "ClientFault", "Complete", "notice", "prepare_offline"]

OFFLINE_SELECTOR = "minilm-8"
"""The offline selector's version. It changes whenever the same question could select other facts."""

_OFFLINE_THREAD = trio.lowlevel.RunVar[trio.CapacityLimiter]("offline selector")
T = TypeVar("T")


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
        selection = await self._select(question, history, told)
        decision = decide(self.policy, self.ledger, told, len(history), selection.facts)
        facts = self.ledger.named(decision.disclosed)
        words, rejected, found = grounding.verbatim(facts), None, []
        if self.model and facts:
            draft = await renderer.draft(self.model, self.ledger.persona, facts, question, history)
            found = grounding.flaws(draft, facts) if draft else ["says nothing"]
            words, rejected = (words, draft) if found else (draft, None)
        return Exchange(
            question,
            selection.facts,
            decision.disclosed,
            decision.withheld,
            "\n".join(filter(None, [words, *refusals(self.ledger, decision, selection.too_general)])),
            rejected,
            tuple(found),
            selection.too_general,
            grounding.VERSION,
        )

    async def _select(self, question: str, history: Sequence[Exchange], told: Collection[str]) -> Selection:
        if not self.model and (named := _by_own_words(self.ledger.facts).get(letters(question))):
            return Selection(named)
        if (rest := _held_back(question, history, told)) and asks_for_the_rest(question):
            return Selection(rest)
        if is_fishing(question, self.brief):
            return Selection((), too_general=True)
        if self.model:
            return await selector.select(self.model, self.policy, self.ledger, question, history)

        def offline() -> Selection:
            from orsim.offline.selector import select

            return select(self.ledger, question, self.brief, history[-1] if history else None)

        return await in_offline_thread(offline)


async def prepare_offline(ledgers: Mapping[str, Ledger]) -> None:
    """Find out now, before anything is paid for, whether the offline selector can serve these tasks."""
    for task, ledger in ledgers.items():
        if not is_english_or_chinese(ledger.wording):
            raise ClientFault(f"{task}: the offline client reads only English and Chinese. Use --client-model")
    await in_offline_thread(lambda: [fetch(model_for(ledger.wording)) for ledger in ledgers.values()])


async def in_offline_thread(work: Callable[[], T]) -> T:
    """One thread serves all sessions, so that no ledger is embedded twice and the shared thread pool stays free."""
    _OFFLINE_THREAD.set(limiter := _OFFLINE_THREAD.get(trio.CapacityLimiter(1)))
    return await trio.to_thread.run_sync(work, limiter=limiter, abandon_on_cancel=True)


@lru_cache(maxsize=256)
def _by_own_words(facts: tuple[Fact, ...]) -> dict[str, tuple[str, ...]]:
    """The facts that have each example question or description. To ask in those words needs no model."""
    named: dict[str, tuple[str, ...]] = {}
    for fact in facts:
        for words in {*map(letters, (*fact.questions, fact.description))} - {""}:
            named[words] = (*named.get(words, ()), fact.id)
    return named


def _held_back(question: str, history: Sequence[Exchange], told: Collection[str]) -> tuple[str, ...]:
    """What the cap still keeps from the earlier question that is most like this one or, in a tie, from the latest."""
    owed = {
        past.question: facts
        for past in reversed(history)
        if (facts := tuple(held.fact for held in past.withheld if held.reason == "cap" and held.fact not in told))
    }
    return owed[max(owed, key=lambda past: len(terms(past) & terms(question)))] if owed else ()
