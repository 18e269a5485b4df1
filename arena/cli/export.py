import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli._shared import PATH, Number, logs_argument

if TYPE_CHECKING:
    from replays.log import Log

TABLES = ("sessions", "questions", "violations")


@click.command(short_help="Write events, tables or trajectories for other tools.")
@logs_argument
@click.option("--format", "form", required=True, type=click.Choice(["events", *TABLES, "atif", "chat"]))
@click.option("--out", required=True, type=PATH, help="A file, or - for standard output. For atif, a folder.")
@click.option(
    "--min-reward", type=Number(click.FloatRange(0)), metavar="Z", help="For chat: the least to keep, as 0.9."
)
def export(logs: tuple[Path, ...], form: str, out: Path, min_reward: float | None) -> None:
    """Check each log's chain, and write what it holds for other tools.

    The events are JSON Lines. Sessions, questions and violations are CSV. atif is a trajectory for each session.
    chat is JSON Lines of the scored sessions' conversations, to train on.

    \b
    Example:
      arena export runs/first.db --format sessions --out sessions.csv
    """
    from replays.state.experiment import open_logs
    from replays.terminal import safe

    if min_reward is not None and form != "chat":
        raise click.UsageError("--min-reward goes with --format chat")
    with open_logs(logs) as opened:
        if form == "chat":
            written = _chat(min_reward, opened, out)
        else:
            written = {"events": _events, "atif": _atif}.get(form, partial(_table, form))(opened, out)
    print(safe(f"{out}: {written}"), file=sys.stderr)


def _events(logs: "list[Log]", out: Path) -> str:
    from arena.cli._output import output_file
    from replays.terminal import counted
    from replays.views.export.lines import event_lines

    with output_file(out) as file:
        for number, log in enumerate(logs, 1):
            file.writelines(event_lines(log.verified(), number if len(logs) > 1 else None))
    return f"{counted(sum(log.last for log in logs), 'event')}. They hold the tasks' hidden facts."


def _table(kind: str, logs: "list[Log]", out: Path) -> str:
    from arena.cli._output import output_file
    from replays.state.experiment import Experiment
    from replays.terminal import counted
    from replays.views.export import rows

    with output_file(out) as file:
        found = getattr(rows, kind)(Experiment(logs))
        file.write(rows.as_csv(kind, found))
    count = counted(len(found), kind.removesuffix("s"))
    if kind != "sessions":
        return f"{count}. They give away the tasks' hidden facts."
    unscored = sum(row["feasible"] is None for row in found)
    return count + (f", {unscored:,} of them unscored." if unscored else ".")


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


def _chat(least: float | None, logs: "list[Log]", out: Path) -> str:
    import msgspec

    from arena.chat_export import conversations
    from arena.cli._output import output_file
    from replays.scoring.scores import score
    from replays.state.experiment import Experiment
    from replays.terminal import counted

    experiment, written = Experiment(logs), list[str]()
    sessions = score(experiment.state, experiment.head).sessions
    with output_file(out) as file:
        for one in sessions:
            if (trial := one.trial) and (least is None or (trial.z is not None and trial.z >= least)):
                for row in conversations(experiment, one):
                    file.write(msgspec.json.encode(row) + b"\n")
                    written.append(one.id)
    return f"{counted(len(written), 'conversation')}, from {len({*written}):,} of {counted(len(sessions), 'session')}."


def _versions(log: "Log") -> dict[str, str]:
    """Each as it first was. An entrant that was added later brought its own."""
    from replays.events import RunResumed, RunStarted

    starts = [record.event for record in log.session(None) if isinstance(record.event, RunStarted | RunResumed)]
    return {name: version for start in reversed(starts) for name, version in start.versions.items()}
