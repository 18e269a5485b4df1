"""Runs an as-of program. This jail holds the program and what was known at each date so far, and nothing else."""

import json
import os
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from tempfile import TemporaryFile
from typing import Any

from .findings import describe, plain, text

KEPT = 2000  # Bytes from the end of what the program prints at each date.
program: Any


def load(env: dict[str, str], cores: tuple[int, ...]) -> dict[str, str]:
    os.environ.update(env)
    if cores:
        os.sched_setaffinity(0, cores)

    def start() -> None:
        global program
        sys.path.insert(0, os.getcwd())
        program = import_module("program").decide

    return _watched(start)


def decide(state: str) -> dict[str, str]:
    return _watched(lambda: program(json.loads(state)))


def _watched(work: Callable[[], Any]) -> dict[str, str]:
    with TemporaryFile(buffering=0) as printed:
        for fd in 1, 2:
            os.dup2(printed.fileno(), fd)
        try:
            reply = {"decision": json.dumps(work(), default=plain, allow_nan=False)}
        except BaseException as error:
            traceback.print_exc(file=sys.stdout)
            reply = {"failure": describe(error)}
        sys.stdout.flush()
        printed.seek(max(0, printed.seek(0, os.SEEK_END) - KEPT))
        return reply | {"printed": text(printed.read(KEPT).decode(errors="replace"), KEPT)}
