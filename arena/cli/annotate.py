import shlex
import sys
from pathlib import Path
from typing import Any

import click

from arena.cli._shared import COUNT, PATH, POSITIVE, Number, log_argument, program


@click.command(short_help="Label research chains, errors and the client's misses.")
@log_argument
@click.option("--model", metavar="MODEL", help="A model to do the labelling.")
@click.option("--labels", type=PATH, metavar="FILE", help="A CSV file of labels to import instead.")
@click.option("--source", metavar="NAME", help="Whose labels they are. [default: the model's or the file's name]")
@click.option("--by-model", is_flag=True, help="The file's labels came from a model, not from people.")
@click.option("--concurrency", type=COUNT, default=8, help="Sessions at once. [default: 8]")
@click.option(
    "--window",
    type=Number(click.IntRange(min=2000)),
    default=240_000,
    metavar="CHARACTERS",
    help="The most to send at once. It shrinks if the model refuses that much. [default: 240000]",
)
@click.option("--max-cost", type=POSITIVE, metavar="USD", help="Stop at this much.")
@click.option("--again", is_flag=True, help="Also label the sessions that this source has finished.")
def annotate(log: Path, model: str | None, labels: Path | None, by_model: bool, **options: Any) -> None:
    """Append labels to LOG, for `arena analyze` and `arena report`. No score changes. Run it again to resume.

    \b
    Examples:
      arena annotate runs/first.db --model openai/gpt-5
      arena annotate runs/first.db --labels labels.csv --source "first reader"
    """
    if (model is None) == (labels is None):
        raise click.UsageError("give either --model or --labels")

    import trio

    from arena import annotate
    from arena.runs.display import Display
    from replays.terminal import counted, dollars, safe

    if labels:
        click.echo(safe(trio.run(annotate.from_sheet, log, labels, options["source"], by_model)))
        return
    outcome = trio.run(annotate.by_model, log, model or "", annotate.Options(**options), Display().say)
    cost = "an unknown sum" if outcome.dollars is None else dollars(outcome.dollars)
    already = f" {outcome.already:,} had its labels already." if outcome.already else ""
    click.echo(safe(f"{outcome.source} labelled {counted(outcome.labelled, 'session')}, for {cost}.{already}"))
    for cause, count in outcome.left.most_common(10):
        click.echo(safe(f"{counted(count, 'session')} left: {cause}"), err=True)
    if outcome.left:
        click.echo("The same command goes on from here.", err=True)
        sys.exit(1)
    click.echo(safe(f"\nNext:\n  {program()} analyze {shlex.quote(str(log))}"), err=True)
