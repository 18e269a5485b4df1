"""What a report shows. The public one is an allow-list: the template is handed nothing but a `Content`."""

from collections import Counter, defaultdict

from msgspec import Struct, structs

from replays.analysis.results import RULES, Analysis
from replays.scoring import metrics
from replays.scoring.scoreboard import ENDINGS, conditions
from replays.scoring.scores import Scores
from replays.state.run import Outcome
from replays.terminal import counted
from replays.views.report.sections import Section, sections
from replays.views.tables import findings


class Square(Struct, frozen=True):
    session: str
    outcome: Outcome
    quality: float | None


class Content(Struct, frozen=True):
    head: str
    entrants: list[str]
    tasks: list[str]
    outcomes: list[tuple[Outcome, int]]
    grid: dict[tuple[str, str], tuple[list[Square], float | None]]  # By task and entrant, the sessions and their DAQ.
    sections: dict[str, Section]
    warnings: list[str]
    conditions: list[str]


def public_content(scores: Scores, analysis: Analysis) -> Content:
    """Figures, and the names of entrants and tasks. Its sentences are made here, since the usual ones quote the log."""
    return _content(scores, _anonymous(analysis), _warnings(scores, analysis), _conditions(scores))


def full_content(scores: Scores, analysis: Analysis) -> Content:
    content = _content(scores, analysis, analysis.notes, list(conditions(scores)))
    content.sections["questions"].tables.append(findings.missed_facts(analysis))
    rules, spoilt = findings.broken_rules(scores, analysis)
    content.sections["failures"].tables.append(rules)
    content.sections["failures"].details.append(spoilt)
    return content


def _content(scores: Scores, analysis: Analysis, warnings: list[str], notes: list[str]) -> Content:
    cells = defaultdict(list)
    for session in scores.sessions:
        cells[session.task, session.entrant].append(session)
    grid = {
        key: (
            [Square(one.id, one.outcome, one.quality) for one in some],
            metrics.daq(trial for one in some if (trial := one.trial)),
        )
        for key, some in cells.items()
    }
    return Content(
        head=scores.head,
        entrants=[one.entrant for one in analysis.statistics.entrants],
        tasks=list(dict.fromkeys(task for task, _ in cells)),
        outcomes=Counter(session.outcome for session in scores.sessions).most_common(),
        grid=grid,
        sections=sections(scores, analysis),
        warnings=warnings,
        conditions=notes,
    )


def _anonymous(analysis: Analysis) -> Analysis:
    """A source of labels may name a person, and a task's class hints at how to model it."""
    sources = sorted({review.source for review in analysis.reviews})
    names = {source: f"reader {number}" for number, source in enumerate(sources, 1)} | {RULES: RULES}
    return structs.replace(
        analysis,
        statistics=structs.replace(analysis.statistics, breakdowns=[]),
        chains=[structs.replace(one, source=names[one.source]) for one in analysis.chains],
        errors=[structs.replace(one, source=names[one.source]) for one in analysis.errors],
        agreement=[structs.replace(one, sources=tuple(map(names.get, one.sources))) for one in analysis.agreement],
    )


def _warnings(scores: Scores, analysis: Analysis) -> list[str]:
    lines = [
        f"{one.name}: {statement}."
        for one in scores.entrants
        for statement, applies in {
            f"{one.errors} in error and {one.unfinished} unfinished go unscored": one.errors or one.unfinished,
            f"DAQ covers {one.daq_tasks} of {counted(one.tasks, 'task')}": one.daq_tasks < one.tasks,
            "not ranked, since it shares too few tasks with the others": one.rank is None and one.daq is not None,
            "its scores mix versions": one.mixed_versions,
            "its code ran outside the sandbox": one.trusted,
        }.items()
        if applies
    ]
    counts = {
        "Sessions in which Q reached its cap": sum(one.capped for one in scores.sessions),
        "Sessions whose verdict has a caveat": sum(bool(one.caveats) for one in scores.sessions),
        "Sessions that were rejudged": sum(bool(one.superseded) for one in scores.sessions),
        "Sessions that a limit, a refusal or a crash ended": sum(one.ending in ENDINGS for one in scores.sessions),
        "Tasks that were skipped": len(scores.skipped),
        "Sessions that are model-labelled": len({one.session for one in analysis.reviews if one.by_model}),
    }
    return lines + [f"{what}: {count:,}." for what, count in counts.items() if count]


def _conditions(scores: Scores) -> list[str]:
    clients = {("offline" if one.client == "offline" else "a model", one.policy) for one in scores.entrants}
    return [
        *(f"Client: {client}, under the {policy} policy." for client, policy in sorted(clients)),
        *(f"Task size: {size}." for size in scores.sizes),
        f"Rates are percentages. Head: {scores.head}",
    ]
