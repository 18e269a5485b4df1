"""Lists and removes what the cache holds. Anything that is removed is built again when it is next needed."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from msgspec import Struct

from sandboxes.cache import FINISHED, cache_folder, remove
from sandboxes.extra_tools import compiler_name
from sandboxes.toolbox import toolbox_name

DAY = 24 * 3600


class CacheEntry(Struct, frozen=True):
    name: str
    size: int
    idle_days: float
    in_use: bool
    outdated: bool  # Another release's toolbox or compiler, or a build that was cut short.


def entries() -> list[CacheEntry]:
    """Only folders that the arena built, each of which has a lock beside it: ARENA_CACHE may hold other things."""
    folders = (lock.with_suffix("") for lock in sorted(cache_folder().glob("*.lock")))
    return [_entry(folder) for folder in folders if folder.is_dir() and not folder.is_symlink() and _ours(folder)]


def prune(days: float) -> Iterator[CacheEntry]:
    """Remove what is outdated or has lain unused for so long, unless a run is using it."""
    for entry in entries():
        if entry.outdated or entry.idle_days >= days:
            with _alone_with(folder := cache_folder() / entry.name) as alone:
                if alone:
                    remove(folder)
                    yield entry


def _ours(folder: Path) -> bool:
    return (folder / FINISHED).exists() or folder.name.startswith(("toolbox-", "compiler-", "packages-", "programs-"))


def _entry(folder: Path) -> CacheEntry:
    size, finished = 0, (folder / FINISHED).exists()
    for path in folder.rglob("*"):
        with suppress(OSError):
            size += path.lstat().st_blocks * 512
    idle = time.time() - (folder / FINISHED if finished else folder).stat().st_mtime
    name, current = folder.name.removeprefix("disk-"), (toolbox_name(), compiler_name())
    superseded = name.startswith(("toolbox-", "compiler-")) and name not in current
    with _alone_with(folder) as alone:
        return CacheEntry(folder.name, size, max(0, idle / DAY), not alone, superseded or not finished)


@contextmanager
def _alone_with(folder: Path) -> Iterator[bool]:
    """Whether nobody is building or using it. If so, nobody can begin to within the block."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(f"{folder}.lock", timeout=0))
            with suppress(FileNotFoundError):
                fcntl.flock(stack.enter_context((folder / FINISHED).open("rb+")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            alone = True
        except OSError:
            alone = False
        yield alone
