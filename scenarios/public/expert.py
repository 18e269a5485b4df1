"""Runs a public task's own expert command, so that a missing reference can be computed."""

import re
from pathlib import Path

import trio
from msgspec import Struct, structs

from sandboxes.spec import Jail, Spec
from scenarios.files import Files
from scenarios.public.data import SHARED
from scenarios.public.task import Manifest
from scenarios.task import Skipped, Task
from verifiers.worker import TaskFault, open_worker

SECONDS = 3600  # As the benchmark's own linter allows.
NETWORK = "network_shared"


class _Output(Struct):
    plans: dict[str, bytes] = {}
    fault: str | None = None


async def expert_plans(jail: Jail, spec: Spec, task: Task) -> dict[str, bytes] | Skipped:
    """Plans for the judge, or why none can be had here. The command runs jailed, on a copy. Raises `TaskFault`."""
    folder = Path(task.source)
    if not (command := _command(folder)):
        return Skipped(task.name, "there is no expert command")
    home = f"tasks/{folder.name}"  # Experts find each other's code by the benchmark's own layout.
    copy = {f"{home}/{path}": data for path, data in Files.read(folder).contents.items()}
    shared = {f"/workspace/tasks/{name}": folder.parent / name for name in (SHARED, NETWORK)}
    mounts = {**task.mounts, **{inside: path for inside, path in shared.items() if path.is_dir()}}
    with trio.move_on_after(SECONDS):
        async with open_worker(jail, structs.replace(spec, mounts=mounts), "expert", copy) as worker:
            output = await worker.call("solve", _Output, folder=home, command=command, cases=task.cases)
        if output.fault is None:
            return output.plans or Skipped(task.name, "the expert command wrote no plan")
        if lack := re.search(r"(No module named '(gurobipy|mosek|coptpy)'|GurobiError: .*licen[cs]e.*)", output.fault):
            return Skipped(task.name, f"the expert command needs a commercial solver ({lack[1]})")
        raise TaskFault(output.fault)
    raise TaskFault(f"the expert command took more than {SECONDS} s")


def _command(folder: Path) -> list[str]:
    """The network tasks name none, but share one script."""
    named = Files.read(folder, "task.toml").parse("task.toml", Manifest).expert.command
    variant, script = re.fullmatch(r"\d+_network_(tiered|direct|mixed)", folder.name), f"../{NETWORK}/expert/run.py"
    if not named and variant and (folder / script).is_file():
        return ["python", script, "--variant", variant[1], "--output-dir", "{output_dir}"]
    return named
