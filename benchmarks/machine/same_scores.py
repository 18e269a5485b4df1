"""Does concurrency change what a timed solver reaches, or how much CPU a loop gets?

python -m benchmarks.machine.same_scores 1 8
python -m benchmarks.machine.same_scores 64
"""

import json
import math
import random
import shlex
from collections import defaultdict
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import click
import fjsplib
import tomli_w

from replays.events import CommandFinished
from replays.log import open_log
from tests.mocks import ModelServer, steps
from tests.support import Arena, write_task

SOLVE = """
import json
from ortools.sat.python import cp_model
jobs = json.loads(%r)
model, horizon, on, ends = cp_model.CpModel(), sum(max(t for _, t in step) for job in jobs for step in job), {}, []
for job in jobs:
    end = 0
    for step in job:
        start, picks = model.new_int_var(0, horizon, ""), [model.new_bool_var("") for _ in step]
        model.add(start >= end)
        model.add_exactly_one(picks)
        for (machine, time), pick in zip(step, picks):
            on.setdefault(machine, []).append(model.new_optional_fixed_size_interval_var(start, time, pick, ""))
        end = start + sum(time * pick for (_, time), pick in zip(step, picks))
    ends.append(end)
for intervals in on.values():
    model.add_no_overlap(intervals)
model.add_max_equality(span := model.new_int_var(0, 2 * horizon, ""), ends)
model.minimize(span)
solver = cp_model.CpSolver()
solver.parameters.max_time_in_seconds = 5
found = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
print("result", 100 * %d / solver.objective_value if found else 0)
"""
SPIN = """
import time
began, used = time.monotonic(), time.process_time()
while time.monotonic() < began + 2: pass
print("result", 100 * (time.process_time() - used) / 2)
"""
THINK = """
import json, os, urllib.request as web
body = json.dumps({"model": os.environ["ARENA_MODEL"], "messages": [{"role": "user", "content": "Go."}]})
web.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode()).read()
"""


def made_up_shop() -> list:
    """As large as Brandimarte's mk03: 15 jobs of 10 steps, on 8 machines."""
    dice = random.Random(3)

    def step() -> list[tuple[int, int]]:
        return [(machine, dice.randint(1, 19)) for machine in dice.sample(range(8), dice.randint(1, 5))]

    return [[step() for _ in range(10)] for _ in range(15)]


def measure(sources: dict[str, str], concurrency: int) -> dict[str, list[float]]:
    scripts, entrants = {}, []
    for name, source in sources.items():
        line = shlex.join(["python", "-c", source])
        scripts[f"{name}-as-a-command"] = steps(line)
        scripts[f"{name}-as-a-job"] = steps(
            f"({line}; touch ended) > out &", "until [ -e ended ]; do sleep 1; done; cat out"
        )
        scripts[program := f"{name}-in-a-program"] = steps()
        entrants.append(
            {"name": program, "model": f"openai/{program}", "command": shlex.join(["python", "-c", THINK + source])}
        )
    entrants += [{"name": name, "model": f"openai/{name}"} for name in scripts if "program" not in name]
    with TemporaryDirectory() as folder, ModelServer(lambda asked: scripts[asked.body["model"]](asked)) as server:
        arena = Arena(Path(folder))
        (config := arena.folder / "run.toml").write_text(tomli_w.dumps({"entrants": entrants}))
        repeats = max(2, math.ceil(concurrency / len(entrants)))
        grid = ("--config", config, "--repeats", repeats, "--concurrency", concurrency)
        sessions = arena.run(write_task(arena.folder / "crates"), *grid, env=server.env)["sessions"]
        names, results = {one["id"]: one["entrant"] for one in sessions}, defaultdict(list)
        with open_log(arena.log) as log:
            for record in log.records(CommandFinished):
                if (said := record.event.output.text()).startswith("result"):
                    results[names[record.session]].append(float(said.split()[1]))
    assert sum(map(len, results.values())) == len(sessions), "a session gave no result"
    return results


@click.command()
@click.argument("concurrencies", type=int, nargs=-1, required=True)
@click.option("--instance", type=click.Path(exists=True), help="A flexible job shop, in place of a made-up one.")
@click.option("--reference", default=150, help="The makespan that scores 100.")
def main(concurrencies: tuple[int, ...], instance: str | None, reference: int) -> None:
    jobs = fjsplib.read(instance).jobs if instance else made_up_shop()
    print("The solver's score, and the loop's percentage of one core")
    for concurrency in concurrencies:
        results = measure({"solver": SOLVE % (json.dumps(jobs), reference), "loop": SPIN}, concurrency)
        for name, values in sorted(results.items()):
            spread = f"{min(values):.1f} to {max(values):.1f}, {len(values)} sessions"
            print(f"concurrency {concurrency:2}  {name:20} mean {mean(values):5.1f}  ({spread})", flush=True)


if __name__ == "__main__":
    main()
