"""Matches texts by the words that they share, a rare one counting for more."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from orsim.offline.encoder import Array
from orsim.words import terms


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        holders = defaultdict(list)
        for row, text in enumerate(texts):
            for term in sorted(terms(text)):
                holders[term].append(row)
        self._holders = {term: np.array(rows) for term, rows in holders.items()}
        self._lengths = np.full(len(texts), 1e-9, np.float32)
        for term, rows in self._holders.items():
            self._lengths[rows] += self._rarity(term) ** 2
        self._lengths **= 0.5

    def __contains__(self, term: str) -> bool:
        return term in self._holders

    def kernel(self) -> Array:
        """The likeness of each text to each other."""
        products = np.zeros((len(self._lengths),) * 2, np.float32)
        for term, rows in self._holders.items():
            products[np.ix_(rows, rows)] += self._rarity(term) ** 2
        return products / np.outer(self._lengths, self._lengths)

    def likeness(self, asked: Mapping[str, float]) -> Array:
        """The cosine of each text with a question's terms, which come with how much each counts."""
        products = np.zeros_like(self._lengths)
        for term in filter(self.__contains__, asked):
            products[self._holders[term]] += asked[term] * self._rarity(term) ** 2
        length = sum((weight * self._rarity(term)) ** 2 for term, weight in asked.items()) ** 0.5
        return products / self._lengths / np.float32(length + 1e-9)

    def matches(self, asked: Mapping[str, float], owns: NDArray[np.bool_]) -> tuple[Array, float]:
        """How far each owner's texts together hold a question's terms, and the share of those that none holds."""
        hits = np.array([owns[:, self._holders.get(term, [])].sum(axis=1) for term in asked]).reshape(-1, len(owns))
        weights = np.log((len(owns) + 1) / ((hits > 0).sum(axis=1) + 0.5)) * [*asked.values()]
        shares = weights / (weights.sum() + 1)
        exclusive = hits / (hits.sum(axis=1, keepdims=True) + 1)
        found = np.column_stack([shares @ (hits > 0), shares @ exclusive, np.log1p(weights @ (hits > 0))])
        return found, float(shares @ ~hits.any(axis=1))

    def _rarity(self, term: str) -> float:
        return float(np.log((len(self._lengths) + 1) / (len(self._holders.get(term, ())) + 0.5)))
