"""Times the offline client and the readers beside another release's, which is a checkout with its `.venv`.

python -m benchmarks.speed.against_release ../or-arena-0.1.0
"""

import json
import subprocess
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.selector.labelled import labelled
from benchmarks.speed.measure import measure
from benchmarks.speed.readers import ENTRANTS, TASKS

OWN_CODE = {"PYTHONPATH": ""}  # Or `measure` would give both releases this checkout's.
READERS = "score LOG", "audit LOG", "analyze LOG", "report LOG --out report.html"
# Each task's first question is not timed, since it embeds the ledger.
ASKER = """
import json, sys, time, trio
from orsim.client import Client
from orsim.controller import Policy
from scenarios.load import load_tasks

seconds = []
for name, questions in json.load(sys.stdin).items():
    [task] = load_tasks([name], "demo")
    client = Client(task.ledger, task.brief, Policy("paper", 200))
    trio.run(client.answer, "How long does loading take on a Sunday?", ())
    for question in questions:
        began = time.process_time()
        trio.run(client.answer, question, ())
        seconds.append(time.process_time() - began)
print(sum(seconds) / len(seconds))
"""


def question_cpu(python: Path, folder: Path) -> float:
    asked = {one.name: list(one.questions) for one in islice(labelled("held-out/bundled"), 3)}
    return float(subprocess.check_output([python, "-c", ASKER], cwd=folder, input=json.dumps(asked), text=True))


def row(name: str, now: float, then: float) -> None:
    print(f"| {name} | {now:.3g} | {then:.3g} | {then / now:.1f}x |", flush=True)


@click.command(help=__doc__)
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(checkout: Path) -> None:
    pythons = Path(sys.executable), checkout / ".venv/bin/python"
    with TemporaryDirectory() as name:
        folder = Path(name)
        row("The offline client's CPU for a question (s)", *(question_cpu(python, folder) for python in pythons))
        # The older release writes the log, so that both can read it.
        shape = "--tasks", TASKS, "--entrants", ENTRANTS, "--repeats", 5, "--seed", 1
        measure([pythons[1], "-m", "benchmarks.synthetic_log", folder / "LOG", *shape], checkout, OWN_CODE)
        for command in READERS:
            costs = (measure([python, "-m", "arena", *command.split()], folder, OWN_CODE) for python in pythons)
            row(f"`{command.split()[0]}` of 1,705 sessions (s)", *(cost.wall for cost in costs))


if __name__ == "__main__":
    main()
