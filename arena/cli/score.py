from pathlib import Path

import click

from arena.cli._shared import json_option, logs_argument, print_json


@click.command(short_help="Compute the scores from a log.")
@logs_argument
@json_option
def score(logs: tuple[Path, ...], as_json: bool) -> None:
    """Check each log's chain, and print Feas, Q_feas and DAQ for its entrants.

    \b
    Example:
      arena score runs/first.db --json
    """
    from replays import scores
    from replays.log import open_log
    from replays.tally import Tally

    with open_log(logs[0]) as log:
        result = scores.score(Tally(log.verified()), log.head)
    if as_json:
        print_json(result)
    else:
        from replays.scoreboard import scoreboard
        from replays.terminal import console

        console().print(scoreboard(result))
