"""A log and the side files that SQLite keeps beside it. Moving or copying a log by hand can part them."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

SIDE_FILES = ("-wal", "-journal")
IDENTITY = "SELECT hex(hash) FROM events WHERE seq = 1"


def beside(path: Path, suffix: str) -> Path:
    return Path(f"{path.resolve()}{suffix}")


def holds_data(path: Path) -> bool:
    try:
        return path.stat().st_size > 0
    except OSError:
        return False


def connect(path: Path, how: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?{how}", uri=True, timeout=60)


def stray(side_file: Path) -> str:
    suffix = side_file.name[side_file.name.rindex("-") :]
    return f"{side_file} holds the last events of another log. Move it beside that log, as its name with {suffix} added"


def lacks_wal(path: Path) -> bool:
    """Whether the log was being written when it was parted from its -wal file."""
    return _uses_wal(path) and not beside(path, "-wal").exists()


def has_stray_wal(path: Path) -> bool:
    """SQLite lays any -wal file of the right name over a database, whichever one it was written for."""
    if not holds_data(wal := beside(path, "-wal")):
        return False
    if not _uses_wal(path):
        return holds_data(wal)  # Unless its writer has just closed it.
    with (
        suppress(sqlite3.Error),  # A checkpoint is under way, or the log is damaged, which reading it will show.
        closing(connect(path, "immutable=1")) as alone,
        closing(connect(path, "mode=ro")) as joined,
    ):
        own = alone.execute(IDENTITY).fetchone()
        return own is not None and own != joined.execute(IDENTITY).fetchone()
    return False


def _uses_wal(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(20)[18:] == b"\2\2"  # The file format's write and read versions.
