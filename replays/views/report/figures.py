"""Which figures of an analysis go into which chart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, TypeVar

from replays.analysis.results import BINS, CATEGORIES, CAUSES, STAGES, Analysis, ErrorShares, Funnel
from replays.labels import LETTERS
from replays.scoring.scores import Scores
from replays.views.report.charts import Cell, Charts

Labelled = TypeVar("Labelled", Funnel, ErrorShares)
PARTS = ("delivered", "lost_to_quality", "lost_to_infeasibility")


def figures(scores: Scores, analysis: Analysis, order: Sequence[str]) -> dict[str, Any]:
    charts, statistics = Charts(order), analysis.statistics
    asked = [rate for rate in analysis.stages if rate.share is not None]
    return {
        "intervals": charts.intervals(statistics.entrants),
        "shortfall": charts.stack(_shortfalls(analysis), PARTS, "Share of the reference score"),
        "alphas": charts.alphas(scores.entrants),
        "frontier": charts.frontier(statistics.frontier),
        "stages": charts.heat(((rate.entrant, rate.stage, rate.share) for rate in asked), STAGES),
        "resolution": charts.heat(((rate.entrant, rate.stage, rate.resolution) for rate in asked), STAGES),
        "causes": charts.stack(_causes(analysis), CAUSES, "Share of broken rules"),
        "cause_names": [cause for cause in CAUSES if any(one.counts.get(cause) for one in analysis.causes)],
        "errors": [(rows, charts.heat(_errors(rows), CATEGORIES)) for rows in _by_source(analysis.errors)],
        "chains": [
            (sorted(rows, key=lambda row: order.index(row.entrant)), charts.heat(_reached(rows), tuple(LETTERS)))
            for rows in _by_source(analysis.chains)
        ],
    }


def broken_rules(scores: Scores, analysis: Analysis) -> list[dict[str, Any]]:
    """Each task's rules, the most often broken first."""
    tasks, failures = {session.id: session.task for session in scores.sessions}, defaultdict(list)
    for failure in analysis.violations:
        failures[tasks[failure.session], failure.rule].append(failure)
    return [
        {"task": task, "rule": rule, "failures": some, "causes": Counter(one.cause for one in some).most_common()}
        for (task, rule), some in sorted(failures.items(), key=lambda item: -len(item[1]))
    ]


def _shortfalls(analysis: Analysis) -> Iterator[Cell]:
    for one in analysis.statistics.entrants:
        if short := one.shortfall:
            quality = max(0.0, short.quality)  # Plans that beat the reference lose nothing.
            shares = (1 - quality - short.infeasibility, quality, short.infeasibility)
            yield from ((one.entrant, part, share) for part, share in zip(PARTS, shares, strict=True))


def _causes(analysis: Analysis) -> Iterator[Cell]:
    for one in analysis.causes:
        total = sum(one.counts.values())
        yield from ((one.entrant, cause, count / total) for cause, count in one.counts.items() if count)


def _errors(rows: Iterable[ErrorShares]) -> Iterator[Cell]:
    return ((row.entrant, category, share) for row in rows for category, share in row.shares.items())


def _reached(rows: Iterable[Funnel]) -> Iterator[Cell]:
    """The share of opportunities whose chain got at least as far as each step."""
    for row in rows:
        if row.opportunities:
            reached = accumulate(row.shares[name] or 0.0 for name in reversed(BINS[1:]))
            yield from ((row.entrant, letter, share) for letter, share in zip(LETTERS[::-1], reached, strict=True))


def _by_source(rows: Iterable[Labelled]) -> list[list[Labelled]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.source, row.by_model].append(row)
    return list(groups.values())
