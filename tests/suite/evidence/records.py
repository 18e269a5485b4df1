"""A task's records, for replaying them as a consultant would."""

import csv
from collections import defaultdict
from itertools import count

from scenarios.suite.catalog import recipes
from scenarios.suite.draft import draft


class Records:
    def __init__(self, task, size="full", seed=0):
        made = draft(*recipes(task), size, seed)
        self.terms, self._data = made.manifest["terms"], made.data

    @classmethod
    def denying(cls, task, term):
        return next(one for seed in count() if term not in (one := cls(task, "demo", seed)).terms)

    def rows(self, path):
        return [*csv.DictReader(self._data[f"cases/{path}"].decode().splitlines())]

    def grouped(self, path, *columns):
        groups = defaultdict(list)
        for row in self.rows(path):
            groups[tuple(row[column] for column in columns) if columns[1:] else row[columns[0]]].append(row)
        return groups


def assert_explained(replayed):
    """Each pair is whether a row fails to reconcile, and whether it shows the pattern."""
    failed, pattern = zip(*((bool(one), bool(other)) for one, other in replayed), strict=True)
    assert failed == pattern
    assert 0.1 <= sum(failed) / len(failed) <= 0.35
