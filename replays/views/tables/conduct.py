"""The tables of how entrants asked and failed. They hold counts, rates and the names of entrants and sources alone."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from replays.analysis.results import BINS, CATEGORIES, CAUSES, RULES, STAGES, Analysis, ErrorShares, Funnel
from replays.views.tables.table import Count, Table, columns, table


def asking(analysis: Analysis) -> Iterator[Table]:
    yield table(
        "asking",
        "Asking",
        columns("text", "Entrant") | columns("count", "Questions") | columns("rate", "Precision", "Recall"),
        (
            (
                one.entrant,
                Count(one.questions, {"entrant": one.entrant, "with": "a question"}),
                one.precision,
                one.recall,
            )
            for one in analysis.asking
            if one.questions or one.recall is not None
        ),
        "Precision is the percentage of questions that were the first to draw a required fact. "
        "Recall is the percentage of required facts that were obtained.",
    )
    rates = {entrant: list(own) for entrant, own in groupby(analysis.stages, lambda rate: rate.entrant)}
    asked = {entrant: own for entrant, own in rates.items() if any(rate.questions for rate in own)}
    for name, title, field, note in (
        ("stages", "Questions by stage", "share", "The percentage of each entrant's questions. Tasks weigh the same."),
        ("resolution", "Confirmed resolution", "resolution", "The percentage of the stage's questions."),
    ):
        rows = ((entrant, *(getattr(rate, field) for rate in own)) for entrant, own in asked.items())
        yield table(name, title, columns("text", "Entrant") | columns("rate", *STAGES), rows, note)


def failures(analysis: Analysis) -> Iterator[Table]:
    causes = [cause for cause in CAUSES if any(one.counts[cause] for one in analysis.causes)]
    yield table(
        "causes",
        "Broken rules, by cause",
        columns("text", "Entrant") | columns("count", *causes),
        (
            (one.entrant, *(Count(one.counts[cause], {"entrant": one.entrant, "cause": cause}) for cause in causes))
            for one in analysis.causes
            if any(one.counts.values())
        ),
        "A rule counts once in each session that broke it.",
    )
    yield table(
        "errors",
        "Errors, by category",
        columns("text", "Entrant", "Source") | columns("count", "Errors") | columns("rate", *CATEGORIES),
        (
            (one.entrant, source(one), _behind(one, one.errors), *one.shares.values())
            for one in analysis.errors
            if one.errors
        ),
        "The percentage of errors.",
    )


def anytime(analysis: Analysis) -> Iterator[Table]:
    for by, limit, unit in ("seconds", "time", "{:,.1f} s"), ("cost_usd", "cost", "${:,.4f}"):
        curves: dict[str, dict[str, float | None]] = defaultdict(dict)
        for point in analysis.anytime:
            if point.by == by:
                curves[point.entrant][unit.format(point.budget)] = point.daq
        heads = columns("text", "Entrant") | columns("rate", *next(iter(curves.values()), ()))
        rows = ((entrant, *curve.values()) for entrant, curve in curves.items())
        yield table(f"anytime-{limit}", f"DAQ, had each session been stopped at this {limit}", heads, rows)


def chains(analysis: Analysis) -> Iterator[Table]:
    yield table(
        "chains",
        "Research chains, by the last step taken",
        columns("text", "Entrant", "Source")
        | columns("count", "Sessions read", "Opportunities")
        | columns("rate", *BINS, "Step quality"),
        (
            (one.entrant, source(one), _behind(one, one.sessions), one.opportunities, *rates)
            for one in analysis.chains
            for rates in [(*one.shares.values(), one.step_quality)]
        ),
    )
    yield table(
        "agreement",
        "Agreement between sources",
        columns("text", "Source", "And", "On") | {"Items": "count", "Agree": "rate", "Kappa": "number"},
        (
            (*one.sources, one.aspect, one.items, one.observed, one.kappa and round(one.kappa, 2))
            for one in analysis.agreement
        ),
    )


def source(row: Funnel | ErrorShares) -> str:
    return f"{row.source} (model-labelled)" if row.by_model else row.source


def _behind(row: Funnel | ErrorShares, count: int) -> Count:
    return Count(count, {"entrant": row.entrant, "with": "a broken rule" if row.source == RULES else "labels"})
