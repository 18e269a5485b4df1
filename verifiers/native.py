"""The adapter for the arena's own layout, in which one commit holds a decision for each open case."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import convert

from verifiers.episodes import Commit, join
from verifiers.examiner import Examiner
from verifiers.verifier import Verifier


class NativeAdapter:
    examiner = Examiner
    state_file = "state.json"
    commit_rules = (
        'The file is a JSON object with your decision for each of the state\'s "cases", under the same key. '
        "A file that cannot be read as a plan is refused."
    )

    def __init__(self, verifier: Verifier) -> None:
        self._cases = verifier.cases

    def decisions(self, commits: Sequence[bytes]) -> dict[str, list[bytes]]:
        plans = [convert(json.loads(commit), dict[str, Any]) for commit in commits]
        return {case: [json.dumps(plan[case]).encode() for plan in plans if case in plan] for case in self._cases}

    def state(self, states: Mapping[str, Any], round: int, over: bool) -> dict[str, Any]:
        return {"phase": "completed"} if over else {"phase": "decision", "round": round, "cases": states}

    def plans(self, commits: Sequence[Commit]) -> dict[str, bytes]:
        return {case: join(own) for case, own in self.decisions([commit.plan for commit in commits]).items()}
