import sys
from pathlib import Path

import click

from arena.cli._shared import PATH, logs_argument


@click.command(short_help="Write one HTML page with the scores, the analyses and every session's replay.")
@logs_argument
@click.option("--out", required=True, type=PATH, metavar="FILE.html", help="The page to write.")
def report(logs: tuple[Path, ...], out: Path) -> None:
    """Check each log's chain, and write a page that needs no network. It holds the tasks' hidden facts.

    \b
    Example:
      arena report runs/first.db --out report.html
    """
    from arena.cli._output import output_file
    from replays.state.experiment import open_experiment
    from replays.terminal import counted, safe
    from replays.views.report.page import page

    with output_file(out) as file, open_experiment(logs) as experiment:
        file.writelines(piece.encode() for piece in page(experiment))
    sessions = counted(len(experiment.state.sessions), "session")
    print(safe(f"{out}: {sessions}. The page holds the tasks' hidden facts."), file=sys.stderr)
