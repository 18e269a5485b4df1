"""A folder of tasks that are made from the bundled recipes with other seeds."""

import secrets
import shutil
from pathlib import Path

from msgspec import Struct, structs

from scenarios.authoring.new import require_vacant, write_folder
from scenarios.files import Files
from scenarios.native import Manifest
from scenarios.suite.catalog import Recipe
from scenarios.suite.draft import Draft, draft
from scenarios.task import Size

SEARCHABLE_BITS = 80


class PrivateSuite(Struct, frozen=True):
    folder: Path
    size: Size
    seed: int | None  # With none, each task draws its own, which is kept nowhere.

    @property
    def guessable(self) -> bool:
        """The generators are public, so whoever finds the seed can rebuild the hidden facts and the future."""
        return self.seed is not None and self.seed.bit_length() < SEARCHABLE_BITS

    def draft(self, recipe: Recipe) -> Draft:
        made = draft(recipe, self.size, secrets.randbits(256) if self.seed is None else self.seed)
        return structs.replace(made, manifest=made.manifest | {"guessable": self.guessable})

    def lacks(self, recipe: Recipe) -> bool:
        """Raises `TaskError` if something else stands in the task's place."""
        folder = self.folder / recipe.name
        if (folder / "task.toml").exists():
            there = Files.read(folder, "task.toml").parse("task.toml", Manifest)
            if (there.name, there.size, there.guessable) == (recipe.name, self.size, self.guessable) and (
                self.seed is None or Files.read(folder).contents.items() >= self.draft(recipe).data.items()
            ):
                return False
        require_vacant(folder)
        return True

    def keep(self, recipe: Recipe, solved: Draft) -> None:
        """The task appears whole or not at all."""
        shutil.rmtree(partial := self.folder / f".{recipe.name}.partial", ignore_errors=True)
        write_folder(partial, solved.files())
        partial.rename(self.folder / recipe.name)
