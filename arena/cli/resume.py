from pathlib import Path
from typing import Any

import click

from arena.cli._shared import COUNT, POSITIVE, json_option, log_argument


@click.command(short_help="Go on with a run that was stopped, or that has errors.")
@log_argument
@click.option("--task", "places", multiple=True, metavar="DIR", help="Where tasks that have moved are now.")
@click.option("--concurrency", type=COUNT, help="Sessions at once.")
@click.option("--max-attempts", type=COUNT, help="Attempts that a session may waste. [default: 5]")
@click.option("--max-run-cost", type=POSITIVE, metavar="USD", help="For the whole run, with what is already spent.")
@json_option
def resume(log: Path, places: tuple[str, ...], as_json: bool, **changes: Any) -> None:
    """Play the sessions of LOG that are unfinished or ended in error. Judged sessions stay as they are.

    \b
    Example:
      arena resume runs/first.db
    """
    from functools import partial

    from arena.cli._running import run_and_exit
    from arena.runs.resume import plan_resume

    run_and_exit(log, partial(plan_resume, changes, places), as_json)
