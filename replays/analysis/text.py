"""The analyses, laid out for people."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.console import Group, RenderableType
from rich.text import Text

from replays.analysis.results import BINS, CATEGORIES, CAUSES, STAGES, Analysis, BrokenRule, Estimate, Statistics
from replays.terminal import percent, safe, table

MAX_LISTED = 20
MAX_QUOTED = 100
Parts = Iterator[RenderableType]


def summary(analysis: Analysis) -> Group:
    if any(one.tasks for one in analysis.statistics.entrants):
        parts = [*_statistics(analysis.statistics), *_anytime(analysis), *_conduct(analysis), *_labels(analysis)]
    else:
        parts = [Text("No session has a verdict yet, so there is nothing to analyse.")]
    notes = [Text(safe(note), style="yellow") for note in analysis.notes]
    if scripts := [one.entrant for one in analysis.statistics.entrants if one.scripted]:
        notes.append(Text(safe(f"Scripts, not models: {', '.join(scripts)}."), style="dim"))
    return Group(*parts, *notes, Text(f"Rates are percentages. Head: {analysis.head}", style="dim"))


def _statistics(stats: Statistics) -> Parts:
    yield from _section(
        f"Scores, with 95% intervals over tasks (seed {stats.seed})",
        ("Entrant", "Tasks", "Feas", "Q_feas", "DAQ", "Lost: infeasible", "Lost: quality", "All k pass"),
        (
            (
                one.entrant,
                str(one.tasks),
                *map(_interval, (one.feasibility, one.quality, one.daq)),
                percent(one.shortfall.infeasibility if one.shortfall else None),
                percent(one.shortfall.quality if one.shortfall else None),
                f"{percent(one.all_pass[k])} (k={k})" if (k := max(one.all_pass, default=0)) else "-",
            )
            for one in stats.entrants
        ),
    )
    yield from _section(
        "Paired differences, on the tasks that both have",
        ("Entrant", "Less", "Tasks", "Feas", "DAQ"),
        ((d.first, d.second, str(d.tasks), _interval(d.feasibility), _interval(d.daq)) for d in stats.differences),
        left=2,
    )
    if taus := [tau for tau in stats.rank_stability.values() if tau is not None]:
        yield from _section(
            f"Rank by DAQ_alpha (Kendall's tau against alpha 1 is at least {min(taus):.2f})",
            ("Entrant", *(alphas := ("1.0", "1.5", "2.0", "2.5", "3.0"))),
            ((one.entrant, *(str(one.ranks[alpha]) for alpha in alphas)) for one in stats.entrants if one.ranks),
        )
    for by, group in groupby(stats.breakdowns, lambda one: one.by):
        slices = list(group)
        if len({one.value for one in slices}) > 1:
            rows = ((s.value or "-", s.entrant, str(s.tasks), percent(s.feasibility), _interval(s.daq)) for s in slices)
            yield from _section(f"By {by}", (by.title(), "Entrant", "Tasks", "Feas", "DAQ"), rows, left=2)
    yield from _section(
        "DAQ against cost",
        ("Entrant", "Cost a session", "DAQ", "On the frontier"),
        (
            (p.entrant, f"{'≥' * p.cost_is_lower_bound}${p.cost_usd:,.4f}", percent(p.daq), "yes" * p.efficient)
            for p in stats.frontier
        ),
    )


def _anytime(analysis: Analysis) -> Parts:
    for by, limit, unit in ("seconds", "working time", "{:,.1f} s"), ("cost_usd", "cost", "${:,.4f}"):
        points = [point for point in analysis.anytime if point.by == by]
        curves = groupby(points, lambda point: point.entrant)
        yield from _section(
            f"DAQ, had each session been stopped at this {limit}",
            ("Entrant", *map(unit.format, sorted({point.budget for point in points}))),
            ((entrant, *(percent(point.daq) for point in curve)) for entrant, curve in curves),
        )


def _conduct(analysis: Analysis) -> Parts:
    rates = {entrant: list(own) for entrant, own in groupby(analysis.stages, lambda rate: rate.entrant)}
    yield from _section(
        "Questions by stage: share / confirmed resolution",
        ("Entrant", "Questions", *STAGES),
        (
            (name, f"{total:,}", *(f"{percent(rate.share)} / {percent(rate.resolution)}" for rate in own))
            for name, own in rates.items()
            if (total := sum(rate.questions for rate in own))
        ),
    )
    yield from _section(
        "Broken rules, by cause",
        ("Entrant", *CAUSES),
        ((one.entrant, *map(str, one.counts.values())) for one in analysis.causes if any(one.counts.values())),
    )
    yield from _section(
        _first("Broken rules", analysis.violations),
        ("Session", "Rule", "Cause", "Facts", "Nearest question"),
        map(_failure, analysis.violations[:MAX_LISTED]),
        left=5,
    )
    yield from _section(
        _first("Better plans that were not delivered", analysis.spoilt),
        ("Session", "Outcome", "Delivered", "Best", "At event"),
        (
            (one.session, one.outcome, _figure(one.objective), _figure(one.best.objective), str(one.best.seq))
            for one in analysis.spoilt[:MAX_LISTED]
        ),
        left=2,
    )


def _labels(analysis: Analysis) -> Parts:
    yield from _section(
        "Errors, by category",
        ("Entrant", "Source", "Errors", *CATEGORIES),
        (
            (one.entrant, _source(one.source, one.by_model), str(one.errors), *map(percent, one.shares.values()))
            for one in analysis.errors
            if one.errors
        ),
        left=2,
    )
    yield from _section(
        "Research chains, by the last step taken",
        ("Entrant", "Source", "Opportunities", *BINS, "Step quality"),
        (
            (
                one.entrant,
                _source(one.source, one.by_model),
                str(one.opportunities),
                *map(percent, (*one.shares.values(), one.step_quality)),
            )
            for one in analysis.chains
        ),
        left=2,
    )
    yield from _section(
        "Agreement between sources",
        ("Source", "And", "On", "Items", "Agree", "Kappa"),
        (
            (*one.sources, one.aspect, f"{one.items:,}", percent(one.observed), _figure(one.kappa, ".2f"))
            for one in analysis.agreement
        ),
        left=3,
    )
    if not analysis.chains:
        yield Text("Research chains need labels: see `arena annotate`.", style="dim")


def _section(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> Parts:
    grid = table(*headings, left=left)
    for row in rows:
        grid.add_row(*map(safe, row))
    if grid.row_count:
        yield from (Text(title, style="bold underline"), grid, "")


def _failure(failure: BrokenRule) -> Sequence[str]:
    nearest = next((near.question for fate in failure.fates for near in fate.nearest), "")
    quoted = " ".join(nearest.split())
    quoted = quoted[:MAX_QUOTED] + "…" * (len(quoted) > MAX_QUOTED)
    return failure.session, failure.rule or "-", failure.cause, ", ".join(failure.facts), quoted


def _first(title: str, items: Sequence[object]) -> str:
    return title if len(items) <= MAX_LISTED else f"{title}: the first {MAX_LISTED} of {len(items):,}; --json has all"


def _interval(estimate: Estimate) -> str:
    bounds = "" if estimate.low is None else f" [{percent(estimate.low)}, {percent(estimate.high)}]"
    return percent(estimate.value) + bounds


def _figure(value: float | None, style: str = ".8g") -> str:
    return "-" if value is None else format(value, style)


def _source(name: str, by_model: bool) -> str:
    return f"{name} (model-labelled)" if by_model else name
