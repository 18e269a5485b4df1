import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli._shared import PATH, logs_argument

if TYPE_CHECKING:
    from replays.log import Log


@click.command(short_help="Write events, sessions or trajectories for other tools.")
@logs_argument
@click.option("--format", "form", required=True, type=click.Choice(["events", "sessions", "atif"]))
@click.option("--out", required=True, type=PATH, help="A file, or - for standard output. For atif, a folder.")
def export(logs: tuple[Path, ...], form: str, out: Path) -> None:
    """Check each log's chain, and write the events as JSON Lines, the sessions as CSV, or each session as ATIF.

    \b
    Example:
      arena export runs/first.db --format sessions --out sessions.csv
    """
    from replays.state.experiment import open_logs
    from replays.terminal import safe

    with open_logs(logs) as opened:
        written = {"events": _events, "sessions": _sessions, "atif": _atif}[form](opened, out)
    print(safe(f"{out}: {written}"), file=sys.stderr)


def _events(logs: "list[Log]", out: Path) -> str:
    from arena.cli._output import output_file
    from replays.terminal import counted
    from replays.views.export.lines import event_lines

    with output_file(out) as file:
        for number, log in enumerate(logs, 1):
            file.writelines(event_lines(log.verified(), number if len(logs) > 1 else None))
    return f"{counted(sum(log.last for log in logs), 'event')}. They hold the tasks' hidden facts."


def _sessions(logs: "list[Log]", out: Path) -> str:
    from arena.cli._output import output_file
    from replays.scoring.scores import score
    from replays.state.experiment import Experiment
    from replays.terminal import counted
    from replays.views.export.sheet import sessions_csv

    with output_file(out) as file:
        experiment = Experiment(logs)
        scores = score(experiment.state, experiment.head)
        file.write(sessions_csv(scores, experiment.state))
    unscored = sum(session.trial is None for session in scores.sessions)
    return counted(len(scores.sessions), "session") + (f", {unscored:,} of them unscored." if unscored else ".")


def _atif(logs: "list[Log]", out: Path) -> str:
    from urllib.parse import quote

    import msgspec

    from arena.cli._output import claim_folder, output_file
    from arena.errors import UsageError
    from replays.scoring.scores import score
    from replays.state.experiment import Experiment
    from replays.terminal import counted
    from replays.views.export.atif import trajectory
    from replays.views.replay.steps import Steps

    if out == Path("-"):
        raise UsageError("--format atif writes a file for each session, so --out must name a folder")
    experiment = Experiment(logs)
    run_state, scores = experiment.state, score(experiment.state, experiment.head)
    versions = {log: _versions(log) for log in logs}
    started = {f"{quote(one.id, safe=':')}.json": one for one in scores.sessions if one.attempts}
    claim_folder(out, replacing=started)
    for name, one in started.items():
        log, own = experiment.locate(one.id)
        document = trajectory(Steps(log.session(own)), one, run_state.entrant(one.entrant), versions[log], log.identity)
        with output_file(out / name) as file:
            file.write(msgspec.json.format(msgspec.json.encode(document)) + b"\n")
    waiting = len(run_state.sessions) - len(started)
    return counted(len(started), "file") + (f". {counted(waiting, 'session')} never started." if waiting else ".")


def _versions(log: "Log") -> dict[str, str]:
    """Each as it first was. An entrant that was added later brought its own."""
    from replays.events import RunResumed, RunStarted

    starts = [record.event for record in log.session(None) if isinstance(record.event, RunStarted | RunResumed)]
    return {name: version for start in reversed(starts) for name, version in start.versions.items()}
