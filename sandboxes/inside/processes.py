"""The processes that an agent's commands have started: what they use, and which cores they run on, if any."""

import _signal as signal  # type: ignore[import-not-found]
import os
import time
from _collections_abc import Callable, Collection, Iterator

from .lean import ignoring, read

CHEAP = b"ARENA_CHEAP=1\0"  # In the environment of a command that runs without cores.
ALL_CORES = os.sched_getaffinity(0)


def proc(pid: int | str, name: str) -> bytes:
    return read(f"/proc/{pid}/{name}")


def status(pid: int | str) -> list[bytes]:
    """The fields of its `stat`, from the state onwards. A process that has gone reads as a zombie."""
    return proc(pid, "stat").rpartition(b")")[2].split() or [b"Z", b"0"]


def everyone() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def _lineage() -> Iterator[int]:
    pid = os.getpid()
    while pid:
        yield pid
        pid = int(status(pid)[1])


LINEAGE = {1, *_lineage()}


def agents() -> list[int]:
    """All that live, but for sshd, what started it, and the guests that it has started."""
    others = ((pid, status(pid)) for pid in everyone() if pid not in LINEAGE)
    return [
        pid
        for pid, fields in others
        if int(fields[1]) != os.getppid() and (fields[0] != b"Z" or fields[17:18] > [b"1"])
    ]


def cpu_seconds(pids: Collection[int]) -> float:
    """A process that has ended is counted with whichever reaped it."""
    return sum(int(ticks) for pid in pids for ticks in status(pid)[11:15]) / os.sysconf("SC_CLK_TCK")


def threads(pids: Collection[int]) -> Iterator[int]:
    for pid in pids:
        with ignoring(OSError):
            yield from map(int, os.listdir(f"/proc/{pid}/task"))


def runnable(pids: Collection[int]) -> bool:
    return any(status(thread)[0] in (b"R", b"D") for thread in threads(pids))


class Crowding:
    """How many times longer the agent's processes were ready to run than they ran."""

    def __init__(self) -> None:
        self._ready = self._ran = 0.0
        self._last: tuple[float, float] | None = None

    def sample(self, pids: Collection[int]) -> None:
        last, self._last = self._last, (time.monotonic(), cpu_seconds(pids)) if runnable(pids) else None
        if last and self._last and self._last[1] >= last[1]:
            self._ready += self._last[0] - last[0]
            self._ran += self._last[1] - last[1]

    def average(self) -> float:
        return max(1.0, self._ready / self._ran) if self._ran else 1.0


def pin(thread: int, cores: Collection[int]) -> None:
    """A virtual machine has just the session's share, under numbers of its own, so nothing is pinned there."""
    if 0 < len(cores) < len(ALL_CORES):
        with ignoring(OSError):
            if not os.sched_getaffinity(thread) <= set(cores):
                os.sched_setaffinity(thread, cores)


def started_on(cores: Collection[int], spawn: Callable[[], int]) -> int:
    """A new process inherits the cores of the thread that starts it."""
    if not cores:
        return spawn()
    pin(0, cores)
    try:
        return spawn()
    finally:
        with ignoring(OSError):
            os.sched_setaffinity(0, ALL_CORES)


def pause(spare_cheap: bool) -> list[int]:
    """Stop the agent's processes, and give those that it had not stopped itself."""
    paused: list[int] = []
    seen: set[int] = set()
    # Parents stop first and go on last, so that no shell sees its job stop. One may fork just before it stops.
    for _ in range(10):
        for pid in sorted(set(agents()) - seen):
            seen.add(pid)
            if status(pid)[0] != b"T" and not (spare_cheap and CHEAP in proc(pid, "environ")):
                send(pid, signal.SIGSTOP)
                paused.append(pid)
        if seen.issuperset(agents()):
            break
    return paused


def resume(paused: list[int], cores: Collection[int]) -> None:
    for thread in threads(agents()):
        pin(thread, cores)
    for pid in reversed(paused):
        send(pid, signal.SIGCONT)


def send(pid: int, number: int) -> None:
    with ignoring(OSError):
        os.kill(pid, number)
