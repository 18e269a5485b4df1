"""Reads a task's files, with errors that name the file."""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from scenarios.task import TaskError

T = TypeVar("T")
MAX_BYTES = 256 << 20
LITTER = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")


class Files:
    """A task's files by their relative paths. `origin` is for messages."""

    def __init__(self, origin: Path, contents: Mapping[str, bytes]) -> None:
        self.origin = origin
        self.contents = contents

    @classmethod
    def read(cls, folder: Path, *parts: str) -> "Files":
        """All of `folder`, or the named parts of it, but for what editors and file managers leave about."""
        contents, total = {}, 0
        roots = [folder / part for part in parts] or [folder]
        try:
            for path in sorted(path for root in roots for path in (root, *root.rglob("*"))):
                names = path.relative_to(folder).parts
                if any(name.startswith((".", "~$")) or name in LITTER for name in names):
                    continue
                if path.is_symlink() and not path.is_file() and path not in roots:
                    raise TaskError(f"{path}: a link is followed only to a file; copy in what this one stands for")
                if path.is_file():
                    if (total := total + path.stat().st_size) > MAX_BYTES:
                        raise TaskError(f"{folder}: a task's files may come to {MAX_BYTES >> 20} MiB at most")
                    contents["/".join(names)] = path.read_bytes()
        except OSError as error:
            raise TaskError(f"{error.filename}: {error.strerror}") from None
        return cls(folder, contents)

    def under(self, folder: str) -> dict[str, bytes]:
        prefix = f"{folder}/"
        return {path.removeprefix(prefix): data for path, data in self.contents.items() if path.startswith(prefix)}

    def text(self, path: str) -> str:
        if path not in self.contents:
            raise self.error(path, "no such file")
        try:
            return self.contents[path].decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError as error:
            raise self.error(path, f"not UTF-8 at byte {error.start}; save it as UTF-8") from None

    def parse(self, path: str, kind: type[T], loads: Callable[[str], Any] = tomllib.loads) -> T:
        try:
            return msgspec.convert(loads(self.text(path)), kind)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise self.error(path, str(error)) from None

    def error(self, path: str, cause: str) -> TaskError:
        return TaskError(f"{self.origin / path}: {cause}")
