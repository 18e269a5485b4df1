"""The real engines behind the launchers, started on this machine. Each module offers `site(folder)`."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

LABEL = "test"


class Lacking(Exception):
    """This machine cannot run an engine."""


def children():
    return [int(pid) for task in Path("/proc/self/task").iterdir() for pid in (task / "children").read_text().split()]


def named(pids, program):
    found = []
    for pid in pids:
        with suppress(OSError):
            found += [pid] if Path(f"/proc/{pid}/comm").read_text().startswith(program) else []
    return found


def terminate(program):
    """Signal our own child of that name."""
    [pid] = named(children(), program)
    os.kill(pid, signal.SIGTERM)


@dataclass
class Site:
    name: str
    sever: Callable[[], object]  # Ends the one running sandbox from outside.
    remains: Callable[[], object]  # What the engine still has of any sandbox.
    options: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    engine: object = None
    launcher: object = None


def start(name, folder):
    return import_module(f"{__name__}.{name}").site(folder)


def need(*programs, root=False, lab=False):
    if missing := [program for program in programs if not shutil.which(program)]:
        raise Lacking(f"{missing[0]} is not installed")
    if root and os.geteuid() != 0:
        raise Lacking("its test hosts need root")
    if lab and not os.environ.get("ARENA_TEST_LAB"):
        raise Lacking("its engine runs only in namespaces of its own")


def call(*argv, env={}, **options):
    done = subprocess.run(list(map(str, argv)), env=os.environ | env, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def until(condition, seconds=300):
    """Wait for `condition` to give something, and to raise no failed assertion."""
    end = time.monotonic() + seconds
    while True:
        try:
            found = condition()
            assert found, "it never came about"
            return found
        except AssertionError:
            if time.monotonic() > end:
                raise
        time.sleep(0.2)


@contextmanager
def daemon(log, *argv, env={}):
    with log.open("w") as output:
        tied = ["setpriv", "--pdeathsig", "KILL", *map(str, argv)]
        process = subprocess.Popen(tied, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=os.environ | env)
    with process:
        try:
            yield process
        finally:
            process.kill()
