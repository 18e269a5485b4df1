"""What an entrant's sessions come to: its stages, causes, chains and errors."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import TypeVar

from replays.analysis.results import (
    BINS,
    CATEGORIES,
    CAUSES,
    RULES,
    STAGES,
    Asking,
    CauseCounts,
    ErrorShares,
    Funnel,
    Review,
    SessionAnalysis,
    StageRate,
)
from replays.labels import LETTERS
from verifiers.verdict import Category

K = TypeVar("K")
Sessions = Sequence[tuple[str, SessionAnalysis]]  # Each with its task.


def stage_rates(entrant: str, sessions: Sessions) -> Iterator[StageRate]:
    questions = [(task, question) for task, session in sessions for question in session.questions]
    shares = _shares(((task, question.stage) for task, question in questions), STAGES)
    for stage in STAGES:
        resolved = [question.resolved for _, question in questions if question.stage == stage]
        yield StageRate(entrant, stage, len(resolved), shares[stage], fmean(resolved) if resolved else None)


def asking(entrant: str, sessions: Sessions) -> Asking:
    useful = [bool(question.taught) for _, session in sessions for question in session.questions]
    facts = ((task, fact in one.obtained) for task, one in sessions for fact in (*one.obtained, *one.missed))
    return Asking(entrant, len(useful), fmean(useful) if useful else None, _shares(facts, [True])[True])


def cause_counts(entrant: str, sessions: Sessions) -> CauseCounts:
    counts = Counter(failure.cause for _, session in sessions for failure in session.violations)
    return CauseCounts(entrant, {cause: counts[cause] for cause in CAUSES})


def funnels(entrant: str, sessions: Sessions) -> Iterator[Funnel]:
    for (source, by_model), reviews in _by_source(sessions):
        if read := [(task, review.chains) for task, review in reviews if review.chains is not None]:
            chains = [(task, chain) for task, some in read for chain in some]
            shares = _shares(((task, BINS[len(chain.steps)]) for task, chain in chains), BINS)
            grades = [step.grade for _, chain in chains if len(chain.steps) == len(LETTERS) for step in chain.steps]
            quality = (fmean(grades) - 1) / 2 if grades else None
            yield Funnel(entrant, source, by_model, len(read), len(chains), shares, quality)


def error_shares(entrant: str, sessions: Sessions) -> Iterator[ErrorShares]:
    def pooled(source: str, by_model: bool, found: Sequence[Category]) -> ErrorShares:
        return ErrorShares(entrant, source, by_model, len(found), _shares((("", one) for one in found), CATEGORIES))

    yield pooled(RULES, False, [category for _, session in sessions for category in rule_categories(session)])
    for (source, by_model), reviews in _by_source(sessions):
        if read := [review.mistakes for _, review in reviews if review.mistakes is not None]:
            yield pooled(source, by_model, [mistake.category for mistakes in read for mistake in mistakes])


def rule_categories(session: SessionAnalysis) -> list[Category]:
    return [failure.category for failure in session.violations if failure.category]


def _by_source(sessions: Sessions) -> list[tuple[tuple[str, bool], list[tuple[str, Review]]]]:
    reviews = defaultdict(list)
    for task, session in sessions:
        for review in session.reviews:
            reviews[review.source, review.by_model].append((task, review))
    return sorted(reviews.items())


def _shares(items: Iterable[tuple[str, K]], keys: Sequence[K]) -> dict[K, float | None]:
    """Each key's share of a group's items, averaged over the groups."""
    groups: dict[str, Counter[K]] = defaultdict(Counter)
    for group, key in items:
        groups[group][key] += 1
    return {key: fmean(one[key] / one.total() for one in groups.values()) if groups else None for key in keys}
