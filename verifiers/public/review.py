"""The source review of some public tasks, in which a model checks the agent's code against the task's criteria."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

import msgspec

from verifiers.episodes import Commit

NOT_REVIEWED = "judged without the task's source review, so not comparable with official results"
MAX_REQUESTS = 100  # The public tasks make at most 24.


def evidence(commits: Sequence[Commit], states: Sequence[str]) -> dict[str, Any]:
    """In the benchmark's format. `states` are what each commit answered. Rounds with the same code form a group."""
    epochs = []
    groups: dict[str, dict[str, Any]] = {}
    for epoch, (commit, state) in enumerate(zip(commits, states, strict=True)):
        files = _files(commit.sources)
        shared = {"group_key": (key := sha256(msgspec.json.encode(files)).hexdigest()), "files": files}
        exchange = {"submission_b64": b64encode(commit.plan).decode(), "input_b64": b64encode(state.encode()).decode()}
        epochs.append({"epoch": epoch, **exchange, **shared, "solver_calls": [], "evidence_gaps": []})
        groups.setdefault(key, {**shared, "epochs": [], "call_signature": []})["epochs"].append(epoch)
    rounds = {"schema_version": 2, "total_epochs": len(epochs), "epochs": epochs, "groups": list(groups.values())}
    return {"schema_version": 2, "origin": "native_solver_call_snapshots", "epochs": rounds}


def _files(sources: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"path": path, "snapshot": "commit", "text": text} for path, text in sorted(sources.items())]
