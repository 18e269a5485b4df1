"""How well each fact of a ledger answers one simple question."""

import textwrap
from functools import cache, lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from orsim.ledger import Fact
from orsim.offline.embedding import embed, embed_for_good
from orsim.offline.encoders import Array
from orsim.offline.vocabulary import GLOSSARY, SHOP_TALK, SMALL_TALK, THEMES, wording
from orsim.words import content_words, stems

PASSAGE = 400  # Characters. A long fact is matched piece by piece, since one vector blurs it.
DESCRIPTION_WEIGHT = 0.4
RIDGE = 0.2

# Two logits, fitted by benchmarks/selector/fit.py. `evidence` says what each weight is for.
WHICH_FACT = (14.7, 11.4, -11.2, 5.4, 14.8, -1.4, -1.1)
ON_TOPIC = (18.8, 2.4, 45.2, 18.3, -4.2, -16.6)


class Match(NamedTuple):
    fact: Fact
    chance: float  # That it is the one asked for, if any is.


class Ranking(NamedTuple):
    on_topic: float  # The chance that any fact is asked for.
    matches: list[Match]  # The likeliest first.


class Evidence(NamedTuple):
    which_fact: Array  # A row for each fact.
    on_topic: Array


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


def rank(facts: tuple[Fact, ...], question: str) -> Ranking:
    """Chances are rounded, so that a processor's last digits seldom matter."""
    found = evidence(facts, question)
    odds = np.exp(found.which_fact @ WHICH_FACT)
    matches = map(Match, facts, (odds / odds.sum()).round(4).tolist())
    on_topic = 1 / (1 + np.exp(-found.on_topic @ ON_TOPIC))
    return Ranking(round(float(on_topic), 4), sorted(matches, key=lambda match: -match.chance))


def evidence(facts: tuple[Fact, ...], question: str) -> Evidence:
    profiles = [profile(fact) for fact in facts]
    meaning = embed(_glossed(question))
    passages = np.array([fact.passages[(fact.passages @ meaning).argmax()] for fact in profiles])
    descriptions = np.array([(fact.description @ meaning).max() for fact in profiles])
    closeness = DESCRIPTION_WEIGHT * descriptions + (1 - DESCRIPTION_WEIGHT) * (passages @ meaning)
    shop_talk, small_talk = _vectors(SHOP_TALK) @ meaning, _vectors(SMALL_TALK) @ meaning
    signs = np.array([fact.themes for fact in profiles])
    themes_named = (signs * [bool(theme.asked.search(question)) for theme in THEMES]).max(axis=1)
    themes_meant = np.array([(_vectors(theme.examples) @ meaning).max() for theme in THEMES])
    which_fact = [
        closeness,
        _own_shares(passages, meaning),
        passages @ _vectors(SHOP_TALK).mean(axis=0),  # Some facts are close to whatever a planner asks.
        themes_named,
        signs @ (themes_meant - shop_talk.mean()),
        [fact.in_brief for fact in facts],
        [fact.owner != "client" for fact in facts],
    ]
    on_topic = [
        closeness.max(),
        themes_named.max(),
        shop_talk.mean() - small_talk.mean(),
        max(*shop_talk, *themes_meant),
        small_talk.max(),
        1,
    ]
    return Evidence(np.column_stack(which_fact), np.array(on_topic))


def _own_shares(passages: Array, meaning: Array) -> Array:
    """Ridge regression of the question on all the facts, so that none gets credit for the subject that they share."""
    shares: Array = np.linalg.solve(passages @ passages.T + RIDGE * np.eye(len(passages)), passages @ meaning)
    return shares


@cache
def _vectors(texts: tuple[str, ...]) -> Array:
    return np.array([embed_for_good(text) for text in texts])


def _glossed(question: str) -> str:
    return " ".join([question, *(plain for term, plain in GLOSSARY.items() if term.search(question))])
