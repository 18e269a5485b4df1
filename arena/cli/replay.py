import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli._shared import PATH, json_option, print_json
from arena.errors import UsageError

if TYPE_CHECKING:
    from replays.log import Log
    from replays.views.replay.session import Replay


@click.command(short_help="Step through a session.")
@click.argument("words", metavar="LOG... [SESSION]", nargs=-1, required=True)
@click.option("--step", type=int, metavar="N", help="Print this step alone, in full.")
@click.option("--workspace", type=PATH, metavar="DIR", help="Write the files as they were after --step, or at the end.")
@click.option("--follow", is_flag=True, help="Open the viewer at the newest step, and keep up with a live run.")
@json_option
def replay(words: tuple[str, ...], step: int | None, workspace: Path | None, follow: bool, as_json: bool) -> None:
    """Show a session step by step or, with no SESSION, list the sessions.

    On a terminal this opens a viewer. Into a pipe or a file it prints every step.

    \b
    Examples:
      arena replay runs/first.db 1
      arena replay runs/first.db 1 --step 4 --workspace then
      arena replay runs/first.db runs/second.db 2:1
    """
    from replays.state.experiment import open_logs
    from replays.terminal import console
    from replays.views.replay.session import find_replay

    paths, session = _split(words)
    viewing = sys.stdin.isatty() and sys.stdout.isatty() and not console().is_dumb_terminal
    viewing = viewing and step is None and not (workspace or as_json)
    if session is None and (step is not None or workspace or follow):
        raise UsageError("--step, --workspace and --follow need a SESSION")
    if follow and not viewing:
        raise UsageError("--follow needs a terminal, and does not go with --step, --workspace or --json")
    with open_logs(paths) as logs:
        if session is None:
            _list(logs, as_json)
        elif workspace:
            _restore(find_replay(logs, session), step, workspace, as_json)
        elif viewing:
            from replays.views.replay.viewer import view

            view(find_replay(logs, session), console(), follow)
        else:
            _print(find_replay(logs, session), step, as_json)


def _split(words: tuple[str, ...]) -> tuple[list[Path], str | None]:
    """The last word is a session if it looks like an id, or else if it could not be a path."""
    *rest, last = words
    if rest and (re.fullmatch(r"[0-9:]+", last) or not (Path(last).exists() or re.search("[./]", last))):
        return list(map(Path, rest)), last
    return list(map(Path, words)), None


def _list(logs: "list[Log]", as_json: bool) -> None:
    from replays.scoring.scores import score
    from replays.state.experiment import Experiment
    from replays.terminal import console
    from replays.views.replay.text import listing

    experiment = Experiment(logs)
    sessions = score(experiment.state, experiment.head).sessions
    if as_json:
        print_json({"sessions": sessions})
    else:
        console().print(listing(sessions) if sessions else "This log holds no sessions.")


def _print(replay: "Replay", number: int | None, as_json: bool) -> None:
    from replays.terminal import console
    from replays.views.replay import text
    from replays.views.replay.steps import document

    steps = replay.steps if number is None else [replay.step(number)]
    if as_json:
        print_json({"session": replay.score, "steps": [document(step) for step in steps]})
        return
    out = console()
    text.show(out, [text.heading(replay.score, replay.steps)])
    for step in steps:
        out.line()
        text.show(out, [text.headline(step, replay.steps), *text.details(step, wire=number is not None)])


def _restore(replay: "Replay", number: int | None, folder: Path, as_json: bool) -> None:
    from arena.cli._output import claim_folder
    from replays.terminal import counted
    from replays.views.replay.restore import write_out
    from replays.views.replay.text import one_line

    files = replay.steps.files_after(None if number is None else replay.step(number))
    claim_folder(folder)
    missing = dict(write_out(files, folder))
    if as_json:
        print_json({"written": sorted(files.keys() - missing), "left_out": missing})
        return
    print(one_line(f"Wrote {counted(len(files) - len(missing), 'file')} into {folder}"))
    for path, reason in missing.items():
        print(one_line(f"Left out {path}: {reason}"))
