"""Sessions, questions and violations as flat rows, for CSV and for the Python API."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from replays.analysis.experiment import analyze_one
from replays.analysis.results import SessionAnalysis
from replays.analysis.session import required_facts
from replays.scoring.scores import SessionScore, score
from replays.state.attempt import counted, exchanges, worked
from replays.state.experiment import Experiment
from replays.views.tables.findings import describe
from replays.views.tables.formats import csv_text

Row = dict[str, Any]

_PLACE = ("session", "entrant", "arm", "task", "repeat", "outcome")
COLUMNS = {
    "sessions": (
        *("id", "entrant", "agent", "model", "arm", "scripted", "task", "scenario", "problem_class", "repeat"),
        *("outcome", "feasible", "z", "quality", "objective", "reference", "capped", "ending", "cause", "attempts"),
        *("questions", "model_calls", "input_tokens", "output_tokens", "cost_usd", "cost_is_lower_bound"),
        *("cpu_seconds", "working_seconds", "facts_required", "facts_obtained", "facts_missed"),
        *("cases", "case_outcomes", "case_objectives", "trusted"),
    ),
    "questions": (
        *(*_PLACE, "seq", "stage", "question", "reply", "selected", "disclosed", "withheld"),
        *("taught", "useful", "resolved"),
    ),
    "violations": (*_PLACE, "rule", "cause", "category", "facts", "cases", "count", "message", "cue"),
}
SEPARATOR = "; "  # Between the items of a list, which a flat row holds as text.


def sessions(experiment: Experiment) -> list[Row]:
    scores = score(experiment.state, experiment.head)
    rows = []
    for session in scores.sessions:
        trial, task, state = session.trial, experiment.state.tasks[session.task], experiment.state.sessions[session.id]
        entrant, records = experiment.state.entrant(session.entrant), counted(experiment.records(session.id))
        obtained, missed = required_facts(records, task, entrant.arm)
        cases = state.verdicts[-1].cases if state.verdicts else ()
        values = {
            "model": entrant.model and entrant.model.name,
            "scenario": task.scenario,
            "problem_class": task.problem_class,
            # An unscored session's cells stay empty, which averages skip.
            "feasible": trial and trial.feasible,
            "z": trial and trial.z,
            "cost_is_lower_bound": bool(state.spend["agent"].lost or state.spend["agent"].unmetered),
            "working_seconds": round(worked(records), 3),
            "facts_required": len(obtained) + len(missed),
            "facts_obtained": len(obtained),
            "facts_missed": missed,
            "cases": [one.case for one in cases],
            "case_outcomes": [one.outcome for one in cases],
            "case_objectives": [f"{one.case}={one.objective}" for one in cases if one.objective is not None],
        }
        rows.append(_row("sessions", values, session, entrant))
    return rows


def questions(experiment: Experiment) -> list[Row]:
    rows = []
    for session, analysis, place in _analyzed(experiment):
        asked = exchanges(experiment.records(session.id)) if analysis.questions else {}
        for question in analysis.questions:
            exchange = asked[question.seq]
            withheld = [f"{one.fact} ({one.reason})" for one in exchange.withheld]
            values = place | {"withheld": withheld, "useful": bool(question.taught)}
            rows.append(_row("questions", values, question, exchange))
    return rows


def violations(experiment: Experiment) -> list[Row]:
    return [
        _row("violations", place | {"cue": [describe(fate.cue) for fate in failure.fates if fate.cue]}, failure)
        for _, analysis, place in _analyzed(experiment)
        for failure in analysis.violations
    ]


def as_csv(kind: str, rows: Sequence[Row]) -> bytes:
    return csv_text([COLUMNS[kind], *(row.values() for row in rows)]).encode()


def _analyzed(experiment: Experiment) -> Iterator[tuple[SessionScore, SessionAnalysis, Row]]:
    for one in score(experiment.state, experiment.head).sessions:
        place = one.id, one.entrant, experiment.state.entrant(one.entrant).arm, one.task, one.repeat, one.outcome
        yield one, analyze_one(experiment, one.id), dict(zip(_PLACE, place, strict=True))


def _row(kind: str, values: Mapping[str, object], *sources: object) -> Row:
    """A column that `values` lacks is a field of one of the `sources`."""
    row = {}
    for name in COLUMNS[kind]:
        value = values[name] if name in values else next(getattr(one, name) for one in sources if hasattr(one, name))
        row[name] = SEPARATOR.join(value) if isinstance(value, list | tuple) else value
    return row
