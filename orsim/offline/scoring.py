"""How well each fact of a ledger answers one simple question."""

import textwrap
from functools import cache, lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from orsim.ledger import Fact
from orsim.offline.embedding import embed, embed_for_good
from orsim.offline.mpnet import Array
from orsim.offline.vocabulary import GLOSSARY, SHOP_TALK, SMALL_TALK, THEMES, wording
from orsim.words import content_words, stems

PASSAGE = 400  # Characters. A long fact is matched piece by piece, since one vector blurs it.
DESCRIPTION_WEIGHT = 0.4
WORD_WEIGHT = 0.15
THEME_WEIGHT = 0.45


class Profile(NamedTuple):
    """What is worked out once for each fact."""

    description: Array
    passages: Array
    stems: set[str]
    themes: list[float]


@lru_cache(maxsize=8192)
def profile(fact: Fact) -> Profile:
    heading = fact.description or " ".join(content_words(fact.id.rpartition(".")[2]))
    texts = [f"{heading}. {piece}" if heading else piece for piece in textwrap.wrap(fact.text, PASSAGE)] or [heading]
    passages = np.array([embed_for_good(text) for text in texts])
    description = embed_for_good(fact.description)[None] if fact.description else passages
    themes = [fmean(sign(fact) for sign in theme.signs) for theme in THEMES]
    return Profile(description, passages, stems(wording(fact)), themes)


def scores(facts: tuple[Fact, ...], question: str) -> list[float]:
    """Likeness of meaning, plus shared words, plus a bonus for the usual answer to a stock question."""
    profiles = [profile(fact) for fact in facts]
    glossed = _glossed(question)
    meaning = embed(glossed)
    words = _word_weights(profiles, glossed)
    themes = [number for number, theme in enumerate(THEMES) if theme.asked.search(question)]
    return [
        round(
            DESCRIPTION_WEIGHT * float((fact.description @ meaning).max())
            + (1 - DESCRIPTION_WEIGHT) * float((fact.passages @ meaning).max())
            + WORD_WEIGHT * sum(weight for word, weight in words.items() if word in fact.stems)
            + THEME_WEIGHT * max((fact.themes[number] for number in themes), default=0),
            4,
        )
        for fact in profiles
    ]


def earnestness(question: str) -> float:
    """Above zero where it sounds more like a question about a plan than like small talk."""
    return round(float(_towards_shop_talk() @ embed(_glossed(question))), 4)


@cache
def _towards_shop_talk() -> Array:
    shop, small = (np.mean([embed_for_good(text) for text in texts], axis=0) for texts in (SHOP_TALK, SMALL_TALK))
    direction: Array = shop - small
    return direction


def _glossed(question: str) -> str:
    return " ".join([question, *(plain for term, plain in GLOSSARY.items() if term.search(question))])


def _word_weights(profiles: list[Profile], question: str) -> dict[str, float]:
    """A word counts for more the fewer facts have it, and the shorter the question is."""
    asked = sorted(stems(question))
    holders = {word: sum(word in fact.stems for fact in profiles) for word in asked}
    return {word: 1 / (count * len(asked) ** 0.5) for word, count in holders.items() if count}
