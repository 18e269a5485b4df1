from pathlib import Path

import click

from arena.cli._shared import Number, json_option, logs_argument, print_json


@click.command(short_help="Show when agents asked, why they failed, and how sure the scores are.")
@logs_argument
@click.option("--seed", type=Number(click.IntRange(0, 2**32 - 1)), default=0, help="Seeds the bootstrap. [default: 0]")
@json_option
def analyze(logs: tuple[Path, ...], seed: int, as_json: bool) -> None:
    """Compute every analysis from one log or several: stages, causes, research chains, errors and statistics.

    \b
    Example:
      arena analyze runs/first.db runs/second.db
    """
    from replays.analysis import experiment as analysis
    from replays.state.experiment import open_experiment

    with open_experiment(logs, every_core=True) as experiment:
        result = analysis.analyze(experiment, seed)
    if as_json:
        print_json(result)
    else:
        from replays.scoring.scores import score
        from replays.terminal import console
        from replays.views.tables.summary import summary

        console().print(summary(score(experiment.state, experiment.head), result))
