"""The grounding check of release 0.1.0, which allowed a paraphrase. It audits the replies that were made under it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from orsim.figures import figures
from orsim.grounding import verbatim
from orsim.ledger import Fact, Ledger
from orsim.words import content_words, stems

LEAST_SHARE = 0.2  # Of a fact's own words. A reply with fewer has left the fact out.
PHRASE = 6  # Words in a row that mark a text as copied.


def flaws(reply: str, facts: Sequence[Fact], ledger: Ledger, brief: str, question: str) -> list[str]:
    """Why `reply` may not stand for these facts."""
    if reply == verbatim(facts):
        return []
    return [*_leaks(reply, facts, ledger, question), *_changes(reply, facts, (brief, ledger.persona, question))]


def _changes(reply: str, facts: Sequence[Fact], public: Sequence[str]) -> list[str]:
    """What `reply` adds to these facts or drops from them. It may take names, but no figures, from `public` texts."""
    source = verbatim(facts)
    return [
        *(f"adds {item}" for item in _only_in(reply, source, public)),
        *(f"drops {item}" for item in _only_in(source, reply, ())),
        *(f"leaves out {fact.id}" for fact in facts if _left_out(fact, facts, reply)),
    ]


def _leaks(reply: str, facts: Sequence[Fact], ledger: Ledger, question: str) -> Iterator[str]:
    """Text and figures in `reply` that belong to other facts than these, or to amendments still to come."""
    source = verbatim(facts)
    marks = _marks(reply) - _marks(source) - figures(source).pronouns - figures(source).words - _phrases(question)
    secrets = [(fact.id, fact.text) for fact in ledger.facts if not fact.in_brief]
    for name, text in secrets + [(amendment.fact, amendment.text) for amendment in ledger.amendments]:
        if found := marks & _marks(text):
            yield f"holds {min(found)!r} from {name}, which was not authorised"


def _only_in(text: str, other: str, public: Sequence[str]) -> list[str]:
    mine, theirs = figures(text), figures(other)
    nouns = {_singular(word) for source in (other, *public) for word in figures(source).words}
    return [
        *sorted(mine.numbers - theirs.numbers - theirs.pronouns),
        *sorted(mine.identifiers - theirs.words),
        *sorted(name for name in mine.names if _singular(name) not in nouns),
    ]


def _singular(word: str) -> str:
    return word.lower().removesuffix("s")


def _left_out(fact: Fact, facts: Sequence[Fact], reply: str) -> bool:
    own = stems(fact.text) - stems(verbatim([other for other in facts if other is not fact]))
    return len(own & stems(reply)) < LEAST_SHARE * len(own)


@lru_cache(maxsize=8192)
def _marks(text: str) -> frozenset[str]:
    return figures(text).numbers | figures(text).identifiers | _phrases(text)


def _phrases(text: str) -> set[str]:
    """Runs of words, and whole sentences too short to hold one, that say enough to be told from chance."""
    sentences = (re.findall(r"\w+", sentence) for sentence in re.split(r"[.!?:]\s|\n", text.lower()))
    runs = (" ".join(words[at : at + PHRASE]) for words in sentences for at in range(max(1, len(words) - PHRASE + 1)))
    return {run for run in runs if len(content_words(run)) >= 2}
