"""Steps through one case's episode: a state goes out, a decision comes in, and at the end there is a finding."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Generator, Mapping
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .findings import BrokenContract, Violations, blame, describe, finite, parse, plain

Turn = dict[str, Any]  # As `verifiers.episodes.Turn`.
Script = Callable[[Path, Path, Any, Callable[[str, object], None]], Generator[dict[str, Any], Any, Any]]


class Episode:
    """An episode in the arena's own layout. The files that its states name belong under `folder`."""

    def __init__(
        self, script: Script, rules: Mapping[str, str | None], case: Path, future: Path, terms: Any, folder: str
    ) -> None:
        self._violations = Violations(rules)
        self._steps = script(case, future, terms, self._violations.add)
        self._folder = folder
        self._round = 0

    def begin(self) -> Turn:
        return self._reveal(next(self._steps))

    def step(self, decision: bytes) -> Turn:
        try:
            state = self._steps.send(parse(decision))
        except StopIteration as end:
            return self._end(end.value)
        return self._reveal(state)

    def _end(self, objective: Any) -> Turn:
        if not (violations := self._violations.listed()) and objective is None:
            raise BrokenContract("episode() must return the objective")
        return {"over": True, "objective": None if objective is None else finite(objective), "violations": violations}

    def _reveal(self, state: dict[str, Any]) -> Turn:
        self._round += 1
        try:
            paths = {name: f"{self._folder}/{self._round}/{name}" for name in state.get("files", ())}
            files = {path: encoded(state["files"][name]) for name, path in paths.items()}
            return {"state": json.dumps(state | {"files": paths} if paths else state, default=plain), "files": files}
        except (AttributeError, TypeError, ValueError) as error:
            raise BrokenContract(f"episode() must yield a dict that JSON can hold: {describe(error)}") from None


def encoded(content: str | bytes) -> str:
    return b64encode(content.encode() if isinstance(content, str) else content).decode()


def play(
    script: Script, case: Path, future: Path, terms: Any, decide: Callable[[Any], Any]
) -> tuple[list[Any], dict[str, Any]]:
    """For reference solvers and tests: play in this process. Gives the decisions, and `objective` and `violations`."""
    decisions = []
    with TemporaryDirectory() as folder:
        rules = getattr(script, "__globals__", {}).get("RULES", {})
        episode = Episode(script, rules, case, future, terms, folder)
        turn = episode.begin()
        while not turn.pop("over", False):
            for path, content in turn["files"].items():
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_bytes(b64decode(content))
            decision = json.dumps(decide(json.loads(turn["state"])), default=plain)
            decisions.append(json.loads(decision))
            turn = episode.step(decision.encode())
    return decisions, turn


# The worker's operations, on the episode that was begun last.

current: Any
task_terms: Any
decided = bytearray()


def begin(protocol: str, entry: str, terms: Any, case: str, path: str, future: str) -> Turn:
    global current, task_terms
    task_terms = terms
    decided.clear()
    try:
        current = import_module(f".{protocol}", __package__).episode(entry, terms, case, path, future)
        first: Turn = current.begin()
    except BaseException as error:
        return {"fault": f"the episode does not begin: {describe(error)}"}
    return first


def step(decision: bytes) -> Turn:
    decided.extend(decision)
    try:
        turn: Turn = current.step(decision)
    except BaseException as error:
        return blame(error, bytes(decided), task_terms) | {"refused": True}
    return turn


def finalize() -> Turn:
    try:
        turn: Turn = current.finalize()
    except BaseException as error:
        return blame(error, bytes(decided), task_terms) | {"refused": True}
    return turn
