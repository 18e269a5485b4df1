"""Calls a verifier in the arena's own layout."""

import os
import sys
from importlib import import_module
from pathlib import Path

from .findings import Violations, describe, finite, malformed, parse

TYPE_CHECKING = False  # Importing `typing` would double a judging's start-up time.
if TYPE_CHECKING:
    from typing import Any

    from .findings import Check, Finding


def load(name: str, terms: "dict[str, Any]", review: None) -> "Check":
    module = _import(name)
    violations, verify, objective = Violations(module.RULES), module.verify, module.objective

    def check(case: str, path: str, delivered: bytes) -> "Finding":
        try:
            plan = parse(delivered)
        except (ValueError, RecursionError, MemoryError) as error:
            return malformed(f"the plan is not valid JSON: {describe(error)}")
        for rule, message in verify(Path(path), plan, terms):
            violations.add(rule, message)
        if listed := violations.listed():
            return {"violations": listed}
        return {"objective": finite(objective(Path(path), plan, terms))}

    return check


def episode(name: str, terms: "dict[str, Any]", case: str, path: str, future: str) -> "Any":
    from .episodes import Episode

    module, paths = _import(name), (Path(path).absolute(), Path(future).absolute())
    return Episode(module.episode, module.RULES, *paths, terms, f"/input/rounds/{case}")


def _import(name: str) -> "Any":
    sys.path.insert(0, os.getcwd())
    return import_module(name)
