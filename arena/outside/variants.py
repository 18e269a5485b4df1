"""The pool of training variants: bundled tasks made from other seeds, and solved ahead of time."""

import os
import shutil
from pathlib import Path
from tempfile import mkdtemp

from msgspec import structs
from platformdirs import user_data_path

from arena.errors import UsageError
from arena.version import __version__
from sandboxes.spec import Report, SandboxLost, SandboxWrecked
from scenarios.authoring.new import write_folder
from scenarios.authoring.solving import solved
from scenarios.authoring.tester import TaskTester
from scenarios.suite.catalog import Recipe
from scenarios.suite.draft import draft
from scenarios.suite.stored import BUNDLED_SEED
from scenarios.task import Size, TaskError
from verifiers.worker import TaskFault

SEEDS = range(2**64)


def generator_seed(seed: int) -> int:
    """Never the seed of the bundled suite, which is kept for evaluation."""
    if type(seed) is not int or seed not in SEEDS:
        raise UsageError(f"a seed is a whole number from 0 to 2**64 - 1, and {seed!r:.40} is not")
    return BUNDLED_SEED + 1 + seed


def variant_folder(task: str, size: Size, seed: int) -> Path:
    """Logs name it, so it is not in the cache, which is pruned. Another release may have other generators."""
    pool = Path(os.environ.get("ARENA_POOL") or user_data_path("or-arena") / "variants").resolve()
    return pool / __version__ / size / f"{task}-seed-{seed}"


async def make_variant(tester: TaskTester, recipe: Recipe, size: Size, seed: int, report: Report) -> None:
    """It appears whole or not at all, even where several processes make it at once."""
    folder = variant_folder(recipe.name, size, seed)
    try:
        made = await solved(tester, draft(recipe, size, generator_seed(seed)), None, report)
    except (TaskFault, SandboxLost, SandboxWrecked) as error:
        raise TaskError(f"{folder.name} cannot be made: {error}") from None
    made = structs.replace(made, manifest=made.manifest | {"name": folder.name, "guessable": True})
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(mkdtemp(dir=folder.parent, prefix="."))
        try:
            write_folder(scratch / "task", made.files())
            (scratch / "task").rename(folder)
        finally:
            shutil.rmtree(scratch)
    except OSError as error:
        if not folder.exists():
            raise TaskError(f"{folder}: {error.strerror}") from None
