"""A ledger made ready for matching, and the evidence that it gives for each fact as the answer to a question."""

import re
import textwrap
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orsim.fishing import subject
from orsim.ledger import Fact
from orsim.offline.embedding import embed_cached
from orsim.offline.encoder import Array, unit
from orsim.offline.models import Model
from orsim.offline.themes import THEMES
from orsim.offline.word_index import WordIndex
from orsim.words import content_words, is_chinese

Mask = NDArray[np.bool_]

PASSAGE = 300  # Characters, or a third as many in Chinese. A longer fact is matched piece by piece.
RIDGE = 0.3
SHARPNESS = 3  # How fast the kernel falls as two texts grow unlike.
NEAREST = 3


class Query(NamedTuple):
    text: str
    whole: str  # With the words around it.
    vector: Array
    tokens: Array
    terms: dict[str, float]  # With how much each counts.


class Evidence(NamedTuple):
    facts: Array  # A row for each fact.
    question: Array  # Of the question as a whole.


class Regression:
    """Kernel ridge regression of each row's owner on the rows, so that none gets credit for what many share."""

    def __init__(self, kernel: Callable[[], Array], owns: Mask) -> None:
        self._kernel = kernel  # Made again when it is needed, since it is large.
        self._weights: Array = np.linalg.solve(self._ridged(), owns.T.astype(np.float32)).astype(np.float32)

    def shares(self, likeness: Array, gone: Mask) -> Array:
        """Each owner's share of a question, as if the rows that are `gone` had never been there."""
        shares: Array = likeness @ self._weights
        if gone.any():
            inverse = self._inverse[gone]
            shares -= inverse @ likeness @ np.linalg.solve(inverse[:, gone], self._weights[gone]).astype(np.float32)
        return shares

    @cached_property
    def _inverse(self) -> Array:
        inverse: Array = np.linalg.inv(self._ridged()).astype(np.float32)
        return inverse

    def _ridged(self) -> Array:
        kernel = self._kernel()
        return kernel + RIDGE * np.eye(len(kernel), dtype=np.float32)


class Index:
    """It has a row for each passage and example question. The unanswered examples have an owner after the facts."""

    def __init__(self, facts: tuple[Fact, ...], unanswered: tuple[str, ...], model: Model) -> None:
        self.facts, self.model = facts, model
        self.has_examples = 2 * sum(bool(fact.questions) for fact in facts) > len(facts)
        texts = [passages(fact) for fact in facts]
        embedded = [embed_cached(model, some, with_tokens=True) for some in texts]
        tokens = [rows[len(some) :] for some, rows in zip(texts, embedded, strict=True)]
        self._tokens, self._first_tokens = np.vstack(tokens), np.cumsum([0, *map(len, tokens[:-1])])
        examples = [*((fact.description or some[0], *fact.questions) for fact, some in zip(facts, texts, strict=True))]
        examples.append(unanswered)
        self._vectors = np.vstack(
            [
                *(rows[: len(some)] for some, rows in zip(texts, embedded, strict=True)),
                *(embed_cached(model, some) for some in examples if some),
            ]
        )
        rows = [(owner, text) for kind in (texts, examples) for owner, some in enumerate(kind) for text in some]
        owners, self._texts = (np.array(column, dtype=object) for column in zip(*rows, strict=True))
        self._owns = np.arange(len(facts) + 1)[:, None] == owners
        self._is_passage = np.arange(len(rows)) < sum(map(len, texts))
        self._words = WordIndex(list(self._texts))
        self._by_meaning = Regression(lambda: _kernel(self._vectors @ self._vectors.T), self._owns)
        self._by_wording = Regression(self._words.kernel, self._owns)
        self._signs = np.array([[theme.sign(fact) for theme in THEMES] for fact in facts])
        self._standing = np.array(
            [
                (fact.in_brief, fact.owner != "client", bool(fact.follows), fact.required, np.log(len(some)))
                for fact, some in zip(facts, tokens, strict=True)
            ]
        )

    def evidence(self, query: Query, without: str | None = None) -> Evidence:
        """As if the ledger lacked the example question `without`."""
        gone = (self._texts == without) & ~self._is_passage
        owns, meaning, wording = self._owns & ~gone, self._vectors @ query.vector, self._words.likeness(query.terms)
        nearest = _nearest(meaning, owns & ~self._is_passage)
        matched, unknown = self._words.matches(query.terms, owns[:-1])
        # These count for the unanswered examples too.
        shared = np.column_stack(
            [
                self._by_meaning.shares(_kernel(meaning), gone),
                self._by_wording.shares(wording, gone),
                nearest[:, 0],
                nearest.mean(axis=1),
                _nearest(wording, owns)[:, 0],
            ]
        )
        named = self._signs * [bool(theme.asked.search(query.text)) for theme in THEMES]
        own = [
            _nearest(meaning, owns[:-1] & self._is_passage)[:, 0],
            np.maximum.reduceat(query.tokens @ self._tokens.T, self._first_tokens, axis=1).mean(axis=0),
            unit(owns[:-1].astype(np.float32) @ self._vectors) @ query.vector,
            named.max(axis=1),
        ]
        particular = subject(query.whole)
        known = sum(term in self._words for term in particular)
        whole = [*shared[-1], owns[-1].any(), unknown, np.log1p(len(particular)), np.log1p(known), known > 0, 1]
        return Evidence(np.column_stack([shared[:-1], *own, matched, self._standing]), np.array(whole))


index_of = lru_cache(maxsize=128)(Index)


def passages(fact: Fact) -> tuple[str, ...]:
    heading = fact.description or " ".join(content_words(fact.id.rpartition(".")[2]))
    limit = PASSAGE // 3 if is_chinese(fact.text) else PASSAGE
    sentences = re.split(r"(?<=[.!?])\s+|(?<=。)|\n", fact.text) if len(fact.text) > limit else [fact.text]
    pieces = dict.fromkeys(piece for sentence in sentences for piece in textwrap.wrap(sentence, limit))
    return tuple(f"{heading}. {piece}" if heading else piece for piece in pieces) or (heading,)


def _kernel(likeness: Array) -> Array:
    return np.exp(SHARPNESS * (likeness - 1))


def _nearest(likeness: Array, owns: Mask) -> Array:
    """For each owner, the likeness of its nearest rows. The last is repeated if it has too few, and 0 if none."""
    ranked = -np.sort(np.where(owns, -np.maximum(likeness, 0), 0), axis=1)
    places = np.minimum(np.arange(NEAREST), owns.sum(axis=1, keepdims=True) - 1)
    return np.take_along_axis(ranked, places, axis=1)
