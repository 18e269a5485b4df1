import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli._shared import PATH, logs_argument
from arena.errors import UsageError

if TYPE_CHECKING:
    from replays.views.report.content import Content


@click.command(short_help="Write one HTML page with the scores, the analyses and every session's replay.")
@logs_argument
@click.option("--out", type=PATH, metavar="FILE.html", help="The page to write.")
@click.option("--public", is_flag=True, help="Only scores, statistics and counts, so that it can be published.")
@click.option("--figures", type=PATH, metavar="DIR", help="Write each table and chart into this folder.")
def report(logs: tuple[Path, ...], out: Path | None, public: bool, figures: Path | None) -> None:
    """Check each log's chain, and write a page that needs no network. Unless --public, it holds the hidden facts.

    \b
    Examples:
      arena report runs/first.db --out report.html
      arena report runs/first.db --public --out results.html --figures paper/figures
    """
    from arena.cli._output import output_file
    from replays.analysis.experiment import analyze
    from replays.scoring.scores import score
    from replays.state.experiment import open_experiment
    from replays.terminal import counted, safe
    from replays.views.report.content import full_content, public_content
    from replays.views.report.packing import packed
    from replays.views.report.page import page

    if not (out or figures):
        raise UsageError("say what to write: --out FILE.html, --figures DIR, or both")
    secrets = "It holds none of the tasks' hidden facts." if public else "It holds the tasks' hidden facts."
    with open_experiment(logs, every_core=True) as experiment:
        scores, analysis = score(experiment.state, experiment.head), analyze(experiment)
        content = (public_content if public else full_content)(scores, analysis)
        if figures:
            print(safe(f"{figures}: {_write_figures(content, figures, public)} {secrets}"), file=sys.stderr)
        if out:
            with output_file(out) as file:
                sessions = None if public else packed(experiment, scores, analysis)
                file.writelines(piece.encode() for piece in page(content, sessions))
            print(safe(f"{out}: {counted(len(scores.sessions), 'session')}. {secrets}"), file=sys.stderr)


def _write_figures(content: "Content", folder: Path, public: bool) -> str:
    from arena.cli._output import claim_folder, output_file
    from replays.terminal import counted
    from replays.views.report.files import can_convert, files

    made = dict(files(content))
    if public:  # A file left from a full report would be published with the rest.
        claim_folder(folder, replacing=made)
    for name, data in made.items():
        with output_file(folder / name) as file:
            file.write(data)
    hint = "" if can_convert() else " For charts as PNG and PDF too, install or-arena[figures]."
    return f"{counted(len(made), 'file')}.{hint}"
