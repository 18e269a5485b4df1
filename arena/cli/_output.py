"""Where commands write their files. A log is never among them, and a command that fails leaves no half of a file."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from arena.errors import UsageError

SQLITE = b"SQLite format 3\0"
SIDE_FILES = ("-wal", "-shm", "-journal")


@contextmanager
def output_file(path: Path) -> Iterator[BinaryIO]:
    """`-` is standard output."""
    if path == Path("-"):
        yield sys.stdout.buffer
        return
    with _blaming(path):
        if path.exists() and not path.is_file():  # A pipe or a device, which cannot be replaced.
            with path.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        if any(_is_database(Path(str(target).removesuffix(suffix))) for suffix in SIDE_FILES):
            raise UsageError(f"{path}: this is a log or another database, which is never overwritten")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".arena-{os.getpid()}.part")
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def claim_folder(folder: Path, replacing: Collection[str] = ()) -> None:
    """Make the folder, or make sure that it holds nothing but the files named."""
    with _blaming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if others := sorted({entry.name for entry in folder.iterdir()}.difference(replacing)):
            raise UsageError(f"{folder}: this folder already holds {others[0]}. Name a new or empty one")


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE)) == SQLITE


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # The reader has had enough, which click takes quietly.
        raise
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
