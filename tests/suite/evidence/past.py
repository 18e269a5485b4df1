"""A bundled task's records at full size, for tests that replay them."""

import csv
from collections import defaultdict
from contextlib import suppress
from itertools import count

from scenarios.suite.catalog import recipes
from scenarios.suite.draft import draft
from scenarios.suite.facts import drawn, facts_of


class Past:
    def __init__(self, task, term, stated=True):
        """From the first seed whose client states this term, or denies it."""
        [recipe] = recipes(task)
        said = recipe.manifest()
        facts = facts_of(recipe.problem, said.get("facts"))
        seed = next(n for n in count() if (term in drawn(facts, "full", f"{n} {task}", said["denied"]).terms) == stated)
        self._made = draft(recipe, "full", seed)
        self.terms = self._made.manifest["terms"]

    def rows(self, path):
        lines = self._made.data[f"cases/{path}"].decode().splitlines()
        return [{column: _number(text) for column, text in row.items()} for row in csv.DictReader(lines)]

    def grouped(self, path, column):
        groups = defaultdict(list)
        for row in self.rows(path):
            groups[row[column]].append(row)
        return groups


def assert_explained(residuals, suspects, stated=True):
    """A plain minority of rows do not reconcile, and they are just the suspects. Where the rule is denied, none."""
    odd = [bool(residual) for residual in residuals]
    assert odd == list(suspects)
    assert 0.1 <= sum(odd) / len(odd) <= 0.31 if stated else not any(odd)


def _number(text):
    with suppress(ValueError):
        return float(text)
    return text
