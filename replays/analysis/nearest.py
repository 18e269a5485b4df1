"""The questions that came near a fact without drawing it."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from orsim.exchange import Exchange
from orsim.ledger import Fact, Ledger
from replays.analysis.results import Nearby

MOST = 3
NEAR = 0.4  # The share of a question's word stems that must be the fact's too.
_SMALL_WORDS = re.compile(
    r"\b(a|about|an|and|any|anything|are|as|at|be|by|can|do|does|for|from|has|have|how|i|if|in|is|it|its|many|may|much"
    r"|must|no|not|of|on|or|our|s|some|such|t|than|that|the|there|they|this|to|us|we|what|when|which|who|why|with|you)\b"
)


def nearest(fact: Fact, ledger: Ledger, asked: Mapping[int, Exchange]) -> tuple[Nearby, ...]:
    """By shared word stems, and not by the selector's own measure, whose misses these are meant to show."""
    # A word that many of the task's facts have, such as "lorry", points to none of them.
    counts = Counter(stem for one in ledger.facts for stem in _topic(one))
    common = {stem for stem, count in counts.items() if count > max(2, len(ledger.facts) / 4)}
    questions = {seq: _stems(one.question) - common for seq, one in asked.items()}
    shares = {seq: len(stems & _topic(fact)) / len(stems) for seq, stems in questions.items() if stems}
    near = sorted((seq for seq in shares if shares[seq] >= NEAR), key=lambda seq: -shares[seq])
    return tuple(Nearby(seq, asked[seq].question) for seq in near[:MOST])


def _topic(fact: Fact) -> frozenset[str]:
    return _stems(f"{fact.id} {fact.description} {fact.text}")


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    # Chinese and Japanese have no spaces, so there each character stands for a word.
    words = re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", _SMALL_WORDS.sub("", text.lower()))
    return frozenset(_stemmer().stemWords(words))


@cache
def _stemmer() -> Any:
    import Stemmer  # type: ignore[import-not-found]

    return Stemmer.Stemmer("english")
