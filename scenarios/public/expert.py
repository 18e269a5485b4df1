"""Runs a public task's own expert command, so that a missing reference can be computed."""

from pathlib import Path

import trio
from msgspec import Struct, structs

from sandboxes.spec import Jail, Spec
from scenarios.files import Files
from scenarios.public.data import SHARED
from scenarios.public.task import Manifest
from scenarios.task import Task
from verifiers.worker import TaskFault, open_worker

SECONDS = 3600  # As the benchmark's own linter allows.


class _Output(Struct):
    plans: dict[str, bytes] = {}
    fault: str | None = None


async def expert_plans(jail: Jail, spec: Spec, task: Task) -> dict[str, bytes] | None:
    """Plans for the judge, or None if the task names no command. It runs jailed, on a copy. Raises `TaskFault`."""
    folder = Path(task.source)
    if task.verifier.protocol != "public":
        return None
    if not (command := Files.read(folder, "task.toml").parse("task.toml", Manifest).expert.command):
        return None
    copy = {f"{folder.name}/{path}": data for path, data in Files.read(folder).contents.items()}
    shared = {f"/workspace/{SHARED}": folder.parent / SHARED} if (folder.parent / SHARED).is_dir() else {}
    with trio.move_on_after(SECONDS):
        async with open_worker(jail, structs.replace(spec, mounts={**task.mounts, **shared}), "expert", copy) as worker:
            output = await worker.call("solve", _Output, folder=folder.name, command=command, cases=task.cases)
        if output.fault:
            raise TaskFault(output.fault)
        return output.plans
    raise TaskFault(f"the expert command took more than {SECONDS} s")
