"""Fills in the report's template."""

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files

import jinja2
from markupsafe import Markup

from replays.analysis.experiment import analyze
from replays.scoring import metrics
from replays.scoring.scoreboard import conditions
from replays.scoring.scores import Scores, SessionScore, score
from replays.state.experiment import Experiment
from replays.terminal import counted, dollars, percent, safe
from replays.views.report.charts import hue
from replays.views.report.figures import broken_rules, figures
from replays.views.report.packing import packed


def page(experiment: Experiment) -> Iterator[str]:
    """In pieces, so that only one session is in memory at a time."""
    scores, analysis = score(experiment.state, experiment.head), analyze(experiment)
    entrants = sorted(scores.entrants, key=lambda one: (one.daq is None, -(one.daq or 0), -(one.feasibility or 0)))
    order = [entrant.name for entrant in entrants]
    script = _asset("report.js")
    ks = [set(one.all_pass) for one in analysis.statistics.entrants if one.all_pass]
    return _template().generate(
        scores=scores,
        analysis=analysis,
        entrants=entrants,
        tasks=experiment.state.tasks,
        hues={name: hue(position) for position, name in enumerate(order)},
        statistics={one.entrant: one for one in analysis.statistics.entrants},
        k=max(set.intersection(*ks)) if ks else 1,
        outcomes=Counter(session.outcome for session in scores.sessions),
        warnings=analysis.notes,
        conditions=conditions(scores),
        figures=figures(scores, analysis, order),
        rules=broken_rules(scores, analysis),
        grid=_grid(scores),
        packed=packed(experiment, scores, analysis),
        style=_asset("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _grid(scores: Scores) -> dict[tuple[str, str], tuple[list[SessionScore], float | None]]:
    """By task and entrant, the sessions and their DAQ."""
    cells = defaultdict(list)
    for session in scores.sessions:
        cells[session.task, session.entrant].append(session)
    return {key: (some, metrics.daq(trial for one in some if (trial := one.trial))) for key, some in cells.items()}


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: safe(value) if type(value) is str else value,
    )
    environment.filters |= {"counted": counted, "dollars": dollars, "percent": percent}
    return environment.get_template("report.html")


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))
