"""The bundled suite: a folder for each scenario, with its problems and their tasks. See docs/suite.md."""

from scenarios.suite.catalog import recipes
from scenarios.task import Size, Task


def bundled(name: str | None, size: Size) -> list[Task]:
    """The bundled task of this name, the tasks of this scenario, or with no name all of them."""
    from scenarios.suite.stored import bundled_draft

    return [bundled_draft(recipe, size).task() for recipe in recipes(name)]
