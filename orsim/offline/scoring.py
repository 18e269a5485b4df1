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
RIDGE = 0.3

# The weights of: meaning, shared words, a stock question's usual answer, own share of the meaning, being a rule.
CLOSENESS = (1, 0.15, 0.45, 0, 0)
LOG_ODDS = (10.7, 1.9, 7.2, 9.3, 0.4)  # A multinomial logit, fitted to the tuning questions that ask for one fact.


class Match(NamedTuple):
    fact: Fact
    score: float  # How close the fact is to the question, whatever the other facts mean.
    chance: float  # That it is the one asked for, if any is.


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


def matches(facts: tuple[Fact, ...], question: str) -> list[Match]:
    """The closest first. Figures are rounded, so that a processor's last digits seldom matter."""
    evidence = _evidence(facts, question)
    odds = np.exp(evidence @ LOG_ODDS)
    scores, chances = (evidence @ CLOSENESS).round(4), (odds / odds.sum()).round(4)
    return sorted(map(Match, facts, scores.tolist(), chances.tolist()), key=lambda match: -match.score)


def _evidence(facts: tuple[Fact, ...], question: str) -> Array:
    """A row for each fact, and a column for each weight."""
    profiles = [profile(fact) for fact in facts]
    glossed = _glossed(question)
    meaning = embed(glossed)
    words = _word_weights(profiles, glossed)
    themes = [number for number, theme in enumerate(THEMES) if theme.asked.search(question)]
    passages = np.array([fact.passages[(fact.passages @ meaning).argmax()] for fact in profiles])
    descriptions = np.array([(fact.description @ meaning).max() for fact in profiles])
    columns = [
        DESCRIPTION_WEIGHT * descriptions + (1 - DESCRIPTION_WEIGHT) * (passages @ meaning),
        [sum(weight for word, weight in words.items() if word in fact.stems) for fact in profiles],
        [max((fact.themes[number] for number in themes), default=0) for fact in profiles],
        _own_shares(passages, meaning),
        [bool(fact.rules) for fact in facts],
    ]
    return np.column_stack(columns)


def _own_shares(passages: Array, meaning: Array) -> Array:
    """Ridge regression of the question on all the facts, so that none gets credit for the subject that they share."""
    shares: Array = np.linalg.solve(passages @ passages.T + RIDGE * np.eye(len(passages)), passages @ meaning)
    return shares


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
