"""Tests the offline selector on a ledger's example questions, each of which it has to place without having seen it."""

from random import Random
from typing import NamedTuple

from orsim.exchange import Selection
from orsim.fishing import is_fishing
from orsim.ledger import Ledger
from orsim.offline.embedding import embed, one_thread
from orsim.offline.index import index_of
from orsim.offline.models import model_for
from orsim.offline.selector import choose, texts_of
from orsim.parts import parts

MOST_TRIED = 200
TOO_GENERAL = Selection((), too_general=True)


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
    """Of a ledger with very many examples, the same sample each time."""
    wanted = examples(ledger)
    model = model_for(ledger.wording, *wanted)
    tried = Random(0).sample([*wanted], MOST_TRIED) if len(wanted) > MOST_TRIED else [*wanted]
    asked = {question: [] if is_fishing(question, brief) else parts(question, brief) for question in tried}
    with one_thread():
        index = index_of(ledger.facts, ledger.unanswered, model)
        embeddings = embed(model, [text for some in asked.values() for text in texts_of(some)])
        return [
            Trial(text, wanted[text], choose(index, some, embeddings, without=text) if some else TOO_GENERAL)
            for text, some in asked.items()
        ]
