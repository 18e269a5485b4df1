from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli._shared import PATH, Number, json_option

if TYPE_CHECKING:
    from arena.runs.plan import Plan


@click.command(short_help="Go on from a step of a session, with something changed.")
@click.argument("parent", metavar="LOG", type=PATH)
@click.argument("session")
@click.option("--step", type=int, required=True, metavar="N", help="The last step to keep, as `replay` numbers them.")
@click.option("--log", type=PATH, help="The file to create. [default: runs/DATE-TIME.db]")
@click.option("--model", metavar="MODEL", help="Another model, to take over the conversation.")
@click.option("--say", metavar="TEXT", help="A message to the agent.")
@click.option("--tell", multiple=True, metavar="FACT", help="The id of a hidden fact to hand over.")
@click.option("--repeats", type=Number(click.IntRange(1, 1000)), default=1, help="Forks to play. [default: 1]")
@click.option("--task", "places", multiple=True, metavar="DIR", help="Where a task that has moved is now.")
@json_option
def fork(
    parent: Path,
    session: str,
    step: int,
    log: Path | None,
    model: str | None,
    say: str | None,
    tell: tuple[str, ...],
    repeats: int,
    places: tuple[str, ...],
    as_json: bool,
) -> None:
    """Play a `shell` session on from just after a step, in a new log. LOG stays as it is.

    To learn what a change does, fork the same step with it and without it, and give both logs to `analyze`.

    \b
    Example:
      arena fork runs/first.db 3 --step 12 --repeats 5 --log plain.db
      arena fork runs/first.db 3 --step 12 --repeats 5 --log told.db --tell weight
      arena analyze plain.db told.db
    """
    from arena.cli._running import run_and_exit
    from arena.errors import UsageError
    from arena.runs.display import Display
    from arena.runs.fork import Change, plan_fork
    from arena.runs.startup import log_path
    from replays.events import Forked
    from replays.log import open_log

    if say is not None and not (say.strip() and say.encode(errors="replace").decode() == say):
        raise UsageError("--say needs some UTF-8 text")
    with open_log(parent) as opened:

        def planner(_: object) -> "Plan":
            plan = plan_fork(opened, session, step, Change(model, say, tell), repeats, places)
            if isinstance(forked := plan.copied[-1].event, Forked) and forked.not_restored:
                Display().say(f"Not restored, as the agent is told: {'; '.join(forked.not_restored)}.")
            return plan

        run_and_exit(log_path(log, extend=False), planner, as_json, new=True)
