"""Everything that it takes to judge one task, held as bytes so that nothing can change it during a run."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from verifiers.rules.imports import with_imports

RULES = Path(__file__).with_name("rules")
TaskType = Literal["static", "rolling", "asof"]


class Verifier(Struct, frozen=True, kw_only=True):
    protocol: Literal["arena", "public"]
    type: TaskType = "static"
    files: Mapping[str, bytes]  # Written out afresh for each judging.
    cases: Mapping[str, str]  # Each case's path among `files`.
    futures: Mapping[str, str] = {}  # Arena: the path of what each case's episode reveals by and by.
    development: Mapping[str, str] = {}  # As-of: the same for `backtest`.
    decision_seconds: float = 60  # As-of: the program's time at each date.
    entry: str  # Arena: the module to import. Public: the folder that holds verifier.py and evaluator.py.
    terms: Mapping[str, Any] = {}  # Arena: the figures in the task's rules.
    anchors: frozenset[str] = frozenset()  # Public: the bracketed tags that are rule ids.
    reviewed: bool = False  # Public: whether a model is meant to review the agent's source.
    reference_plans: Mapping[str, bytes] = {}

    @property
    def digest(self) -> str:
        settings: list[object] = [self.protocol, self.entry, self.cases, self.terms, self.anchors]
        if self.type != "static" or self.reviewed:
            settings += [self.type, self.decision_seconds, self.reviewed]
        return digest_of(settings, self.files)


def bundled_rules(name: str) -> dict[str, bytes] | None:
    """The source files of a bundled verifier, with those that it imports."""
    if name not in {path.stem for path in RULES.glob("[!_]*.py")} - {"kit", "imports"} or name.endswith("_data"):
        return None
    return with_imports(f"verifiers.rules.{name}")


def digest_of(values: object, files: Mapping[str, bytes]) -> str:
    hashes = {path: sha256(content).hexdigest() for path, content in files.items()}
    return sha256(msgspec.json.encode([values, hashes], order="sorted")).hexdigest()
