"""How far two sources of labels agree, on the sessions that both have read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any

from replays.analysis.results import CATEGORIES, RULES, Agreement, Review, SessionAnalysis
from replays.analysis.shares import rule_categories

Ratings = dict[str, Mapping[Any, object]]  # By aspect, and then by the item rated.


def agreements(sessions: Iterable[SessionAnalysis]) -> Iterator[Agreement]:
    tables: dict[tuple[str, str, Any], Counter[tuple[object, object]]] = defaultdict(Counter)
    for session in sessions:
        sources = {review.source: _ratings(review, session) for review in session.reviews}
        if categories := rule_categories(session):
            sources[RULES] = {"categories": {category: category in categories for category in CATEGORIES}}
        for first, second in combinations(sorted(sources), 2):
            for aspect, ratings in sources[first].items():
                others = sources[second].get(aspect, {})
                tables[first, second, aspect].update(
                    (ratings[item], others[item]) for item in ratings if item in others
                )
    for (first, second, aspect), table in sorted(tables.items()):
        if table:
            yield Agreement((first, second), aspect, table.total(), _alike(table) / table.total(), kappa(table))


def kappa(table: Counter[tuple[object, object]]) -> float | None:
    """Cohen's, from how often each pair of ratings was given. Undefined where both only ever gave the same one."""
    firsts, seconds = Counter[object](), Counter[object]()
    for (first, second), count in table.items():
        firsts[first] += count
        seconds[second] += count
    total, chance = table.total(), sum(count * seconds[rating] for rating, count in firsts.items())
    return None if chance == total**2 else (total * _alike(table) - chance) / (total**2 - chance)


def _alike(table: Counter[tuple[object, object]]) -> int:
    return sum(count for (first, second), count in table.items() if first == second)


def _ratings(review: Review, session: SessionAnalysis) -> Ratings:
    ratings: Ratings = {}
    if review.chains is not None:
        steps = {chain.opportunity: chain.steps for chain in review.chains}
        ratings["opportunities"] = {seq: seq in steps for seq in session.commands}
        ratings["depth"] = {seq: len(taken) for seq, taken in steps.items()}
        ratings["grades"] = {(seq, place): step.grade for seq in steps for place, step in enumerate(steps[seq])}
    if review.mistakes is not None:
        found = {mistake.category for mistake in review.mistakes}
        ratings["categories"] = {category: category in found for category in CATEGORIES}
    if review.misses is not None:
        missed = {miss.fact for miss in review.misses}
        ratings["misses"] = {fact: fact in missed for fact in session.undisclosed}
    return ratings
