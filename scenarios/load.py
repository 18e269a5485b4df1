"""Finds the tasks that a user names."""

import re
from collections.abc import Sequence
from pathlib import Path

from scenarios.files import Files
from scenarios.native import load_native
from scenarios.public.task import is_public, load_public
from scenarios.references import supply
from scenarios.suite import bundled
from scenarios.task import Size, Skipped, Task, TaskError


def load_tasks(names: Sequence[str], size: Size, references: str | None = None) -> list[Task | Skipped]:
    """Each name is a bundled task or scenario, a task's folder, or a folder of tasks. No names mean the whole suite."""
    found: dict[str, Task | Skipped] = {}
    for task in (task for name in names for task in _named(name, size)) if names else bundled(None, size):
        if (other := found.setdefault(task.name, task)) != task:
            places = " and ".join(one.source for one in (other, task) if isinstance(one, Task))
            raise TaskError(f"two different tasks are called {task.name!r}: {places}")
    return supply(list(found.values()), Path(references)) if references else list(found.values())


def load_task(name: str, size: Size, references: str | None = None) -> Task:
    match load_tasks([name], size, references):
        case [Task() as task]:
            return task
        case [Skipped(cause=cause)]:
            raise TaskError(f"{name}: {cause}")
        case several:
            raise TaskError(f"{name} is {len(several)} tasks; name one, such as {several[0].name}")


def _named(name: str, size: Size) -> Sequence[Task | Skipped]:
    if tasks := bundled(name, size):
        return tasks
    folder = Path(name).resolve()
    if not folder.is_dir():
        raise TaskError(f"{name}: neither a folder nor a bundled task or scenario; `arena task list` shows those")
    manifests = list(folder.glob("task.toml")) or sorted(folder.glob("[!.]*/task.toml"), key=_by_number)
    if not manifests:
        raise TaskError(f"{name}: no task.toml in this folder, or in the folders directly within it")
    return [_in_folder(manifest.parent) for manifest in manifests]


def _by_number(path: Path) -> str:
    """Sorts 2_coke before 10_salt."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), str(path))


def _in_folder(folder: Path) -> Task | Skipped:
    return load_public(folder) if is_public(folder) else load_native(Files.read(folder), str(folder))
