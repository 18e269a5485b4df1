"""The same workload on the arena, with its defaults, and on Inspect AI, in turn.

python -m benchmarks.speed.side_by_side [--rounds 3] [--steps 20 --steps 100]
"""

import json
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import trio
from uv import find_uv_bin

from benchmarks.speed.measure import ARENA, Cost, measure, medians, model
from benchmarks.speed.model import step
from sandboxes.cache import built
from sandboxes.launchers import make_launcher
from sandboxes.sandbox import open_sandbox
from sandboxes.spec import Resources, Spec
from tests.support import Arena, write_task

PEER = "inspect-ai==0.3.299"
SESSIONS = 64


def install_peer(folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    install = [find_uv_bin(), "pip", "install", "--quiet", "--compile-bytecode", "--python", folder]
    subprocess.run([*install, PEER, "openai"], check=True)


def one_round(inspect: Path, folder: Path, lengths: tuple[int, ...]) -> dict[tuple[str, object], Cost]:
    task, costs = write_task(folder / "crates"), {}
    shutil.copy(Path(__file__).with_name("peer.py"), folder)
    for steps in lengths:
        ours = ("run", task, "--model", "openai/mock", "--repeats", SESSIONS, "--concurrency", SESSIONS)
        theirs = ["eval", "peer.py", f"-Tsessions={SESSIONS}", "--model=openai-api/mock/mock", "--display=none"]
        theirs += [f"--max-{what}={SESSIONS}" for what in ("connections", "samples", "sandboxes", "subprocesses")]
        with model(steps) as env:
            costs["arena", steps] = measure([*ARENA, *ours, "--log", f"{steps}.db"], folder, env)
            costs["peer", steps] = measure([inspect, *theirs, "--log-dir", steps], folder, env, tree=True)
            if steps == lengths[-1]:  # In a run of its own, since to look over 450 processes would slow the timed one.
                costs["arena", "memory"] = measure([*ARENA, *ours, "--log", "memory.db"], folder, env, tree=True)
                costs["peer", "memory"] = costs["peer", steps]
        [log] = (folder / str(steps)).glob("*.eval")
        check(inspect, log, Arena(folder).json("score", f"{steps}.db"), steps)
        costs["floor", steps] = Cost(trio.run(bare_ssh, steps), 0, 0)
    costs["arena", "score"] = measure([*ARENA, "score", f"{steps}.db"], folder)
    costs["peer", "score"] = measure([inspect, "score", log, "--action", "overwrite", "--overwrite"], folder, env)
    costs["arena", "help"] = measure([*ARENA, "--help"], folder)
    costs["peer", "help"] = measure([inspect, "--help"], folder)
    return costs


def check(inspect: Path, log: Path, scores: dict, steps: int) -> None:
    """Both must have done the whole job."""
    [ours] = scores["entrants"]
    assert (ours["daq"], ours["model_calls"]) == (1, SESSIONS * (steps + 1)), ours
    theirs = json.loads(subprocess.check_output([inspect, "log", "dump", "--header-only", log]))["results"]
    assert (theirs["completed_samples"], theirs["scores"][0]["metrics"]["accuracy"]["value"]) == (SESSIONS, 1), theirs


async def bare_ssh(steps: int) -> float:
    """The same sandboxes and commands, with no model, log or judge."""

    async def session() -> None:
        async with open_sandbox(launcher, Spec("benchmark")) as sandbox:
            for turn in range(steps):
                await sandbox.run(step(turn), 60)

    launcher = make_launcher("local", {})
    await launcher.prepare("benchmark", Resources(), print)
    began = time.perf_counter()
    async with trio.open_nursery() as nursery:
        for _ in range(SESSIONS):
            nursery.start_soon(session)
    return time.perf_counter() - began


@click.command()
@click.option("--rounds", default=3)
@click.option("--steps", "lengths", multiple=True, default=(20, 100))
def main(rounds: int, lengths: tuple[int, ...]) -> None:
    inspect = built(PEER.replace("==", "-"), install_peer) / "bin" / "inspect"
    samples = defaultdict(list)
    for _ in range(rounds):
        with TemporaryDirectory() as folder:
            for key, cost in one_round(inspect, Path(folder), lengths).items():
                samples[key].append(cost)
    cost = {key: medians(costs) for key, costs in samples.items()}
    last = lengths[-1]
    rows = {
        **{f"Wall time, {SESSIONS} x {n} (s)": lambda side, n=n: cost[side, n].wall for n in lengths},
        **{
            f"Own CPU a step, {SESSIONS} x {n} (ms)": lambda side, n=n: 1000 * cost[side, n].cpu / (SESSIONS * n)
            for n in lengths
        },
        f"Private memory, sandboxes included, {SESSIONS} x {last} (MiB)": lambda side: cost[side, "memory"].tree_mib,
        f"`score`, {SESSIONS} x {last} (s)": lambda side: cost[side, "score"].wall,
        "`--help` (s)": lambda side: cost[side, "help"].wall,
    }
    print("| Measure | Arena | Inspect AI | Ratio |\n| --- | --- | --- | --- |")
    for name, figure in rows.items():
        print(f"| {name} | {figure('arena'):.3g} | {figure('peer'):.3g} | {figure('peer') / figure('arena'):.1f}x |")
    for side, name in ("arena", "The arena"), ("peer", "Inspect AI"):
        for n in lengths:
            print(
                f"\n{name}, {SESSIONS} x {n}, each round (s):", *(f"{one.wall:.2f}" for one in samples[side, n]), end=""
            )
    print("\nThe commands alone, over SSH:", " and ".join(f"{cost['floor', n].wall:.2f} s" for n in lengths))


if __name__ == "__main__":
    main()
