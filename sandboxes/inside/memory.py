"""Holds a sandbox to its memory: its processes' own, what they share, and its files, which lie in memory too."""

import _signal as signal  # type: ignore[import-not-found]
import os

from . import signals
from .lean import ignoring
from .processes import agents, proc, send

ARENAS_OWN = ("/input", "/run/session")  # They count as memory, but not towards the quota on files.
FASTEST_GROWTH = 4 << 30  # Bytes a second.


class Memory:
    def __init__(self, limit: int, quota: int, folders: list[str]) -> None:
        self._limit, self._quota, self._folders = limit, quota, folders
        self.safe_seconds = limit / FASTEST_GROWTH  # For how long the limit cannot be passed.
        self.pids: list[int] = []  # The agent's, at the last look.
        self._kills: list[bytes] = []
        self._own_events: list[bytes] = []

    def enforce(self) -> bool:
        """Empty the largest files and kill the largest processes, until the rest fit. Says whether any had to go."""
        files, emptied = self._fit_files()
        pids = agents()
        self._blame_host(pids)
        unnamed = {pid: _memfds(pid) for pid in pids}
        rough = sum(_field(proc(pid, "status"), b"RssAnon:", b"RssShmem:") + sum(unnamed[pid].values()) for pid in pids)
        self.safe_seconds = (self._limit - files - rough) / FASTEST_GROWTH
        if self.safe_seconds >= 0:
            return emptied
        # Dearer to measure, but it does not count a parent's pages again in each forked worker.
        counted: set[int] = set()
        shares = sorted((_share(pid, unnamed[pid], counted), pid) for pid in pids)
        while shares and files + sum(size for size, _ in shares) > self._limit:
            signals.mark("signal-9")
            signals.mark("memory")  # The command may be another guest's.
            send(shares.pop()[1], signal.SIGKILL)
        if passed := emptied or len(shares) < len(pids):
            signals.report("the sandbox passed its memory")  # If its cgroup ends it next, that is the agent's doing.
        return passed

    def _blame_host(self, pids: list[int]) -> None:
        """No exit status shows that the kernel has killed a background job, or a program's child. The timing does."""
        if self.pids or pids:
            kills, own_events = signals.oom_kills(), signals.own_oom_events()
            if set(self.pids) - set(pids) and kills != self._kills and own_events == self._own_events:
                signals.report(signals.HOST_RAN_OUT)
            self._kills, self._own_events = kills, own_events
        self.pids = pids

    def _fit_files(self) -> tuple[int, bool]:
        used = {folder: _used(folder) for folder in self._folders}
        agents_own = [folder for folder in used if folder not in ARENAS_OWN]
        if sum(used[folder] for folder in agents_own) <= self._quota and sum(used.values()) <= self._limit:
            return sum(used.values()), False
        if emptied := _empty_until(agents_own, self._quota) | _empty_until(self._folders, self._limit):
            signals.mark("memory")
        return sum(map(_used, self._folders)), emptied


def _used(folder: str) -> int:
    try:
        room = os.statvfs(folder)
    except OSError:
        return 0
    return (room.f_blocks - room.f_bfree) * room.f_frsize


def _empty_until(folders: list[str], most: int) -> bool:
    """Plans go last, and what is read-only, such as the client's data, stays."""
    found: dict[tuple[int, int], tuple[bool, int, str]] = {}
    for folder in folders:
        device = os.stat(folder).st_dev
        for parent, _, names in os.walk(folder):
            for path in (f"{parent}/{name}" for name in names):
                with ignoring(OSError):
                    if (info := os.lstat(path)).st_dev == device and info.st_blocks:
                        found[device, info.st_ino] = (folder != "/output", info.st_blocks * 512, path)
    files = sorted(found.values())
    held = before = sum(size for _, size, _ in files)
    while files and held > most:
        _, size, path = files.pop()
        with ignoring(OSError):
            os.close(os.open(path, os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK))
            held -= size
    return held < before


def _memfds(pid: int) -> dict[int, int]:
    """The size of each file that it holds in memory under no folder, by inode."""
    sizes = {}
    with ignoring(OSError):
        for path in (f"/proc/{pid}/fd/{fd}" for fd in os.listdir(f"/proc/{pid}/fd")):
            with ignoring(OSError):
                if os.readlink(path).startswith("/memfd:"):
                    info = os.stat(path)
                    sizes[info.st_ino] = info.st_blocks * 512
    return sizes


def _share(pid: int, memfds: dict[int, int], counted: set[int]) -> int:
    size = _field(proc(pid, "smaps_rollup"), b"Pss_Anon:") or _field(proc(pid, "status"), b"RssAnon:")
    size += sum(held for inode, held in memfds.items() if inode not in counted)
    counted.update(memfds)
    if _field(proc(pid, "status"), b"RssShmem:"):
        unnamed = False
        for words in map(bytes.split, proc(pid, "smaps").splitlines()):
            if not words[0].endswith(b":"):
                shared = words[1].endswith(b"s") and b"".join(words[5:6]).startswith(
                    (b"/dev/zero", b"/memfd:", b"/SYSV")
                )
                unnamed = shared and int(words[4]) not in counted
            elif unnamed and words[0] == b"Pss:":
                size += int(words[1]) << 10
    return size


def _field(text: bytes, *labels: bytes) -> int:
    """The sum, in bytes, of these lines of a file in /proc."""
    rests = (text.partition(b"\n" + label)[2] for label in labels)
    return sum(int(rest.split(None, 1)[0]) << 10 for rest in rests if rest)
