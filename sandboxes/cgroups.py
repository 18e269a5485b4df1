"""Limits on a whole sandbox, where the host delegates a cgroup (v2). Only groups beneath our own are touched."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path

import trio

from sandboxes.spec import MIB, Resources

ROOT = Path("/sys/fs/cgroup")
PERIOD = 100_000  # Microseconds.
OURSELVES = "arena"


class Cgroups:
    def __init__(self, own: Path, controllers: set[str]) -> None:
        self.controllers = controllers
        self._own = own
        self._numbers = count(1)

    @classmethod
    def delegated(cls) -> "Cgroups | None":
        """Our own group, if it is ours alone to divide, as under `systemd-run --user --scope -p Delegate=yes`."""
        try:
            lines = Path("/proc/self/cgroup").read_text().splitlines()
            own = ROOT / next((line[4:] for line in lines if line.startswith("0::/")), "")
            controllers = set((own / "cgroup.controllers").read_text().split()) & {"memory", "pids", "cpu"}
            if not {"memory", "pids"} <= controllers or (own / "cgroup.procs").read_text().split() != [
                str(os.getpid())
            ]:
                return None
            # A group that passes controllers down may hold no process itself.
            (own / OURSELVES).mkdir(exist_ok=True)
            (own / OURSELVES / "cgroup.procs").write_text("0")
            (own / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in controllers))
        except OSError:
            return None
        for stale in own.glob("sandbox-*"):
            with suppress(OSError):
                stale.rmdir()
        return cls(own, controllers)

    @asynccontextmanager
    async def group(self, resources: Resources) -> AsyncIterator[list[str]]:
        """Yields the words to put before a command, to start it in a new group."""
        group = self._own / f"sandbox-{next(self._numbers)}"
        group.mkdir(exist_ok=True)
        try:
            (group / "memory.max").write_text(str(resources.memory_mib * MIB))
            (group / "pids.max").write_text(str(resources.processes))
            if resources.cpus and "cpu" in self.controllers:
                (group / "cpu.max").write_text(f"{resources.cpus * PERIOD} {PERIOD}")
            yield ["/bin/sh", "-c", 'echo 0 > "$0" && exec "$@"', str(group / "cgroup.procs")]
        finally:
            with trio.move_on_after(5, shield=True):
                while "populated 1" in (group / "cgroup.events").read_text():  # noqa: ASYNC110
                    await trio.sleep(0.01)
                group.rmdir()
