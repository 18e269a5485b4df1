"""The public OR-License benchmark's layout."""

from pathlib import Path

from scenarios.task import Skipped, Task


def is_public(folder: Path) -> bool:
    return (folder / "problem").is_dir()


def load_public(folder: Path) -> Task | Skipped:
    return Skipped(folder.name, "the public layout is not read yet")
