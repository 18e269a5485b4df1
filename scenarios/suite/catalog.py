"""Finds the scenarios and their tasks by listing folders, so that adding one edits no shared file."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import Struct

from scenarios.files import Files

SUITE = Path(__file__).parent


class Scenario(Struct, frozen=True):
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name.replace("_", "-")

    @property
    def package(self) -> str:
        return f"{__package__}.{self.folder.name}"

    def module(self, name: str) -> ModuleType:
        return import_module(f"{self.package}.{name}")


class Summary(Struct, frozen=True):
    name: str
    scenario: str
    type: str
    cases: int
    problem_class: str


class Recipe(Struct, frozen=True):
    """A task before a seed has given it figures and data."""

    scenario: Scenario
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def manifest(self) -> dict[str, Any]:
        """The own layout's manifest, with the keys `cases`, `facts` and `persona` besides."""
        return {"type": "static"} | Files.read(self.folder, "task.toml").parse("task.toml", dict[str, Any])

    def summary(self) -> Summary:
        said = self.manifest()
        return Summary(self.name, self.scenario.name, said["type"], len(said["cases"]), said["problem_class"])


def scenarios() -> dict[str, Scenario]:
    found = (Scenario(path.parent) for path in sorted(SUITE.glob("*/generator.py")))
    return {scenario.name: scenario for scenario in found}


def recipes(name: str | None = None) -> list[Recipe]:
    """The task of this name, the tasks of this scenario, or with no name all of them."""
    return [
        Recipe(scenario, path.parent)
        for scenario in scenarios().values()
        for path in sorted(scenario.folder.glob("*/task.toml"))
        if name in (None, scenario.name, path.parent.name)
    ]
