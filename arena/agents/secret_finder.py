"""Knows what an agent may not see by its content, whatever a file is called and however it is wrapped or quoted."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from arena.models.access import SHORTEST_REAL_KEY
from scenarios.task import Task

LAYOUT = b" \t\r\n\"'\\|\xef\xbb\xbf"  # Space, quotes, escapes, rules between columns, and a byte-order mark.
SHORTEST = 20  # Less than this could stand in any file by chance.
# Under a model's wording an audit quotes no fact, but gives them away all the same.
AUDIT = re.compile(rb"^  Selected  .*\n  Disclosed  |\"disclosed\": *\[\s*\"", re.MULTILINE)
REFERENCE = re.compile(rb":\{[^:{}]{1,200}:-?\d")  # What follows a task's name in a file of references.


class SecretFinder:
    def __init__(self, tasks: Sequence[Task], keys: Sequence[bytes]) -> None:
        self._keys = [key for key in keys if len(key) >= SHORTEST_REAL_KEY]
        self._names = tuple(_bare(form) for task in tasks for form in _forms(task.name))
        self._files = {content: name for task in tasks for content, name in _private_files(task)}
        self._passages = {
            _bare(form): name for task in tasks for text, name in _passages(task) for form in _forms(text)
        }

    def found_in(self, content: bytes) -> str | None:
        if any(key in content for key in self._keys):
            return "a model's key"
        if (bare := _bare(content)) in self._files or b"\0" in content:
            return self._files.get(bare)
        if b"isclosed" in content and AUDIT.search(content):
            return "the output of `arena audit`"
        if any(bare.endswith(self._names, 0, found.start()) for found in REFERENCE.finditer(bare)):
            return "a task's references"
        return next((name for passage, name in self._passages.items() if passage in bare), None)


def _private_files(task: Task) -> Iterator[tuple[bytes, str]]:
    files = {
        **task.verifier.files,
        **{f"plan for {case}": plan for case, plan in task.verifier.reference_plans.items()},
    }
    if (manifest := Path(task.source, "task.toml")).is_absolute() and manifest.is_file():
        files[manifest.name] = manifest.read_bytes()  # It has the figures in the rules, and the references.
    given = {_bare(content) for content in task.inputs.values()}
    for name, content in files.items():
        if len(bare := _bare(content)) >= SHORTEST and bare not in given:
            yield bare, f"a copy of {task.name}'s {name}"


def _passages(task: Task) -> Iterator[tuple[str, str]]:
    hidden = [fact.text for fact in task.ledger.facts if fact.hidden] + [one.text for one in task.ledger.amendments]
    for text in hidden:
        if len(_bare(text.encode())) >= SHORTEST:
            yield text, f"a hidden fact of {task.name}"


def _forms(text: str) -> set[bytes]:
    """As it is, and as JSON or TOML may write it."""
    return {form.encode() for form in (text, json.dumps(text), json.dumps(text, ensure_ascii=False))}


def _bare(content: bytes) -> bytes:
    return content.translate(None, LAYOUT)
