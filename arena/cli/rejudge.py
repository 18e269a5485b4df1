import sys
from pathlib import Path

import click

from arena.cli._shared import json_option, log_argument, print_scores, references_option, warn_of_references


@click.command(short_help="Judge a log's submissions again, with today's verifiers.")
@log_argument
@click.argument("tasks", metavar="[TASK...]", nargs=-1)
@references_option
@json_option
def rejudge(log: Path, tasks: tuple[str, ...], references: str | None, as_json: bool) -> None:
    """Append new verdicts to LOG, for every task or for those named by name or folder. The old verdicts stay.

    \b
    Example:
      arena rejudge runs/first.db
    """
    import trio

    from arena.runs import rejudge as rejudging
    from arena.runs.display import Display

    scores, whole = trio.run(rejudging.rejudge, log, tasks, references, Display().say)
    warn_of_references(references, sorted({one.task for one in scores.sessions}))
    print_scores(scores, as_json)
    sys.exit(0 if whole else 1)
