"""Checks a recorded reply again, as it was checked when it was made."""

from orsim import grounding, grounding_v1
from orsim.controller import Decision
from orsim.exchange import Exchange
from orsim.ledger import Ledger
from orsim.refusals import refusals


def reply_flaws(exchange: Exchange, decision: Decision, ledger: Ledger, brief: str) -> list[str]:
    lines = "\n".join(refusals(ledger, decision, exchange.too_general, exchange.check))
    reply, facts = exchange.reply, ledger.named(decision.disclosed)
    words = "" if reply == lines else reply.removesuffix(f"\n{lines}") if lines else reply
    if exchange.check == 1:
        return grounding_v1.flaws(words, facts, ledger, brief, exchange.question)
    return grounding.flaws(words, facts)
