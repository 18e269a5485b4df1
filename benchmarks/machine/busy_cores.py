"""Are the cores busy while sessions queue, and does a look wait for a solve?

Sessions think, look and solve in the proportions of a frontier model's plays of the suite, but far faster.

python -m benchmarks.machine.busy_cores
"""

import random
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

from benchmarks.speed.crowd import busy_ticks
from replays.events import CommandFinished, CommandStarted
from replays.log import open_log
from tests.mocks import ModelServer, steps
from tests.support import BEST, Arena, deliver, write_task

LOOK = "cd /input; find . -type f | xargs wc -l; head -5 brief.md"


def solve(seconds: float) -> str:
    return f"python -c 'import time\nend = time.monotonic() + {seconds:.2f}\nwhile time.monotonic() < end: pass'"


@click.command()
@click.option("--sessions", default=64)
def main(sessions: int) -> None:
    dice = random.Random(0)
    script = steps(
        LOOK,
        "python -c 'import pandas'",
        lambda asked: asked.run(solve(dice.uniform(0.2, 3))),
        LOOK,
        lambda asked: asked.run(f"({solve(dice.uniform(0.2, 2))}; touch ended) &"),
        "until [ -e ended ]; do sleep 0.5; done",
        deliver(BEST),
    )

    def think(asked):
        time.sleep(dice.uniform(0.2, 2))
        return script(asked)

    with TemporaryDirectory() as folder, ModelServer(think) as server:
        arena, busy, total = Arena(Path(folder)), 0, 0
        grid = ("--model", "openai/mock", "--repeats", sessions, "--concurrency", sessions, "--log", arena.log)
        env = server.env | {"ARENA_LOCKS": str(locks := arena.folder / "locks")}
        with arena.start("run", write_task(arena.folder / "crates"), *grid, env=env) as run:
            began, before = time.monotonic(), busy_ticks()
            while run.poll() is None:
                time.sleep(0.1)
                now = busy_ticks()
                if any(locks.glob("*/queue/*")):
                    busy, total = busy + now[0] - before[0], total + now[1] - before[1]
                before = now
        [entrant], started, looks = arena.json("score", arena.log)["entrants"], {}, []
        with open_log(arena.log) as log:
            for record in log.records(CommandStarted, CommandFinished):
                if isinstance(record.event, CommandStarted):
                    started[record.session] = record
                elif started[record.session].event.command == LOOK:
                    looks.append(record.at - started[record.session].at)
    print(f"{sessions} sessions: DAQ {entrant['daq']}, {entrant['errors']} errors, {time.monotonic() - began:.0f} s")
    print(f"While there was a queue, the cores were {busy / total:.0%} busy")
    print(f"A look took {median(looks):.0f} ms at the median, and {max(looks)} ms at most")


if __name__ == "__main__":
    main()
