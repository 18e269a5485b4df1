"""The bundled suite."""

from scenarios.task import Size, Task


def bundled(name: str | None, size: Size) -> list[Task]:
    """The bundled task of this name, the tasks of this scenario, or with no name all of them."""
    return []
