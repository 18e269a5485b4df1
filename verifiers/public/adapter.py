"""The adapter for the public layout, in which a rolling task has one case and a commit is its decision."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from verifiers.episodes import Commit
from verifiers.public.examiner import PublicExaminer
from verifiers.verifier import Verifier


class PublicAdapter:
    examiner = PublicExaminer
    commit_rules = "The file is your decision for that round, as JSON. A faulty plan uses up its round too."

    def __init__(self, verifier: Verifier) -> None:
        self._case = next(iter(verifier.cases))
        self.state_file = f"{self._case}.json"

    def decisions(self, commits: Sequence[bytes]) -> dict[str, list[bytes]]:
        return {self._case: list(commits)}

    def state(self, states: Mapping[str, Any], round: int, over: bool) -> dict[str, Any]:
        return dict(states[self._case])

    def plans(self, commits: Sequence[Commit]) -> dict[str, bytes]:
        """The commits need not be JSON, so they are kept as bytes."""
        return {self._case: msgspec.json.encode(commits)}
