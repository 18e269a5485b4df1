"""A file of reference objectives, for tasks that ship none: JSON, by task and then by case."""

import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta, structs

from scenarios.files import Files
from scenarios.task import Skipped, Task, TaskError

Finite = Annotated[float, Meta(gt=-1e300, lt=1e300)]


def read_references(path: Path) -> dict[str, dict[str, float]]:
    try:
        files = Files(path.parent, {path.name: path.read_bytes()})
    except OSError as error:
        raise TaskError(f"{path}: {error.strerror}") from None
    return files.parse(path.name, dict[str, dict[str, Finite]], json.loads)


def write_references(path: Path, references: Mapping[str, Mapping[str, float]]) -> None:
    """What the file already says of other tasks is kept."""
    merged = {**(read_references(path) if path.exists() else {}), **references}
    try:
        path.write_text(json.dumps(merged, indent=2) + "\n")
    except OSError as error:
        raise TaskError(f"{path}: {error.strerror}") from None


def supply(tasks: Sequence[Task | Skipped], path: Path) -> list[Task | Skipped]:
    """The file may name more tasks than these. Its figures take the place of a task's own."""
    references = read_references(path)

    def supplied(task: Task | Skipped) -> Task | Skipped:
        if isinstance(task, Skipped) or (own := references.get(task.name)) is None:
            return task
        if cause := mismatch(own, task.cases):
            raise TaskError(f"{path}: in {task.name}, {cause}")
        return structs.replace(task, references={case: own[case] for case in task.cases})

    return list(map(supplied, tasks))


def mismatch(references: Collection[str], cases: Collection[str]) -> str | None:
    if strays := sorted({*references} - {*cases}):
        return f"there is a reference for {strays[0]!r}, but no such case"
    if bare := sorted({*cases} - {*references}):
        return f"case {bare[0]!r} has no reference"
    return None
