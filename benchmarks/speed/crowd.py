"""Holds 1,000 sessions at once against a model that takes 2 s a reply.

python -m benchmarks.speed.crowd [--sessions 1000] [--steps 40] [--latency 2]
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.speed.measure import ARENA, measure, model
from replays.events import CommandFinished, SessionStarted, Submitted
from replays.log import open_log
from tests.support import Arena, write_task


def busy_ticks() -> tuple[int, int]:
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return sum(ticks) - ticks[3] - ticks[4], sum(ticks)


@click.command()
@click.option("--sessions", default=1000)
@click.option("--steps", default=40)
@click.option("--latency", default=2.0)
def main(sessions: int, steps: int, latency: float) -> None:
    with TemporaryDirectory() as name, model(steps, latency) as env:
        arena, before = Arena(folder := Path(name)), busy_ticks()
        grid = ("--repeats", sessions, "--concurrency", sessions, "--log", arena.log)
        cost = measure([*ARENA, "run", write_task(folder / "crates"), "--model", "openai/mock", *grid], folder, env)
        busy, total = (now - then for now, then in zip(busy_ticks(), before, strict=True))
        [entrant] = arena.json("score", arena.log)["entrants"]
        with open_log(arena.log) as log:
            records = list(log.records(SessionStarted, CommandFinished, Submitted))
    finished = [record for record in records if isinstance(record.event, CommandFinished)]
    all_up = max({record.session: record.at for record in reversed(finished)}.values())
    first_out = min(record.at for record in records if isinstance(record.event, Submitted))
    rate = sum(all_up < record.at <= first_out for record in finished) / max(1, first_out - all_up) * 1000
    print(f"{sessions} sessions x {steps} steps: DAQ {entrant['daq']}, {entrant['errors']} errors, {cost.wall:.1f} s")
    print(f"While all were under way: {rate:.0f} steps/s, {rate * latency / sessions:.0%} of the ideal")
    print(f"From start to end: {(steps + 1) * latency / cost.wall:.0%} of the ideal, cores {busy / total:.0%} busy")
    print(f"The arena's own process: {cost.cpu:.0f} CPU s, {cost.mib:.0f} MiB")


if __name__ == "__main__":
    main()
