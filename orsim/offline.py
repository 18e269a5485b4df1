"""The offline selector."""

import re
from collections.abc import Collection

from orsim.embedding import embed
from orsim.ledger import Ledger


def select(ledger: Ledger, question: str, told: Collection[str]) -> tuple[str, ...]:
    selected: list[str] = []
    for part in filter(str.strip, re.split(r"(?<=[?.;])\s+|,? and (?=wh|how)", question)):
        scores = {
            fact.id: max(float(embed(part) @ embed(view)) for view in (fact.description, fact.text, fact.id))
            for fact in ledger.facts
        }
        floor = max(0.3, max(scores.values(), default=0) - 0.08)
        selected += sorted((name for name in scores if scores[name] >= floor), key=lambda name: -scores[name])
    return tuple(dict.fromkeys(selected))
