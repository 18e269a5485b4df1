"""Kills runs at random points and checks each resumed run, as the tests do but ten times as often.

python -m benchmarks.kills
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.kills import kill_and_resume
from tests.support import Arena, write_task


@click.command()
@click.option("--kills", default=200)
@click.option("--seed", default=0)
def main(kills: int, seed: int) -> None:
    with TemporaryDirectory() as folder:
        repeated = kill_and_resume(Arena(Path(folder)), write_task(Path(folder, "crates")), kills, seed)
    print(f"{kills} kills: every score as undisturbed, no event lost, {repeated} calls in flight repeated")


if __name__ == "__main__":
    main()
