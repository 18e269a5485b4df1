"""Times each command that reads a log, in CPU seconds, on made-up logs of 100 steps a session.

python -m benchmarks.speed.readers 4 1705 17050
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.speed.measure import ARENA, measure

TASKS, ENTRANTS = 31, 11
COMMANDS = (
    "replay LOG 2 --step 50",
    "score LOG",
    "audit LOG",
    "analyze LOG",
    "report LOG --out report.html",
    "export LOG --format sessions --out sessions.csv",
    "export LOG --format events --out events.jsonl",
    "export LOG --format atif --out atif",
)


def column(sessions: int) -> list[str]:
    tasks, entrants = (TASKS, ENTRANTS) if sessions >= TASKS * ENTRANTS else (2, 2)
    with TemporaryDirectory() as name:
        log, repeats = Path(name, "LOG"), sessions // (tasks * entrants)
        shape = ("--tasks", tasks, "--entrants", entrants, "--repeats", repeats, "--seed", 1)
        # Made in another process, since a child's peak memory starts from its parent's.
        measure([sys.executable, "-m", "benchmarks.synthetic_log", log, *shape], log.parent)
        size = log.stat().st_size
        costs = [measure([*ARENA, *command.split()], log.parent) for command in COMMANDS]
    return [f"{sessions:,} sessions, {size / 1e6:,.0f} MB", *(f"{one.cpu:.2f} s, {one.mib:.0f} MiB" for one in costs)]


@click.command(help=__doc__)
@click.argument("sizes", nargs=-1, type=int)
def main(sizes: tuple[int, ...]) -> None:
    names = ["Command", *(f"`{command.replace(' LOG', '').partition(' --out')[0]}`" for command in COMMANDS)]
    for row in zip(names, *map(column, sizes), strict=True):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
