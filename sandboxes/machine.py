"""What this machine has to share out. It runs on SSH hosts too, with the standard library and msgspec."""

import os
import platform
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from zlib import crc32

from sandboxes import cgroups
from sandboxes.spec import MIB, Machine


@cache
def this_machine() -> Machine:
    """Within a container or a job, that is as much as its cgroup (v2) allows."""
    cores = sorted(os.sched_getaffinity(0))
    count = min([len(cores), *(max(1, quota // period) for quota, period in _limits("cpu.max"))])
    if count < len(cores):
        cores = some_cores(count, crc32(platform.node().encode()))
    memory = min(
        [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *(most for (most,) in _limits("memory.max"))]
    )
    return Machine(Path("/proc/sys/kernel/random/boot_id").read_text().strip(), tuple(cores), memory // MIB)


def some_cores(count: int, number: int) -> list[int]:
    """Processes that cannot confer get different cores if they have different numbers, as far as there are enough."""
    cores = sorted(os.sched_getaffinity(0))
    return sorted({cores[(number * count + place) % len(cores)] for place in range(count)})


def _limits(name: str) -> Iterator[list[int]]:
    own = cgroups.own_group()
    for group in own, *own.parents:
        with suppress(OSError, ValueError):  # "max" is no number.
            yield [int(word) for word in (group / name).read_text().split()]
