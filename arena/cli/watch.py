import sys
import time
from pathlib import Path

import click

from arena.cli._shared import log_argument


@click.command(short_help="Follow a live run from another terminal.")
@log_argument
def watch(log: Path) -> None:
    """Show what each session is doing, what it has spent, and the queue. Enter opens a session's replay.

    Into a pipe or a file it prints how the run stands, once.

    \b
    Example:
      arena watch runs/first.db
    """
    from replays.log import open_log
    from replays.terminal import console
    from replays.views import watch as watching

    out = console()
    with open_log(log) as opened:
        if sys.stdin.isatty() and out.is_terminal and not out.is_dumb_terminal:
            watching.watch(opened, out, time.time)
        else:
            out.print(watching.Watch(opened, time.time).snapshot())
