import sys
from pathlib import Path

import click

from arena.cli._shared import CAP, json_option, logs_argument, print_scores
from arena.errors import UsageError


@click.command(short_help="Compute the scores from one log or several.")
@logs_argument
@click.option("--quality-cap", type=CAP, help="The highest Q. [default: the run's]")
@click.option("--format", "form", type=click.Choice(["markdown", "latex", "csv"]), help="Print a table to take away.")
@json_option
def score(logs: tuple[Path, ...], quality_cap: float | None, form: str | None, as_json: bool) -> None:
    """Check each log's chain, and print Feas, Q_feas and DAQ for every entrant.

    Feas is the share of sessions that broke no rule, and Q_feas is their quality, with the reference at 100. DAQ is
    the two multiplied. DAQ_2 and DAQ_3 punish failures harder, and sd is the spread between a task's repeats.

    \b
    Example:
      arena score runs/first.db --json
    """
    from replays.scoring import scores
    from replays.state.experiment import open_experiment

    if form and as_json:
        raise UsageError("choose --format or --json, not both")
    with open_experiment(logs, quality_cap) as experiment:
        result = scores.score(experiment.state, experiment.head)
    if not form:
        print_scores(result, as_json)
        return
    from replays.scoring.scoreboard import warnings
    from replays.terminal import safe
    from replays.views.tables.scores import written

    sys.stdout.buffer.write(written(result, experiment.state, form).encode())
    sys.stderr.writelines(f"{safe(line)}\n" for line in warnings(result))
