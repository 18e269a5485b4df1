"""Writes new task folders."""

from collections.abc import Mapping
from pathlib import Path

from scenarios.files import Files
from scenarios.task import TaskError


def starter() -> Mapping[str, bytes]:
    """A small working task, for an author to change."""
    return Files.read(Path(__file__).with_name("new_task")).contents


def require_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.glob("*"))):
        raise TaskError(f"{folder}: this already exists, and nothing is overwritten")


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    require_vacant(folder)
    try:
        for path in sorted(files, key=lambda path: path == "task.toml"):  # A folder is a task only once it is whole.
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(files[path])
    except OSError as error:
        raise TaskError(f"{error.filename or folder}: {error.strerror}") from None
