"""The folder in which things that are built once are kept."""

import fcntl
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from sandboxes.building import call

FINISHED = ".built"  # A file in each folder. Its time is that of the last use, and whoever uses it holds a shared lock.
_in_use: set[Path] = set()


def cache_folder() -> Path:
    return Path(os.environ.get("ARENA_CACHE") or user_cache_path("or-arena")).resolve()


def digest(*recipe: object) -> str:
    return sha256(repr(recipe).encode()).hexdigest()[:12]


def built(name: str, build: Callable[[Path], object]) -> Path:
    """The cache's folder `name`, which `build` fills unless some process has already finished doing so. It blocks."""
    folder = cache_folder() / name
    finished = folder / FINISHED
    if not finished.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not finished.exists():
                if folder.exists():
                    remove(folder)
                folder.mkdir()
                build(folder)
                call("sync", "-f", folder)  # Or a power cut could keep the mark and lose the files.
                finished.touch()
    if finished not in _in_use:
        _in_use.add(finished)
        with suppress(OSError):  # The cache may be another user's, or on a file system without locks.
            fcntl.flock(os.open(finished, os.O_RDONLY), fcntl.LOCK_SH)
            os.utime(finished)
    return folder


def remove(folder: Path) -> None:
    (folder / FINISHED).unlink(missing_ok=True)
    call("chmod", "-R", "u+rwX", folder)
    shutil.rmtree(folder)
