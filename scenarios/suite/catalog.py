"""Finds the problems and their tasks by listing folders, so that adding one edits no shared file."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import Struct

from scenarios.files import Files

SUITE = Path(__file__).parent


class Problem(Struct, frozen=True):
    """A folder with the facts, the generator and the solver that go with one bundled verifier."""

    folder: Path

    @property
    def name(self) -> str:
        """Its verifier's too."""
        return self.folder.name

    @property
    def scenario(self) -> str:
        return self.folder.relative_to(SUITE).parts[0].replace("_", "-")

    @property
    def package(self) -> str:
        return ".".join([str(__package__), *self.folder.relative_to(SUITE).parts])

    def module(self, name: str) -> ModuleType:
        return import_module(f"{self.package}.{name}")


class Recipe(Struct, frozen=True):
    """A task before a seed has given it rules, figures and data."""

    problem: Problem
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def manifest(self) -> dict[str, Any]:
        """The own layout's manifest, with the keys `cases`, `facts`, `denied` and `persona` besides."""
        return {"type": "static"} | Files.read(self.folder, "task.toml").parse("task.toml", dict[str, Any])


def problems() -> dict[str, Problem]:
    paths = sorted([*SUITE.glob("*/solver.py"), *SUITE.glob("*/*/solver.py")])
    return {path.parent.name: Problem(path.parent) for path in paths}


def recipes(name: str | None = None) -> list[Recipe]:
    """The task of this name, the tasks of this scenario, or with no name all of them."""
    found = (Recipe(one, path.parent) for one in problems().values() for path in one.folder.glob("*/task.toml"))
    named = (recipe for recipe in found if name in (None, recipe.problem.scenario, recipe.name))
    return sorted(named, key=lambda recipe: (recipe.problem.scenario, recipe.name))
