"""The tables of scores and statistics. They hold names and figures alone, so all of them may be published."""

from collections.abc import Iterator
from itertools import groupby

from replays.analysis.arms import ARMS
from replays.analysis.results import Difference, Statistics
from replays.analysis.statistics import statistics
from replays.scoring.scores import Scores
from replays.state.run import RunState
from replays.terminal import counted
from replays.views.tables.formats import FORMATS
from replays.views.tables.table import Cell, Count, Table, columns, table

INTERVALS = "Rates are percentages, with 95% intervals over tasks where there are two or more."
ALPHAS = ("1.0", "1.5", "2.0", "2.5", "3.0")


def written(scores: Scores, run_state: RunState, form: str) -> str:
    """What `arena score --format` prints. A CSV file holds one table, so there the arm is a column."""
    stats, (_, write) = statistics(scores, run_state), FORMATS[form]
    board = leaderboard(scores, stats)
    tables = [board] if form == "csv" else [one for one in (*by_arm(board), arms(stats)) if one.rows]
    return "\n".join(map(write, tables))


def leaderboard(scores: Scores, stats: Statistics) -> Table:
    """Every arm, one after the other."""
    own = {one.entrant: one for one in stats.entrants}
    gaps = any(one.daq != one.shared_daq for one in scores.entrants)
    rows = (
        (
            one.name,
            one.arm,
            one.rank,
            *[one.shared_daq] * gaps,
            *(own[one.name].daq, own[one.name].feasibility, own[one.name].quality, one.daq_sd),
            Count(one.sessions - one.errors - one.unfinished, {"entrant": one.name, "with": "a score"}),
            Count(one.errors + one.unfinished, {"entrant": one.name, "with": "no score"}),
            one.input_tokens + one.output_tokens,
            one.cost_usd,
        )
        for one in scores.ranked
    )
    heads = columns("text", "Entrant", "Arm") | columns("count", "Rank") | columns("rate", *["Shared"] * gaps)
    heads |= columns("estimate", "DAQ", "Feas", "Q_feas")
    heads |= columns("rate", "sd") | columns("count", "Scored", "Unscored", "Tokens") | columns("dollars", "Cost")
    notes = [INTERVALS, *["Shared is the DAQ on the tasks that all ranked entrants have, and decides the rank."] * gaps]
    if scripts := [one.name for one in scores.entrants if one.scripted]:
        notes.append(f"Scripts, not models: {', '.join(scripts)}.")
    if low := [one.name for one in scores.entrants if one.cost_is_lower_bound]:
        notes.append(f"Tokens and cost are lower bounds for {', '.join(low)}.")
    return table("leaderboard", "Leaderboard", heads, rows, " ".join(notes))


def by_arm(whole: Table) -> Iterator[Table]:
    """A table with a column `Arm` as one table for each arm, since entrants compete only within theirs."""
    at = list(whole.columns).index("Arm")
    heads = {heading: kind for heading, kind in whole.columns.items() if heading != "Arm"}
    arms = sorted({str(row[at]) for row in whole.rows})
    for arm in arms:
        rows = ((*row[:at], *row[at + 1 :]) for row in whole.rows if row[at] == arm)
        name, title = (f"-{arm}", f", in the {arm} arm") if arms != ["ask"] else ("", "")
        yield table(whole.name + name, whole.title + title, heads, rows, whole.note)


def arms(stats: Statistics) -> Table:
    rows = ((one.name, *map(one.daq.get, ARMS), one.asking_gap, one.telling_gap) for one in stats.arms)
    heads = columns("text", "Entrant") | columns("estimate", *ARMS, "Ask less no-ask", "Told less ask")
    note = "The first gap is what asking won, and the second what it left unwon, on the tasks that both arms have."
    return table("arms", "DAQ by arm", heads, rows, f"{note} {INTERVALS}")


def comparisons(scores: Scores, stats: Statistics) -> Iterator[Table]:
    arm = {one.name: one.arm for one in scores.entrants}
    heads = columns("text", "Entrant", "Less") | columns("count", "Tasks") | columns("estimate", "DAQ", "Feas")
    yield table(
        "differences",
        "Paired differences",
        heads | columns("text", "To separate them"),
        (
            (one.first, one.second, one.tasks, one.daq, one.feasibility, _needed(one))
            for one in stats.differences
            if arm[one.first] == arm[one.second]
        ),
        f"Each is on the tasks that both have. What would separate them assumes that the gap stays. {INTERVALS}",
    )
    for by, group in groupby(stats.breakdowns, lambda one: one.by):
        slices = list(group)
        if by != "arm" and len({one.value for one in slices}) > 1:
            heads = columns("text", by.title(), "Entrant") | columns("count", "Tasks", "Sessions")
            heads |= columns("rate", "Feas") | columns("estimate", "DAQ")
            rows = (
                (s.value, s.entrant, s.tasks, Count(s.sessions, where), s.feasibility, s.daq)
                for s in slices
                for where in [{"entrant": s.entrant, by: s.value, "with": "a score"}]
            )
            yield table(f"by-{by}", f"Scores by {by}", heads, rows, INTERVALS)


def reliability(stats: Statistics) -> Iterator[Table]:
    ks = [set(one.all_pass) for one in stats.entrants if one.all_pass]
    k = max(set.intersection(*ks)) if ks else 1
    yield table(
        "shortfall",
        "Shortfall from the reference",
        columns("text", "Entrant")
        | columns("rate", "Lost: infeasible", "Lost: worse plans", "Won: better plans", f"All {k} pass"),
        (
            (one.entrant, short.infeasibility, short.quality, short.gain, one.all_pass.get(k))
            for one in stats.entrants
            if (short := one.shortfall)
        ),
        "In points of DAQ. The last column is the chance that so many repeats of a task are all feasible.",
    )
    if taus := [tau for tau in stats.rank_stability.values() if tau is not None]:
        yield table(
            "alpha-ranks",
            "Rank by DAQ_alpha",
            columns("text", "Entrant") | columns("count", *ALPHAS),
            ((one.entrant, *map(one.ranks.get, ALPHAS)) for one in stats.entrants if one.ranks),
            f"Ranks are within an arm. Kendall's tau against alpha 1 is at least {min(taus):.2f}.",
        )
    rows: list[tuple[Cell, ...]] = [
        (p.entrant, p.arm, p.cost_usd, p.daq, _yes(p.efficient), _yes(p.cost_is_lower_bound)) for p in stats.frontier
    ]
    heads = columns("text", "Entrant", "Arm") | columns("dollars", "Cost a session") | columns("rate", "DAQ")
    heads |= columns("text", "On the frontier", "Cost is a lower bound")
    yield from by_arm(table("cost", "DAQ against cost", heads, rows))


def _needed(one: Difference) -> str:
    if one.separated:
        return "already apart"
    ways = [counted(one.more_tasks, "more task")] if one.more_tasks else []
    ways += [counted(one.more_repeats, "more repeat")] if one.more_repeats else []
    return " or ".join(ways) or ("too few tasks to say" if one.daq.low is None else "too close")


def _yes(answer: bool) -> str:
    return "yes" if answer else "no"
