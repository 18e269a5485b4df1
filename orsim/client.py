"""The client as the agent meets it: a question goes in, an exchange comes out."""

import re
from collections.abc import Awaitable, Callable, Collection, Sequence

from msgspec import Struct

from orsim.controller import Policy, decide
from orsim.exchange import Exchange
from orsim.ledger import Amendment, Ledger

Complete = Callable[[str, str], Awaitable[str]]
"""One model call: a system prompt and a user message in, the reply's text out."""


class ClientFault(Exception):
    """The simulator could not answer. That is never the agent's doing."""


def notice(amendment: Amendment) -> str:
    return f"Notice from the client: a requirement has changed. {amendment.text}"


class Client(Struct, frozen=True):
    ledger: Ledger
    brief: str
    policy: Policy
    model: Complete | None = None

    async def answer(self, question: str, history: Sequence[Exchange], given: Collection[str] = ()) -> Exchange:
        """Answer after `history`. `given` are the facts that the agent was handed without asking."""
        words = set(re.findall(r"\w{4,}", question.lower()))
        selected = tuple(f.id for f in self.ledger.facts if words & set(re.findall(r"\w+", f.description.lower())))
        told = {*given, *(fact for exchange in history for fact in exchange.disclosed)}
        decision = decide(self.policy, self.ledger, told, len(history), selected)
        texts = {fact.id: fact.text for fact in self.ledger.facts}
        reply = "\n".join(texts[fact] for fact in decision.disclosed) or "Could you ask that more specifically?"
        return Exchange(question, selected, decision.disclosed, decision.withheld, reply)
