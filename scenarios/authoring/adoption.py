"""Makes a better plan a task's reference, wherever that task keeps its references."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import tomlkit
from msgspec import structs

from scenarios.files import Files
from scenarios.references import write_references
from scenarios.suite.catalog import recipes
from scenarios.suite.draft import Reference
from scenarios.suite.stored import bundled_draft, store
from scenarios.task import Task, TaskError


class Better(NamedTuple):
    objective: float
    plan: bytes
    source: str


def has_own_folder(task: Task) -> bool:
    """A bundled task's references change only with a release, and a public task is never edited."""
    return task.verifier.protocol == "arena" and Path(task.source).is_absolute()


def into_folder(task: Task, better: Mapping[str, Better]) -> None:
    folder = Path(task.source)
    manifest = tomlkit.parse(Files.read(folder, "task.toml").text("task.toml"))
    try:
        (folder / "reference").mkdir(exist_ok=True)
        for case, one in better.items():
            (folder / "reference" / f"{case}.json").write_bytes(one.plan)
            manifest.setdefault("references", {})[case] = one.objective
            manifest.setdefault("sources", {})[case] = one.source
        (folder / "task.toml").write_text(tomlkit.dumps(manifest), "utf-8")
    except OSError as error:
        raise TaskError(f"{error.filename}: {error.strerror}") from None


def into_file(task: Task, better: Mapping[str, Better], path: Path) -> None:
    """The objectives go in the file of references, and the plans and their sources in a folder beside it."""
    known = {case: value for case, value in task.references.items() if value is not None}
    folder = path.with_name(f"{path.stem}-plans") / task.name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for case, one in better.items():
            (folder / f"{case}.json").write_bytes(one.plan)
            (folder / f"{case}.source.txt").write_text(f"{one.source}\n")
    except OSError as error:
        raise TaskError(f"{error.filename}: {error.strerror}") from None
    write_references(path, {task.name: known | {case: one.objective for case, one in better.items()}})


def into_bundle(task: Task, better: Mapping[str, Better]) -> None:
    [recipe] = recipes(task.source)
    draft = bundled_draft(recipe, task.size or "full")
    adopted = {
        case: Reference(one.objective, json.loads(one.plan), draft.references[case].bound, one.source)
        for case, one in better.items()
    }
    store(recipe, structs.replace(draft, references={**draft.references, **adopted}))
