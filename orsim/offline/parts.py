"""Splits a compound question into the things that it asks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from orsim.words import content_words

MAX_PARTS = 40

_OPENER = r"(?:what|which|how|when|where|who|whether|is|are|do|does|can|may|must|should|will)\b"
_CLAUSE_BREAK = re.compile(
    r"(?<=[?!;.])(?<!e\.g\.)(?<!i\.e\.)\s+|\n"  # The end of a sentence or line,
    r"|(?:^|\s)\(?(?:\d{1,2}|[a-h])\)\s"  # a number or letter in a list,
    rf"|(?:,| and| also)\s+(?={_OPENER})",  # or a second question in one sentence.
    re.IGNORECASE,
)
_ITEM_BREAK = re.compile(r"[,:]\s+(?:and |or )?|\s(?:and|or)\s", re.IGNORECASE)


class Part(NamedTuple):
    text: str
    aside: bool  # A remark beside a question, or one member of a list. It seldom draws more than one fact.


def parts(question: str) -> list[Part]:
    """Where there are too many, asides are the ones to go."""
    return sorted(dict.fromkeys(_split(question)), key=lambda part: part.aside)[:MAX_PARTS]


def _split(question: str) -> Iterator[Part]:
    for clause in filter(None, map(str.strip, _CLAUSE_BREAK.split(question))):
        if re.search(r"[^\W\d]{2}", clause):
            yield Part(clause, aside="?" in question and clause.endswith((".", "!", ":")))
        if len(members := _ITEM_BREAK.split(clause)) > 1:
            yield from (Part(member, aside=True) for member in members if content_words(member))
