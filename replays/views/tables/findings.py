"""The tables that quote facts, rules, questions and objectives. They would spoil a task, so none is ever public."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from orsim.ledger import Cue
from replays.analysis.results import Analysis, ForkOutcome
from replays.scoring.scores import Scores
from replays.views.tables.table import Count, Table, columns, table

MAX_QUOTED = 100


def missed_facts(analysis: Analysis) -> Table:
    rows = (
        (one.task, one.fact, Count(len(one.sessions), where), describe(one.cue))
        for one in analysis.missed
        for where in [{"task": one.task, "missed": one.fact}]
    )
    heads = columns("text", "Task", "Fact") | columns("count", "Sessions") | columns("text", "Cue")
    note = "The cue is what should have prompted the question. Only scored sessions of the ask arm count."
    return table("missed-facts", "Required facts that were never obtained", heads, rows, note)


def broken_rules(scores: Scores, analysis: Analysis) -> Iterator[Table]:
    tasks, failures = {session.id: session.task for session in scores.sessions}, defaultdict(list)
    for failure in analysis.violations:
        failures[tasks[failure.session], failure.rule or "(none named)"].append(failure)
    yield table(
        "broken-rules",
        "The rules broken most often",
        columns("text", "Task", "Rule") | columns("count", "Sessions") | columns("text", "Causes", "For example"),
        (
            (task, rule, Count(len(some), {"task": task, "rule": rule}), causes, _quoted(some[0].message))
            for (task, rule), some in sorted(failures.items(), key=lambda item: -len(item[1]))
            for counts in [Counter(one.cause for one in some).most_common()]
            for causes in [", ".join(f"{count} {cause}" for cause, count in counts)]
        ),
    )
    yield table(
        "spoilt",
        "Better plans that were not delivered",
        columns("text", "Session", "Outcome") | columns("number", "Delivered", "Best", "At event"),
        ((one.session, one.outcome, one.objective, one.best.objective, one.best.seq) for one in analysis.spoilt),
    )


def violations(analysis: Analysis) -> Table:
    rows = (
        (one.session, one.rule, one.cause, ", ".join(one.facts), _quoted(near))
        for one in analysis.violations
        for near in [next((near.question for fate in one.fates for near in fate.nearest), "")]
    )
    heads = columns("text", "Session", "Rule", "Cause", "Facts", "A question that came near")
    return table("violations", "Broken rules", heads, rows)


def describe(cue: Cue | None) -> str | None:
    return f'{cue.file} shows "{cue.shows}". {cue.why}' if cue else None


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return line[:MAX_QUOTED] + "…" * (len(line) > MAX_QUOTED)


def forks(analysis: Analysis) -> Table:
    def change(one: ForkOutcome) -> str:
        message = f"told {', '.join(one.told)}" if one.told else one.message and f"said {one.message[:60]!r}"
        return "; ".join(filter(None, [one.model, message])) or "plain"

    kinds = columns("text", "Fork", "Change") | columns("count", "Scored") | columns("rate", "Feas", "DAQ", "Gain")
    rows = ((one.entrant, change(one), one.sessions, one.feasibility, one.daq, one.gain) for one in analysis.forks)
    return table("forks", "Forks", kinds, rows, "Gain is DAQ less that of the plain forks of the same step.")
