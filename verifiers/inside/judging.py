"""Judges one case's finished plan, in a process of its own, by either layout's kind of verifier."""

import json
import os
import select
import sys
import time
from importlib import import_module

from .findings import DEATH, blame, describe

TYPE_CHECKING = False  # Importing `typing` would double this program's start-up time.
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Iterator
    from typing import Any

    from .findings import Check, Finding
    from .review import Review

watching: "Generator[Finding, Any, None]"


def judge(
    protocol: str, entry: str, terms: "Any", case: str, path: str, plan: bytes, seconds: float, evidence: "Any"
) -> "Finding":
    """With `evidence` for a source review, the reply may be a question for the reviewer: `answer` goes on from it."""
    global watching
    load = import_module(f".{protocol}", __package__).load
    review = import_module(".review", __package__).Review(entry, evidence) if evidence else None
    outlet, inlet = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with open(inlet, "w") as report:
                for word in findings(load, entry, terms, case, os.path.abspath(path), plan, review):
                    print(json.dumps(word), file=report, flush=True)
                print(file=report)  # The end, since a process that the verifier left may keep the pipe open.
        finally:
            os._exit(0)
    os.close(inlet)
    watching = watch(child, outlet, seconds, review)
    return next(watching)


def answer(reply: str) -> "Finding":
    return watching.send(reply)


def clear(folders: "list[str]") -> bool:
    """Remove every file. Says whether nothing is left that could bear on another judging."""
    others = {int(name) for name in os.listdir("/proc") if name.isdigit()} - {1, os.getpid()}
    if others or f"{__package__}.review" in sys.modules:  # A review changes this process's variables and modules.
        return False
    return os.spawnvp(os.P_WAIT, "find", ["find", *folders, "-mindepth", "1", "-delete"]) == 0


def watch(child: int, outlet: int, seconds: float, review: "Review | None") -> "Generator[Finding, Any, None]":
    """The child reports as it goes, so its last word says what it means if it dies there."""
    said, deadline = b"", time.monotonic() + seconds
    sources = [outlet, review.fileno()] if review else [outlet]
    while ready := select.select(sources, [], [], left := max(0, deadline - time.monotonic()))[0]:
        if review and outlet not in ready:
            yield from review.relay()
            deadline = time.monotonic() + left  # The reviewer's time is not the verifier's.
        else:
            said += (chunk := os.read(outlet, 1 << 16))
            if not chunk or said.endswith(b"\n\n"):
                break
    os.kill(child, 9)
    os.waitpid(child, 0)
    os.close(outlet)
    yield json.loads(said.rstrip().splitlines()[-1]) if ready else {"timed_out": True}


def findings(
    load: "Callable[..., Check]", entry: str, terms: "Any", case: str, path: str, plan: bytes, review: "Review | None"
) -> "Iterator[Finding]":
    yield {"fault": "the verifier died while loading"}
    try:
        check = load(entry, terms, review)
    except BaseException as error:
        yield {"fault": f"the verifier does not load: {describe(error)}"}
        return
    yield DEATH
    try:
        yield check(case, path, plan)
    except BaseException as error:
        yield blame(error, plan, terms)
