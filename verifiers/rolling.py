"""A rolling task's commits: the rounds that they open, and the plans that they add up to."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from verifiers.adapter import adapter_for
from verifiers.episodes import Commit, Episodes, Turn
from verifiers.verifier import Verifier


class Round(Struct, frozen=True):
    state: dict[str, Any]
    files: dict[str, bytes]  # By their paths in the sandbox.
    over: bool


class Refusal(Struct, frozen=True):
    cause: str


async def unfold(episodes: Episodes, verifier: Verifier, commits: Sequence[bytes]) -> list[Round] | Refusal:
    """The first round, and the one that each commit opens. Played from the start, so no process has to last."""
    try:
        decisions = adapter_for(verifier).decisions(commits)
    except (ValueError, RecursionError) as error:
        return Refusal(f"the plan must be a JSON object with a decision for each open case ({error})")
    turns: dict[str, list[Turn]] = {}
    async with episodes.open(verifier) as episode:
        for case, own in decisions.items():
            turns[case] = [turn async for turn in episode.replay(case, own)]
            if turns[case][-1].refused:
                return Refusal(f"the decision for case {case} {turns[case][-1].excuse}")
            if len(turns[case]) <= len(own):
                return Refusal(f"case {case} is over, and takes no more decisions")
            if len(own) < len(commits) and not turns[case][-1].over:
                return Refusal(f"the plan must be a JSON object with a decision under the key {json.dumps(case)}")
    return [_round(verifier, turns, index) for index in range(len(commits) + 1)]


def plans_of(verifier: Verifier, commits: Sequence[Commit]) -> dict[str, bytes]:
    return adapter_for(verifier).plans(commits) if commits else {}


def _round(verifier: Verifier, turns: Mapping[str, Sequence[Turn]], index: int) -> Round:
    now = {case: own[index] for case, own in turns.items() if index < len(own)}
    over = all(turn.over for turn in now.values())
    states = {case: json.loads(turn.state) for case, turn in now.items() if turn.state}
    state = adapter_for(verifier).state(states, index + 1, over)
    return Round(state, {path: content for turn in now.values() for path, content in turn.files.items()}, over)
