"""python -m benchmarks.stages held_out"""

import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.episodes import bakery
from tests.mocks import ModelServer, steps
from tests.support import Arena, write_task

TASKS = {"static": lambda folder: write_task(folder / "crates"), "rolling": bakery.rolling, "asof": bakery.asof}
PROTOCOLS = {"shell": "openai", "claude-code": "anthropic", "codex": "openai-responses"}
TARGET = 0.95


def staged(agent, kind, traces, folder):
    """Runs the traces as real sessions, and gives each question's trace, label and stage."""
    arena = Arena(folder)
    models = [flag for name in traces for flag in ("--model", f"{PROTOCOLS[agent]}/{name}")]
    with ModelServer(lambda asked: steps(*traces.get(asked.body["model"], ()))(asked)) as server:
        scores = arena.run(TASKS[kind](folder), "--agent", agent, *models, "--concurrency", 2, env=server.env)
    names = {session["id"]: session["entrant"].rpartition("/")[2] for session in scores["sessions"]}
    questions = arena.json("analyze", arena.log)["questions"]
    return [(names[one["session"]], one["question"], one["stage"]) for one in questions]


@click.command()
@click.argument("part", type=click.Choice(["tuning_1", "tuning_2", "tuning_3", "held_out"]))
@click.option("--agent", "agents", multiple=True, default=list(PROTOCOLS), help="Only this agent's traces.")
@click.option("--keep", type=click.Path(path_type=Path), help="A new folder in which to keep the logs.")
def main(part, agents, keep):
    groups = defaultdict(dict)
    for name, (agent, kind, script) in import_module(f"benchmarks.stages.{part}").TRACES.items():
        if agent in agents:
            groups[agent, kind][name] = script
    found = []
    with TemporaryDirectory() as scratch:
        for (agent, kind), traces in groups.items():
            (folder := (keep or Path(scratch)).resolve() / f"{agent}-{kind}").mkdir(parents=True)
            found += staged(agent, kind, traces, folder)
    wrong = [f"{name}: labelled {label}, staged {stage}" for name, label, stage in found if label != stage]
    agreed, traces = len(found) - len(wrong), len({name for name, _, _ in found})
    print(*wrong, f"{agreed} of {len(found)} questions in {traces} traces agree: {agreed / len(found):.1%}", sep="\n")
    sys.exit(agreed / len(found) < TARGET)


if __name__ == "__main__":
    main()
