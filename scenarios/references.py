"""A file of reference objectives, for tasks that ship none: JSON, by task and then by case."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta, ValidationError, convert, structs

from scenarios.files import Files
from scenarios.task import Skipped, Task, TaskError

Finite = Annotated[float, Meta(gt=-1e300, lt=1e300)]


def read_references(path: Path) -> dict[str, dict[str, float]]:
    try:
        files = Files(path.parent, {path.name: path.read_bytes()})
    except OSError as error:
        raise TaskError(f"{path}: {error.strerror}") from None
    return files.parse(path.name, dict[str, dict[str, float]], _loads)


def _loads(text: str) -> object:
    """msgspec's own messages would not name the task or the case."""
    try:
        tasks = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON: {error}") from None
    if not isinstance(tasks, dict) or not all(isinstance(cases, dict) for cases in tasks.values()):
        raise ValueError('Expected objectives by task and then by case, as in {"TASK": {"CASE": 12.5}}')
    for task, cases in tasks.items():
        for case, value in cases.items():
            try:
                convert(value, Finite)
            except ValidationError:
                raise ValueError(f"in {task}, case {case!r} needs a finite number, not {json.dumps(value)}") from None
    return tasks


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if twice := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise ValueError(f"{twice[0]!r} is given twice")
    return dict(pairs)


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


def doubt(path: Path, tasks: Collection[str]) -> str | None:
    """A warning, if the file may have misspelt a task: it leaves one out, and names another."""
    named = read_references(path)
    strays, bare = [name for name in named if name not in tasks], [name for name in tasks if name not in named]
    if not (strays and bare):
        return None
    return f"{path} has nothing for {_some(bare)}. What it has for {_some(strays)} is not used."


def _some(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:3])) + (f" and {len(names) - 3} more" if names[3:] else "")


def mismatch(references: Collection[str], cases: Collection[str]) -> str | None:
    if strays := sorted({*references} - {*cases}):
        return f"there is a reference for {strays[0]!r}, but no such case"
    if bare := sorted({*cases} - {*references}):
        return f"case {bare[0]!r} has no reference"
    return None
