"""Tests the offline selector on a ledger's example questions, each of which it has to place without having seen it."""

from typing import NamedTuple

from orsim.exchange import Selection
from orsim.fishing import is_fishing
from orsim.ledger import Ledger
from orsim.offline.selector import select


class Trial(NamedTuple):
    question: str
    wanted: set[str]
    selection: Selection


def examples(ledger: Ledger) -> dict[str, set[str]]:
    """Each example question, and the facts that have it."""
    found: dict[str, set[str]] = {}
    for fact in ledger.facts:
        for question in fact.questions:
            found.setdefault(question, set()).add(fact.id)
    return found


def leave_one_out(ledger: Ledger, brief: str) -> list[Trial]:
    return [
        Trial(
            question,
            wanted,
            Selection((), too_general=True)
            if is_fishing(question, brief)
            else select(ledger, question, brief, without=question),
        )
        for question, wanted in examples(ledger).items()
    ]
