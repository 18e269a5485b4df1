import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli._shared import PATH, log_argument

if TYPE_CHECKING:
    from replays.log import Log


@click.command(short_help="Write a log's events, sessions or trajectories for other tools.")
@log_argument
@click.option("--format", "form", required=True, type=click.Choice(["events", "sessions", "atif"]))
@click.option("--out", required=True, type=PATH, help="A file, or - for standard output. For atif, a folder.")
def export(log: Path, form: str, out: Path) -> None:
    """Check the log's chain, and write its events as JSON Lines, its sessions as CSV, or each session as ATIF.

    \b
    Example:
      arena export runs/first.db --format sessions --out sessions.csv
    """
    from replays.log import open_log
    from replays.terminal import safe

    with open_log(log) as opened:
        written = {"events": _events, "sessions": _sessions, "atif": _atif}[form](opened, out)
    print(safe(f"{out}: {written}"), file=sys.stderr)


def _events(log: "Log", out: Path) -> str:
    from arena.cli._output import output_file
    from replays.terminal import counted
    from replays.views.export.lines import event_lines

    with output_file(out) as file:
        file.writelines(event_lines(log.verified()))
    return f"{counted(log.last, 'event')}. They hold the tasks' hidden facts."


def _sessions(log: "Log", out: Path) -> str:
    from arena.cli._output import output_file
    from replays.scoring.scores import score
    from replays.state.run import RunState
    from replays.terminal import counted
    from replays.views.export.sheet import sessions_csv

    with output_file(out) as file:
        run_state = RunState(log.verified())
        scores = score(run_state, log.head)
        file.write(sessions_csv(scores, run_state))
    unscored = sum(session.trial is None for session in scores.sessions)
    return counted(len(scores.sessions), "session") + (f", {unscored:,} of them unscored." if unscored else ".")


def _atif(log: "Log", out: Path) -> str:
    from urllib.parse import quote

    import msgspec

    from arena.cli._output import claim_folder, output_file
    from arena.errors import UsageError
    from replays.events import RunStarted
    from replays.scoring.scores import score
    from replays.state.run import RunState
    from replays.terminal import counted
    from replays.views.export.atif import trajectory
    from replays.views.replay.steps import Steps

    if out == Path("-"):
        raise UsageError("--format atif writes a file for each session, so --out must name a folder")
    run_state = RunState(log.verified())
    events = (record.event for record in log.session(None))
    versions = next((event.versions for event in events if isinstance(event, RunStarted)), {})
    started = {f"{quote(one.id, safe='')}.json": one for one in score(run_state, log.head).sessions if one.attempts}
    claim_folder(out, replacing=started)
    for name, one in started.items():
        document = trajectory(Steps(log.session(one.id)), one, run_state.entrant(one.entrant), versions, log.identity)
        with output_file(out / name) as file:
            file.write(msgspec.json.format(msgspec.json.encode(document)) + b"\n")
    waiting = len(run_state.sessions) - len(started)
    return counted(len(started), "file") + (f". {counted(waiting, 'session')} never started." if waiting else ".")
