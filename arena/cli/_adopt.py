"""The work of `arena task adopt`."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

import trio

from arena.cli._shared import next_steps
from arena.cli._tasks import report, say
from arena.runs.adopt import better_plans
from scenarios.authoring import adoption
from scenarios.task import Task

SUSPICIOUS_GAIN = 0.03


def adopt(log: Path, names: Sequence[str], references: Path, bundle: bool, reviewed: bool) -> bool:
    """Says whether every better plan was adopted."""
    found, hints, whole = trio.run(better_plans, log, names, references, report), {}, True
    rejudge = f"rejudge {shlex.quote(str(log))}"
    for task, better in found:
        gain = _tell(task, better)
        if adoption.has_own_folder(task):
            adoption.into_folder(task, better)
        elif not (bundle and task.size):
            adoption.into_file(task, better, references)
            rejudge = f"rejudge {shlex.quote(str(log))} --references {shlex.quote(str(references))}"
        elif gain > SUSPICIOUS_GAIN and not reviewed:
            report(f"{task.name}: not adopted. Read the plan for a hole in the verifier, then give --reviewed.")
            whole = False
        else:
            adoption.into_bundle(task, better)
            hints[f"task refresh {task.name} --size {task.size} --effort 0"] = "renew its witnesses"
    say(next_steps(hints | {rejudge: "score against the new references"}) if found else "No plan beats its reference.")
    return whole


def _tell(task: Task, better: Mapping[str, adoption.Better]) -> float:
    """Gives the greatest gain."""
    gains = [0.0]
    for case, one in better.items():
        if (reference := task.references[case]) is not None:
            gains.append(-task.loss(one.objective, reference))
        change = "a first reference" if reference is None else f"{gains[-1]:.2%} better than {reference:.10g}"
        say(f"{task.name}, case {case}: {one.objective:.10g}, {change}, from {one.source}")
    return max(gains)
