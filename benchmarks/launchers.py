"""Start time, memory and the arena's own CPU for each launcher. See docs/launchers.md.

Usage: python -m benchmarks.launchers NAME...
"""

import os
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import trio

from sandboxes.launchers import make_launcher
from sandboxes.sandbox import open_sandbox
from sandboxes.spec import Spec
from tests.sandboxes import sites
from tests.support import descendants

ROUNDS, COMMANDS = 3, 20


def mib(pids: set[int]) -> float:
    kib = 0
    for pid in pids:
        with suppress(OSError, IndexError):
            kib += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0])
    return kib / 1024


def processes() -> set[int]:
    return set(descendants(1 if os.environ.get("ARENA_TEST_LAB") else os.getpid()))  # Engines leave their parents.


async def measure(site: sites.Site) -> list[float]:
    launcher, spec, rounds = make_launcher(site.name, site.options), Spec(sites.LABEL), []
    await launcher.prepare(spec.label, spec.resources, partial(print, file=sys.stderr))
    for _ in range(ROUNDS):
        before, began = processes(), time.perf_counter()
        async with open_sandbox(launcher, spec) as sandbox:
            await sandbox.run("true", 60)
            ready, cpu = time.perf_counter(), time.process_time()
            for _ in range(COMMANDS):
                await sandbox.run("true", 60)
            each = [1000 * spent / COMMANDS for spent in (time.perf_counter() - ready, time.process_time() - cpu)]
            rounds.append([ready - began, mib(processes() - before), *each])
    return list(map(median, zip(*rounds, strict=True)))


if __name__ == "__main__":
    print("| Launcher | To first command (s) | Memory (MiB) | Command (ms) | Arena's CPU a command (ms) |")
    print("| --- " * 5 + "|")
    for name in sys.argv[1:]:
        with TemporaryDirectory() as folder, sites.start(name, Path(folder)) as site:
            os.environ.update(site.env)
            print("| `{}` | {:.2f} | {:.0f} | {:.1f} | {:.2f} |".format(name, *trio.run(measure, site)), flush=True)
