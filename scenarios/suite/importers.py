"""Turns a public benchmark instance into a task. A problem offers this with a module `importer`.

A task is the problem that its reference was published for, or it is refused. Where a format leaves a convention open,
the importer settles it by what was published, and `authoring.imports` puts the result to the test.
"""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from scenarios.files import Files
from scenarios.suite.catalog import Problem, problems
from scenarios.suite.draft import Draft, Reference, heading
from scenarios.suite.facts import drawn, facts_of
from scenarios.task import Direction, TaskError

PUBLISHED_TO = 0.05  # A total of exact distances is printed with one decimal or more.


class Published(Struct, frozen=True):
    """What the user knows of an instance beyond its file."""

    objective: float | None = None
    distances: str | None = None
    vehicles: int | None = None


class Imported(Draft, frozen=True):
    conventions: str = ""


class Instance(Struct, frozen=True, kw_only=True):
    """What an importer's `convert(path, text, published)` gives. It raises ValueError for what it cannot hold."""

    problem_class: str
    direction: Direction = "minimize"
    facts: tuple[str, ...]  # Ids in the problem's facts.toml. They are all stated at the end of the brief.
    brief: str
    files: Mapping[str, bytes]
    reference: Reference | None = None
    conventions: str = ""  # What was chosen where the format leaves the problem open.


def text_of(path: Path) -> str:
    if path.is_dir():
        raise TaskError(f"{path}: this is a folder; name the files in it, as in {path / '*'}")
    return Files.read(path.parent, path.name).text(path.name)


def import_instance(
    path: Path, reference: float | None, distances: str | None = None, vehicles: int | None = None
) -> Imported:
    text, published = text_of(path), Published(reference, distances, vehicles)
    importers = {one: one.module("importer") for one in problems().values() if (one.folder / "importer.py").exists()}
    for problem, importer in importers.items():
        if importer.recognises(text):
            try:
                return _draft(problem, path.stem, importer.convert(path, text, published), published)
            except ValueError as error:
                raise TaskError(f"{path}: {error}") from None
    formats = ", ".join(importer.FORMATS for importer in importers.values())
    raise TaskError(f"{path}: this is not an instance in a format that can be imported ({formats})")


def _draft(problem: Problem, name: str, instance: Instance, published: Published) -> Imported:
    if (published.distances or published.vehicles) and not instance.conventions:
        raise ValueError("--distances and --vehicles go with VRPLIB and Solomon files only")
    facts = [fact | {"in_brief": True} for fact in facts_of(problem, instance.facts)]
    (ledger, _, terms), reference = drawn(facts, "full", ""), instance.reference
    if not reference and published.objective is not None:
        reference = Reference(published.objective)
    manifest = {"problem_class": instance.problem_class, "direction": instance.direction, "terms": terms}
    return Imported(
        heading(problem, name) | manifest,
        f"# {name}\n\n{instance.brief}\n## Rules\n\n" + "".join(f"- {fact['text']}\n" for fact in ledger["facts"]),
        ledger,
        {f"cases/{name}/{path}": content for path, content in instance.files.items()},
        {name: reference} if reference else {},
        conventions=instance.conventions,
    )
