"""Sessions as CSV."""

import csv
import io

from replays.scoring.scores import EntrantScore, Scores, SessionScore
from replays.state.run import RunState
from replays.terminal import safe

COLUMNS = (
    *("id", "entrant", "agent", "model", "arm", "scripted", "task", "scenario", "problem_class", "repeat"),
    *("outcome", "feasible", "z", "quality", "objective", "reference", "capped", "ending", "cause", "attempts"),
    *("questions", "model_calls", "input_tokens", "output_tokens", "cost_usd", "cost_is_lower_bound", "cpu_seconds"),
)


def sessions_csv(scores: Scores, run_state: RunState) -> bytes:
    entrants = {entrant.name: entrant for entrant in scores.entrants}
    rows = (_row(session, entrants[session.entrant], run_state) for session in scores.sessions)
    sheet = io.StringIO()
    csv.writer(sheet).writerows([COLUMNS, *rows])
    return sheet.getvalue().encode()


def _row(session: SessionScore, entrant: EntrantScore, run_state: RunState) -> list[object]:
    trial, task, spend = session.trial, run_state.tasks[session.task], run_state.sessions[session.id].spend["agent"]
    values = {name: getattr(entrant, name) for name in ("agent", "model", "arm", "scripted")}
    values |= {"scenario": task.scenario, "problem_class": task.problem_class}
    # An unscored session's cells stay empty, which averages skip.
    values |= {"feasible": trial and trial.feasible, "z": trial and trial.z}
    values |= {"cost_is_lower_bound": bool(spend.lost or spend.unmetered)}
    return [_cell(values[name] if name in values else getattr(session, name)) for name in COLUMNS]


def _cell(value: object) -> object:
    if isinstance(value, str):
        text = safe(value)
        # A spreadsheet would run these as formulas.
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return int(value) if isinstance(value, bool) else value
