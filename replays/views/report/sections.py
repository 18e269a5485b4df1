"""The tables and charts of a report, section by section. None of them holds a task's secrets."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, cycle
from typing import TypeVar

from markupsafe import Markup
from msgspec import Struct

from replays.analysis.results import BINS, CATEGORIES, STAGES, Analysis, ErrorShares, Funnel
from replays.labels import LETTERS
from replays.scoring.scores import Scores
from replays.views.report import charts
from replays.views.tables import conduct
from replays.views.tables import scores as score_tables
from replays.views.tables.table import Table

Labelled = TypeVar("Labelled", Funnel, ErrorShares)

HUES = (
    *("#3b7ddd", "#e8802c", "#1fa187", "#d94f70", "#9467d6", "#c9a40e", "#45b7d9", "#a5714f", "#7fae35", "#e08cc7"),
    *("#8b95a3", "#4b4fb7", "#b3261e", "#0f6f7a", "#f2b880", "#6b7d1e", "#a0338f", "#9fc3f5", "#7ad6b0", "#c7b3ee"),
)
SHORTFALL = {"delivered": "#14846c", "lost to worse plans": "#e3b341", "lost to infeasibility": "#e59888"}
CAUSES = {
    "never_disclosed": "#2563c9",
    "selector_missed": "#8347c4",
    "withheld": "#56bcd8",
    "notice_ignored": "#e8802c",
    "told": "#cf4328",
    "in_brief": "#e3b341",
    "unanchored": "#8b95a3",
}
KINDS_OF_ERROR = (
    "UND understanding, DATA data mapping, DEC decisions, CON constraints, DYN dynamics, UNC uncertainty, "
    "OBJ objective, IMP implementation."
)


class Figure(Struct, frozen=True):
    name: str  # Of its files.
    title: str
    caption: str
    svg: Markup


class Section(Struct):
    """Its tables come first, then its figures, and then the tables that are folded away."""

    tables: list[Table]
    figures: list[Figure]
    details: list[Table]


def sections(scores: Scores, analysis: Analysis) -> dict[str, Section]:
    stats = analysis.statistics
    arm_of = {one.name: one.arm for one in scores.entrants}
    order = [one.entrant for one in stats.entrants]
    hues = dict(zip(order, cycle(HUES)))
    arms = {arm: [name for name in order if arm_of[name] == arm] for arm in sorted(set(arm_of.values()))}
    ranking: list[Figure] = []
    costs: list[Figure] = []
    for arm, names in arms.items():
        figure = partial(_figure, arm="" if list(arms) == ["ask"] else arm)
        ranking += _ranking(figure, analysis, names, hues)
        costs += _costs(figure, scores, analysis, names, hues)
    boards = [*score_tables.by_arm(score_tables.leaderboard(scores, stats)), score_tables.arms(stats)]
    asking, *stages = conduct.asking(analysis)
    causes, errors = conduct.failures(analysis)
    return {
        "leaderboard": Section(boards, ranking, list(score_tables.comparisons(scores, stats))),
        "trade-offs": Section([], costs, [*score_tables.reliability(stats), *conduct.anytime(analysis)]),
        "questions": Section([asking], list(_stages(analysis)), stages),
        "failures": Section([causes], list(_failures(analysis)), [errors]),
        "chains": Section(list(conduct.chains(analysis)), list(_funnels(analysis)), []),
    }


def _figure(name: str, title: str, caption: str, draw: Callable[[str], Markup | None], arm: str = "") -> list[Figure]:
    """One figure, or none if there is nothing to draw."""
    name, title = (f"{name}-{arm}", f"{title}, in the {arm} arm") if arm else (name, title)
    return [Figure(name, title, caption, svg)] if (svg := draw(title)) else []


def _ranking(
    figure: Callable[..., list[Figure]], analysis: Analysis, names: Sequence[str], hues: Mapping[str, str]
) -> Iterator[Figure]:
    own = [one for one in analysis.statistics.entrants if one.entrant in names]
    yield from figure(
        "daq",
        "How sure the ranking is",
        "DAQ, with its 95% interval over tasks. One task gives no interval.",
        partial(charts.intervals, estimates={one.entrant: one.daq for one in own}, hues=hues),
    )
    shares = {
        one.entrant: (1 - short.quality - short.infeasibility, short.quality, short.infeasibility)
        for one in own
        if (short := one.shortfall)
    }
    yield from figure(
        "shortfall",
        "Where the score went",
        "The shortfall from the reference, in its two parts.",
        partial(charts.stack, shares=shares, parts=SHORTFALL, axis="Share of the reference score"),
    )


def _costs(
    figure: Callable[..., list[Figure]],
    scores: Scores,
    analysis: Analysis,
    names: Sequence[str],
    hues: Mapping[str, str],
) -> Iterator[Figure]:
    alphas = {one.name: one.daq_alpha for one in scores.entrants}
    lines = {name: [(float(at), daq) for at, daq in alphas[name].items() if daq is not None] for name in names}
    caption = "A higher alpha punishes an infeasible delivery harder."
    yield from figure("alpha", "Alpha curves", caption, partial(charts.curves, lines=lines, hues=hues))
    points = [point for point in analysis.statistics.frontier if point.entrant in names]
    caption = "The line joins the entrants that none beats on both counts."
    yield from figure("frontier", "Cost frontier", caption, partial(charts.frontier, points=points, hues=hues))


def _stages(analysis: Analysis) -> Iterator[Figure]:
    for one in list(conduct.asking(analysis))[1:]:
        shares = {str(name): [rate if isinstance(rate, float) else None for rate in rates] for name, *rates in one.rows}
        yield from _figure(one.name, one.title, one.note, partial(charts.heat, shares=shares, columns=STAGES))


def _failures(analysis: Analysis) -> Iterator[Figure]:
    shares = {
        one.entrant: [one.counts[cause] / total for cause in one.counts]
        for one in analysis.causes
        if (total := sum(one.counts.values()))
    }
    draw = partial(charts.stack, shares=shares, parts=CAUSES, axis="Share of broken rules")
    yield from _figure("causes", "Causes", "Did the agent know the fact behind each rule that it broke?", draw)
    for number, (source, rows) in enumerate(_by_source(analysis.errors).items(), 1):
        draw = partial(charts.heat, shares={row.entrant: [*row.shares.values()] for row in rows}, columns=CATEGORIES)
        yield from _figure(f"errors-{number}", "Kinds of error", f"Source: {source}. {KINDS_OF_ERROR}", draw)


def _funnels(analysis: Analysis) -> Iterator[Figure]:
    for number, (source, rows) in enumerate(_by_source(analysis.chains).items(), 1):
        reached = {
            row.entrant: [*accumulate(row.shares[name] or 0.0 for name in reversed(BINS[1:]))][::-1]
            for row in rows
            if row.opportunities
        }
        caption = f"The share of opportunities that reach each step. Source: {source}."
        yield from _figure(
            f"chains-{number}", "Chain funnel", caption, partial(charts.heat, shares=reached, columns=LETTERS)
        )


def _by_source(rows: Sequence[Labelled]) -> dict[str, list[Labelled]]:
    groups = defaultdict(list)
    for row in rows:
        groups[conduct.source(row)].append(row)
    return groups
