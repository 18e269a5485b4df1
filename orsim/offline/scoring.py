"""Four logits that turn evidence into chances. benchmarks/selector/fit.py fits their weights."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from orsim.fishing import CATCH_ALL, subject, textbook_words
from orsim.ledger import Fact
from orsim.offline.encoder import Array
from orsim.offline.index import Evidence, Index, Query
from orsim.offline.models import Model
from orsim.offline.themes import OBJECTIVE

WEIGHTS = Path(__file__).with_name("weights.json")
INTENTS = "particular", "fishing", "objective"


class Match(NamedTuple):
    fact: Fact
    chance: float  # That it is the one asked for, if any is.


class Ranking(NamedTuple):
    answerable: float  # The chance that the ledger has an answer.
    matches: list[Match]  # The likeliest first.


@cache
def weights() -> dict[str, list[float]]:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, list[float]])


def setting(index: Index) -> str:
    """Which weights serve: the evidence counts differently with each model, and where facts have example questions."""
    return f"{index.model.name} {'with' if index.has_examples else 'without'} examples"


def rank(index: Index, query: Query, without: str | None = None) -> Ranking:
    evidence = index.evidence(query, without)
    chances = softmax(evidence.facts @ weights()[f"which fact, {setting(index)}"])
    odds = answer_evidence(evidence, chances) @ weights()[f"answerable, {setting(index)}"]
    matches = sorted(map(Match, index.facts, chances.tolist()), key=lambda match: -match.chance)
    return Ranking(float(softmax(np.array([0, odds]))[1]), matches)


def answer_evidence(evidence: Evidence, chances: Array) -> Array:
    """The likeliest facts' evidence, and how far they stand out."""
    return np.concatenate([chances @ evidence.facts, [chances.max()], evidence.question])


def intent(model: Model, text: str, vector: Array) -> dict[str, float]:
    """The chance of each of INTENTS, whatever the ledger."""
    odds = [intent_evidence(text, vector) @ weights()[f"{name}, {model.name}"] for name in INTENTS[1:]]
    return dict(zip(INTENTS, softmax(np.array([0, *odds])).tolist(), strict=True))


def intent_evidence(text: str, vector: Array) -> Array:
    named = len(subject(text))
    signs = [not named, np.log1p(named), np.log1p(textbook_words(text)), bool(CATCH_ALL.search(text))]
    return np.concatenate([signs, [bool(OBJECTIVE.asked.search(text)), 1], vector])


def softmax(scores: Array) -> Array:
    """Rounded, so that a processor's last digits seldom matter."""
    odds = np.exp(scores - scores.max())
    chances: Array = (odds / odds.sum()).round(4)
    return chances
