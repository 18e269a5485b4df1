"""The bundled suite: a folder for each scenario, and within it a folder for each task. See docs/suite.md."""

from scenarios.suite.catalog import recipes
from scenarios.task import Size, Task


def bundled(name: str | None, size: Size) -> list[Task]:
    """The bundled task of this name, the tasks of this scenario, or with no name all of them."""
    from scenarios.suite.draft import stored

    return [stored(recipe, size).task() for recipe in recipes(name)]
