"""Everything that it takes to judge one task, held as bytes so that nothing can change it during a run."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

RULES = Path(__file__).with_name("rules")


class Verifier(Struct, frozen=True, kw_only=True):
    protocol: Literal["arena", "public"]
    files: Mapping[str, bytes]  # Written out afresh for each judging.
    cases: Mapping[str, str]  # Each case's path among `files`.
    entry: str  # Arena: the module to import. Public: the folder that holds verifier.py and evaluator.py.
    terms: Mapping[str, Any] = {}  # Arena: the figures in the task's rules.
    anchors: frozenset[str] = frozenset()  # Public: the bracketed tags that are rule ids.
    reference_plans: Mapping[str, bytes] = {}

    @property
    def digest(self) -> str:
        return digest_of([self.protocol, self.entry, self.cases, self.terms, self.anchors], self.files)


def bundled_rules(name: str) -> dict[str, bytes] | None:
    """The source files of a bundled verifier, and of the kit that verifiers share."""
    if name not in {path.stem for path in RULES.glob("[!_]*.py")} - {"kit"}:
        return None
    return {f"verifiers/rules/{stem}.py": (RULES / f"{stem}.py").read_bytes() for stem in (name, "kit")}


def digest_of(values: object, files: Mapping[str, bytes]) -> str:
    hashes = {path: sha256(content).hexdigest() for path, content in files.items()}
    return sha256(msgspec.json.encode([values, hashes], order="sorted")).hexdigest()
