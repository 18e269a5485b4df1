"""What the log's writer needs of a file system, asked for in ways that hold on a network's too."""

import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkstemp

from replays.log import LogError
from replays.log_files import SIDE_FILES, beside, holds_data, stray

LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}
# A `struct flock` for the first byte, which SQLite never locks. On NFS, flock() would lock every byte, and so bar it.
FIRST_BYTE = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, 0, 1, 0)


def is_local(path: Path) -> bool:
    """Whether the file is known to be out of any other machine's reach."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_bytes().splitlines()]
    kinds = {Path(os.fsdecode(point.replace(rb"\040", b" "))): kind.decode() for _, point, kind, *_ in mounts}
    return next((kinds[folder] for folder in path.resolve().parents if folder in kinds), None) in LOCAL


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    try:
        file = path.open("r+b")
    except OSError as error:
        raise LogError(f"{path}: {error.strerror}") from None
    with file:  # Closed last, since closing any descriptor of a file drops SQLite's own locks on it.
        try:
            fcntl.fcntl(file, fcntl.F_OFD_SETLK, FIRST_BYTE)
        except (BlockingIOError, PermissionError):
            raise LogError(f"{path}: another arena is writing to this log") from None
        except OSError as error:
            raise LogError(f"{path}: its file system cannot lock files ({error.strerror}); choose another") from None
        yield


@contextmanager
def new_log_file(path: Path) -> Iterator[Path]:
    """A file to fill, for its owner alone. It takes the name `path` once it is whole, and otherwise leaves nothing."""
    for suffix in SIDE_FILES:
        if holds_data(side_file := beside(path, suffix)) and not path.exists():
            raise LogError(stray(side_file))
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = mkstemp(dir=path.parent, prefix=".arena-")
    try:
        yield Path(draft)
        os.fsync(descriptor)
        path.touch(0o600, exist_ok=False)  # Takes the name, since a rename would overwrite another log.
        Path(draft).replace(path)
    finally:
        os.close(descriptor)
        Path(draft).unlink(missing_ok=True)
    with suppress(OSError):  # Not every file system can sync a folder.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
