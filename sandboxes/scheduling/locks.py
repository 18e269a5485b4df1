"""The files by which the runs on one host share it. The kernel frees a lock when its holder ends, however it ends."""

import fcntl
import os
import secrets
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from sandboxes.spec import SetupError

VARIABLE = "ARENA_LOCKS"
DEFAULT = "/tmp/or-arena-locks"  # Not under TMPDIR, since every user of the host must find the same one.
STALE_SECONDS = 3


class Locks:
    def __init__(self, host: str) -> None:
        self._folder = Path(os.environ.get(VARIABLE) or DEFAULT, host)
        self._queue = self._folder / "queue"
        self._held: dict[str, int] = {}
        self._make_folders()

    def take(self, names: Iterable[str], count: int) -> list[str]:
        """The first `count` of these that nobody holds, or none if there are fewer."""
        taken: list[str] = []
        for name in names:
            if name not in self._held and self._lock(name):
                taken.append(name)
                if len(taken) == count:
                    return taken
        self.give_back(taken)
        return []

    def give_back(self, names: Collection[str]) -> None:
        for name in names:
            # Closing is not enough: a process that is being spawned has a copy of the descriptor for a moment.
            fcntl.flock(fd := self._held.pop(name), fcntl.LOCK_UN)
            os.close(fd)

    def new_ticket(self) -> str:
        """A place in the host's queue. It lapses unless it is renewed, so a run that is killed or stopped loses it."""
        return f"{time.time_ns():020}-{secrets.token_hex(4)}"

    def renew(self, ticket: str) -> None:
        os.utime(fd := self._open(self._queue / ticket))
        os.close(fd)

    def withdraw(self, ticket: str) -> None:
        with suppress(OSError):
            (self._queue / ticket).unlink()

    def first_ticket(self) -> str | None:
        with suppress(FileNotFoundError):
            for ticket in sorted(os.listdir(self._queue)):  # noqa: PTH208
                with suppress(OSError):
                    if abs(time.time() - (self._queue / ticket).lstat().st_mtime) < STALE_SECONDS:
                        return ticket
                    self.withdraw(ticket)
        return None

    def _lock(self, name: str) -> bool:
        fd = self._open(f"{self._folder}/{name}")
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(fd)
            return False
        self._held[name] = fd
        return True

    def _open(self, path: str | Path) -> int:
        """In a sticky folder, Linux may refuse O_CREAT on another user's file, so that is tried second."""
        while True:
            with suppress(FileNotFoundError):
                return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            self._make_folders()  # Something may have tidied /tmp.
            with suppress(FileExistsError):
                os.fchmod(fd := os.open(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL), 0o644)
                return fd

    def _make_folders(self) -> None:
        try:
            for folder in self._folder.parent, self._folder, self._queue:
                with suppress(FileExistsError):
                    folder.mkdir(parents=True)
                    folder.chmod(0o1777)
            if not os.access(self._queue, os.R_OK | os.W_OK | os.X_OK):
                raise PermissionError(f"{self._queue} is not writable")
        except OSError as error:
            raise SetupError(f"cannot queue for cores: {error}; set {VARIABLE} to a writable folder") from None
