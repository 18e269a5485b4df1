"""Calls a public task's `verify` and `evaluate`, as the benchmark's own runner does."""

import json
import os
import sys
from codecs import BOM_UTF8
from importlib import import_module

from .findings import BrokenContract, describe, finite, malformed, text

TYPE_CHECKING = False  # Importing `typing` would double a judging's start-up time.
if TYPE_CHECKING:
    from typing import Any

    from .findings import Check, Finding
    from .review import Review


def load(program: str, terms: "Any", review: "Review | None") -> "Check":
    sys.path.insert(0, os.path.abspath(program))
    os.chdir(os.path.dirname(program))
    verify, evaluate = import_module("verifier").verify, import_module("evaluator").evaluate

    def check(case: str, path: str, plan: bytes) -> "Finding":
        try:
            json.loads(plan)
        except (ValueError, RecursionError, MemoryError) as error:
            return malformed(f"the plan is not valid JSON: {describe(error)}")
        # The agent's own bytes, since verifiers differ on repeated keys and on NaN.
        os.makedirs("submitted", exist_ok=True)
        with open(submitted := os.path.abspath(f"submitted/{case}.json"), "wb") as file:
            file.write(plan.removeprefix(BOM_UTF8))
        if review:
            review.lay_out(path, submitted)
        verdict = verify(path, submitted)
        if not (isinstance(verdict, tuple) and len(verdict) == 2):
            raise BrokenContract("verify() must return a tuple of two")
        if verdict[0]:
            return {"objective": finite(evaluate(path, submitted))}
        return {"message": text(verdict[1], 100_000)}

    return check


def episode(program: str, *_: object) -> "Any":
    return import_module(".public_rolling", __package__).Episode(program)
