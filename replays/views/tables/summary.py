"""What `arena analyze` prints."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from replays import terminal
from replays.analysis.results import Analysis
from replays.scoring.scores import Scores
from replays.terminal import safe
from replays.views.tables import conduct, findings
from replays.views.tables import scores as score_tables
from replays.views.tables.table import Table, shown

MAX_LISTED = 20


def summary(scores: Scores, analysis: Analysis) -> Group:
    stats = analysis.statistics
    parts: list[RenderableType] = [Text("No session has a verdict yet, so there is nothing to analyse.")]
    if any(one.tasks for one in stats.entrants):
        whole = [
            *score_tables.by_arm(score_tables.leaderboard(scores, stats)),
            score_tables.arms(stats),
            findings.forks(analysis),
            *score_tables.comparisons(scores, stats),
            *score_tables.reliability(stats),
            *conduct.anytime(analysis),
            *conduct.asking(analysis),
            *conduct.failures(analysis),
            *conduct.chains(analysis),
        ]
        cut = [findings.missed_facts(analysis), *findings.broken_rules(scores, analysis), findings.violations(analysis)]
        parts = [part for one in whole for part in _section(one, len(one.rows))]
        parts += [part for one in cut for part in _section(one, MAX_LISTED)]
        if not analysis.chains:
            parts.append(Text("Research chains need labels: see `arena annotate`.", style="dim"))
    notes = [Text(safe(note), style="yellow") for note in analysis.notes]
    return Group(*parts, *notes, Text(f"Rates are percentages. Head: {analysis.head}", style="dim"))


def _section(table: Table, most: int) -> Iterator[RenderableType]:
    if not table.rows:
        return
    grid, kinds = terminal.table(), table.columns.values()
    for heading, kind in table.columns.items():
        grid.add_column(heading, justify="left" if kind == "text" else "right", overflow="fold")
    for row in table.rows[:most]:
        grid.add_row(*map(safe, map(shown, row, kinds)))
    cut = f": the first {most} of {len(table.rows):,}; --json has all" if len(table.rows) > most else ""
    yield from (Text(table.title + cut, style="bold underline"), grid)
    yield Text(safe(f"{table.note}\n" if table.note else ""), style="dim")
