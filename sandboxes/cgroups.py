"""Limits on a whole sandbox, where the host delegates a cgroup (v2). Only groups beneath our own are touched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path

from sandboxes.spec import MIB, SPARE_MIB, Resources

ROOT = Path("/sys/fs/cgroup")
PERIOD = 100_000  # Microseconds.
OURSELVES = "arena"


class Cgroups:
    def __init__(self, own: Path, controllers: set[str]) -> None:
        self.controllers = controllers
        self._own = own
        self._numbers = count(1)
        self._ended = set(own.glob("sandbox-*"))

    @contextmanager
    def group(self, resources: Resources) -> Iterator[Path]:
        """Yields a new group."""
        group = self._own / f"sandbox-{os.getpid()}-{next(self._numbers)}"
        group.mkdir(exist_ok=True)
        try:
            (group / "memory.max").write_text(str((resources.memory_mib + SPARE_MIB) * MIB))
            if (swap := group / "memory.swap.max").exists():
                swap.write_text("0")
            (group / "pids.max").write_text(str(resources.processes))
            if resources.cpus and "cpu" in self.controllers:
                (group / "cpu.max").write_text(f"{resources.cpus * PERIOD} {PERIOD}")
            yield group
        finally:
            self._ended.add(group)
            self._sweep()

    def _sweep(self) -> None:
        """A group whose processes are still dying cannot be removed yet. It goes with a later one."""
        for group in list(self._ended):
            with suppress(OSError):
                group.rmdir()
                self._ended.remove(group)


def within(group: Path) -> list[str]:
    """The words to put before a command, to start it in that group."""
    return ["/bin/sh", "-c", 'echo 0 > "$0" && exec "$@"', str(group / "cgroup.procs")]


def own_group() -> Path:
    with suppress(OSError):
        lines = Path("/proc/self/cgroup").read_text().splitlines()
        return ROOT / next((line[4:] for line in lines if line.startswith("0::/")), "")
    return ROOT


@cache
def delegated() -> Cgroups | None:
    """Our own group, if it is ours alone to divide, as under `systemd-run --user --scope -p Delegate=yes`."""
    try:
        own = own_group()
        controllers = set((own / "cgroup.controllers").read_text().split()) & {"memory", "pids", "cpu"}
        alone = (own / "cgroup.procs").read_text().split() == [str(os.getpid())]
        if not (alone and {"memory", "pids"} <= controllers):
            return None
        # A group that passes controllers down may hold no process itself.
        (own / OURSELVES).mkdir(exist_ok=True)
        (own / OURSELVES / "cgroup.procs").write_text("0")
        (own / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in controllers))
    except OSError:
        return None
    return Cgroups(own, controllers)
