from pathlib import Path

import click

from arena.cli._shared import CAP, json_option, logs_argument, print_scores


@click.command(short_help="Compute the scores from one log or several.")
@logs_argument
@click.option("--quality-cap", type=CAP, help="The highest Q. [default: the run's]")
@json_option
def score(logs: tuple[Path, ...], quality_cap: float | None, as_json: bool) -> None:
    """Check each log's chain, and print Feas, Q_feas and DAQ for every entrant.

    Feas is the share of sessions that broke no rule, and Q_feas is their quality, with the reference at 100. DAQ is
    the two multiplied. DAQ_2 and DAQ_3 punish failures harder, and sd is the spread between a task's repeats.

    \b
    Example:
      arena score runs/first.db --json
    """
    from replays.scoring import scores
    from replays.state.experiment import open_experiment

    with open_experiment(logs, quality_cap) as experiment:
        print_scores(scores.score(experiment.state, experiment.head), as_json)
