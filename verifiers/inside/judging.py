"""Judges one case, in a process of its own, by either layout's kind of verifier."""

import json
import math
import os
import select
import sys
import time
from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would double this program's start-up time.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    Finding = dict[str, Any]
    Check = Callable[[str, str, Any], Finding]

MAX_PER_RULE = 20
BUGS = (ImportError, NameError)  # No plan can be to blame for these.


class BrokenContract(Exception):
    pass


def judge(
    protocol: str, entry: str, terms: "dict[str, Any]", case: str, path: str, plan: bytes, seconds: float
) -> "Finding":
    """The child reports as it goes, so its last word says what it means if it dies there."""
    outlet, inlet = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with open(inlet, "w") as report:
                for word in findings(protocol, entry, terms, case, os.path.abspath(path), plan):
                    print(json.dumps(word), file=report, flush=True)
        finally:
            os._exit(0)
    os.close(inlet)
    said, deadline = b"", time.monotonic() + seconds
    while timely := select.select([outlet], [], [], max(0, deadline - time.monotonic()))[0]:
        if not (chunk := os.read(outlet, 1 << 16)):
            break
        said += chunk
    os.kill(child, 9)
    os.waitpid(child, 0)
    os.close(outlet)
    finding: Finding = json.loads(said.splitlines()[-1]) if timely else {"timed_out": True}
    return finding


def findings(protocol: str, entry: str, terms: "Any", case: str, path: str, plan: bytes) -> "Iterator[Finding]":
    yield {"fault": "the verifier died while loading"}
    try:
        check = load_public(entry) if protocol == "public" else load_arena(entry, terms)
    except BaseException as error:
        yield {"fault": f"the verifier does not load: {describe(error)}"}
        return
    yield malformed("the plan made the verifier crash")
    try:
        parsed = json.loads(plan, parse_float=finite, parse_constant=finite)
    except (ValueError, RecursionError, MemoryError) as error:
        yield malformed(f"the plan is not valid JSON: {describe(error)}")
        return
    try:
        yield check(case, path, parsed)
    except (*BUGS, BrokenContract) as error:
        yield {"fault": f"the verifier is broken: {describe(error)}"}
    except BaseException as error:
        yield malformed(f"the plan made the verifier raise {describe(error)}")


def load_arena(name: str, terms: "dict[str, Any]") -> "Check":
    from pathlib import Path

    sys.path.insert(0, os.getcwd())
    module = import_module(name)
    rules, verify, objective = {"format": "IMP", **module.RULES}, module.verify, module.objective

    def check(_: str, path: str, plan: "Any") -> "Finding":
        messages: dict[str, list[str]] = {}
        for rule, message in verify(Path(path), plan, terms):
            if rule not in rules:
                raise BrokenContract(f"rule {rule!r} is not in RULES")
            messages.setdefault(rule, []).append(text(message))
        if not messages:
            return {"objective": finite(objective(Path(path), plan, terms))}
        kept = [(rule, message) for rule, some in messages.items() for message in some[:MAX_PER_RULE]]
        return {"violations": [{"rule": rule, "message": said, "category": rules[rule]} for rule, said in kept]}

    return check


def load_public(program: str) -> "Check":
    sys.path.insert(0, os.path.abspath(program))
    os.chdir(os.path.dirname(program))
    verify, evaluate = import_module("verifier").verify, import_module("evaluator").evaluate

    def check(case: str, path: str, plan: "Any") -> "Finding":
        # Written out again, so that a byte-order mark or an encoding makes no difference to the task's own parser.
        os.makedirs("submitted", exist_ok=True)
        with open(submitted := os.path.abspath(f"submitted/{case}.json"), "w") as file:
            json.dump(plan, file)
        verdict = verify(path, submitted)
        if not (isinstance(verdict, tuple) and len(verdict) == 2):
            raise BrokenContract("verify() must return a tuple of two")
        if verdict[0]:
            return {"objective": finite(evaluate(path, submitted))}
        return {"message": text(verdict[1], 100_000)}

    return check


def finite(value: "Any") -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(f"{value} is not a finite number")
    return number


def malformed(message: str) -> "Finding":
    return {"violations": [{"rule": "format", "message": message, "category": "IMP"}]}


def describe(error: BaseException) -> str:
    return text(f"{type(error).__name__}: {error}")


def text(value: object, most: int = 1000) -> str:
    return str(value)[:most].encode(errors="replace").decode()
