"""A ledger made ready for matching, and the evidence that it gives for each fact as the answer to a question."""

import re
import textwrap
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from orsim.fishing import subject
from orsim.ledger import Fact
from orsim.offline.embedding import embed_cached, encoder
from orsim.offline.encoders import Array, unit
from orsim.offline.models import Model
from orsim.offline.themes import SHOP_TALK, THEMES
from orsim.words import content_words, is_chinese, terms

PASSAGE = 250  # Characters, or a third as many in Chinese. A longer fact is matched sentence by sentence.
RIDGE = 0.3
CLOSE = 0.6  # Likeness beyond this marks the same question in other words.
KINDS = DESCRIPTION, PASSAGES, EXAMPLE = range(3)


class Query(NamedTuple):
    text: str
    vector: Array
    terms: dict[str, float]  # With how much each counts.
    words: dict[str, str]  # A word for each term.


class Evidence(NamedTuple):
    facts: Array  # A row for each fact.
    question: Array  # Of the question as a whole.


class Index:
    """It has a row for each description, passage and example question."""

    def __init__(self, facts: tuple[Fact, ...], model: Model) -> None:
        self.facts, self.model = facts, model
        self.has_examples = 2 * sum(bool(fact.questions) for fact in facts) > len(facts)
        rows = [(number, *row) for number, fact in enumerate(facts) for row in _rows(fact)]
        owners, kinds, self._texts = zip(*rows, strict=True)
        self._owns = np.arange(len(facts))[:, None] == np.array(owners)
        self._kinds = np.array(kinds)
        self._vectors = embed_cached(model, self._texts)
        self._centre = self._vectors.mean(axis=0)
        self._centred = unit(self._vectors - self._centre)
        self._inverse = np.linalg.inv(self._vectors @ self._vectors.T + RIDGE * np.eye(len(rows)))
        self._shop_talk = embed_cached(model, SHOP_TALK)
        self._signs = np.array([[theme.sign(fact) for theme in THEMES] for fact in facts])
        self._standing = np.array([(f.in_brief, f.owner != "client", bool(f.follows), f.required) for f in facts])

        found = [terms(text) for text in self._texts]
        words = {term: word for some in found for term, word in some.items()} or {"": ""}
        self._columns = {term: column for column, term in enumerate(words)}
        self._holds = np.zeros((len(rows), len(words)), np.float32)
        for row, some in enumerate(found):
            self._holds[row, [self._columns[term] for term in some]] = 1
        vectors = np.array([encoder(model).word(word) for word in words.values()])
        self._word_centre = vectors.mean(axis=0)
        self._word_vectors = unit(vectors - self._word_centre)

    def evidence(self, query: Query, without: str | None = None, absent: int | None = None) -> Evidence:
        """As if the ledger lacked the example question `without`, and the fact whose number is `absent`."""
        present = np.arange(len(self.facts)) != absent
        owns = self._owns[present] & ((self._kinds != EXAMPLE) | np.array([text != without for text in self._texts]))
        meaning = self._by_meaning(query.vector, owns)
        wording, unknown = self._by_wording(query, owns)
        named = self._signs[present] * [bool(theme.asked.search(query.text)) for theme in THEMES]
        kinds = self._standing[present]
        whole = [*unknown, (self._shop_talk @ query.vector).max(), *self._anchors(query, owns), 1]
        return Evidence(np.column_stack([*meaning, *wording, named.max(axis=1), kinds]), np.array(whole))

    def _anchors(self, query: Query, owns: Array) -> list[float]:
        """How far the question names things that are particular to a business, and to this one."""
        named = subject(" ".join(query.words.values()))
        columns = [self._columns[term] for term in named if term in self._columns]
        known = (owns.any(axis=0) @ self._holds[:, columns] > 0).sum()
        return [np.log1p(len(named)), np.log1p(known), known > 0]

    def _by_meaning(self, vector: Array, owns: Array) -> list[Array]:
        likeness = self._vectors @ vector
        passage = _best(likeness, owns & (self._kinds == PASSAGES))
        description = _best(likeness, owns & (self._kinds == DESCRIPTION))
        examples = owns & (self._kinds == EXAMPLE)
        example = np.where(examples.any(axis=1), _best(likeness, examples), description)
        # Ridge regression of the question on all rows, so that no fact gets credit for a subject that many share.
        shares, gone = self._inverse @ likeness, ~owns.any(axis=0)
        shares -= self._inverse[:, gone] @ np.linalg.solve(self._inverse[np.ix_(gone, gone)], shares[gone])
        centred, centroids = unit(vector - self._centre), unit(owns @ self._vectors)
        return [
            passage,
            description,
            example,
            np.maximum(np.maximum(example, description) - CLOSE, 0),
            owns @ shares,
            centroids @ vector,
            np.log((owns & (self._kinds == PASSAGES)).sum(axis=1)),  # A long fact's centroid is far from everything.
            unit(owns @ self._centred) @ centred,
            _best(self._centred @ centred, owns),
            centroids @ self._shop_talk.mean(axis=0),  # Some facts are close to whatever a planner asks.
        ]

    def _by_wording(self, query: Query, owns: Array) -> tuple[list[Array], list[float]]:
        """The evidence of shared and kindred words, and how much of the question has neither in any fact."""
        counts = owns @ self._holds
        rarity = np.log((len(counts) + 1) / ((counts > 0).sum(axis=0) + 0.5))
        same = np.zeros((len(query.terms) + 1, len(rarity)))  # The spare row serves a question with no terms.
        near, weights = same.copy(), np.zeros(len(same))
        for row, (term, weight) in enumerate(query.terms.items()):
            near[row] = self._word_vectors @ unit(encoder(self.model).word(query.words[term]) - self._word_centre)
            weights[row] = weight * rarity.max()
            if (column := self._columns.get(term)) is not None:
                same[row, column], near[row, column], weights[row] = 1, 1, weight * rarity[column]
        shares, hits = weights / (weights.sum() + 1), same @ counts.T
        kindred = np.array([near[:, held > 0].max(axis=1, initial=0) for held in counts]).T
        particular = subject(query.text)
        named = weights * [*(term in particular for term in query.terms), False]
        asked = weights @ same / (np.linalg.norm(weights) + 1e-9)
        facts = [
            shares @ (hits > 0),
            shares @ (hits / (hits.sum(axis=1, keepdims=True) + 1)),
            np.log1p(weights @ (hits > 0)),
            shares @ kindred,
            unit(np.log1p(counts) * rarity) @ asked,
            _best(unit(self._holds * rarity) @ asked, owns),
            np.log1p(named @ (1 - kindred)),  # What the question names, and the fact does not.
            (named[:, None] * (1 - kindred)).max(axis=0),
        ]
        return facts, [shares @ ~hits.any(axis=1), shares @ (1 - kindred.max(axis=1))]


index_of = lru_cache(maxsize=128)(Index)


def _best(scores: Array, owns: Array) -> Array:
    best: Array = np.where(owns, scores, -1).max(axis=1)
    return best


def _rows(fact: Fact) -> list[tuple[int, str]]:
    heading = fact.description or " ".join(content_words(fact.id.rpartition(".")[2]))
    limit = PASSAGE // 3 if is_chinese(fact.text) else PASSAGE
    sentences = re.split(r"(?<=[.!?])\s+|(?<=。)|\n", fact.text) if len(fact.text) > limit else [fact.text]
    pieces = dict.fromkeys(piece for sentence in sentences for piece in textwrap.wrap(sentence, limit))
    passages = [f"{heading}. {piece}" if heading else piece for piece in pieces] or [heading]
    return [
        (DESCRIPTION, fact.description or passages[0]),
        *((PASSAGES, passage) for passage in passages),
        *((EXAMPLE, question) for question in fact.questions),
    ]
