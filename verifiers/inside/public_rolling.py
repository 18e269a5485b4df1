"""Hosts a public task's `RollingEpisode`, in either of its forms, as the benchmark's own runner does."""

import csv
import io
import json
import os
import sys
from copy import deepcopy
from importlib import import_module
from pathlib import Path
from typing import Any

from .episodes import Turn, encoded
from .findings import BrokenContract, blame, describe, finite, text

MODULES = ("_grocery_rolling", "_suite_rolling", "_sharedbike_rolling")
BIKES = {
    "mount": "/data_readonly/sharedbike_window",
    "fields": ["datetime", "station", "demand", "demand_in_reference"],
}
HISTORY = BIKES | {"filename": "realized_history.csv", "key": "realized_history_file"}
WINDOW = BIKES | {"filename": "demand_window.csv", "key": "window_file"}


class Episode:
    def __init__(self, program: str) -> None:
        folder = Path(program).absolute()
        sys.path.insert(0, str(folder))
        os.chdir(folder.parent)
        name = next((name for name in MODULES if (folder / f"{name}.py").exists()), MODULES[-1])
        self._episode = import_module(name).RollingEpisode(folder)
        self._commits: list[bytes] = []

    def begin(self) -> Turn:
        return _publish(self._episode)

    def step(self, decision: bytes) -> Turn:
        """By the benchmark's protocol a bad plan uses up its round, and fails only when it is judged."""
        self._commits.append(decision)
        if hasattr(self._episode, "release_submission"):
            try:
                return self._advance("release_submission", decision)
            except Exception as error:
                if "fault" in blame(error, decision, {}):
                    raise
        try:
            return self._advance("release")
        except Exception as error:
            raise BrokenContract(f"the next round does not open: {describe(error)}") from None

    def finalize(self) -> Turn:
        parsed = [json.loads(commit, parse_constant=finite) for commit in self._commits]
        try:
            if hasattr(self._episode, "finalize_locked_submissions"):
                plan = self._episode.finalize_locked_submissions(parsed, self._commits)
            else:
                plan = self._episode.finalize_submissions(parsed)
        except ValueError as error:  # This is how a finalizer reports a broken business rule.
            return {"message": text(error, 100_000), "refused": True}
        return {"state": json.dumps(plan)}

    def _advance(self, method: str, *arguments: bytes) -> Turn:
        """On a copy, so that a plan which fails half way leaves no mark."""
        after = deepcopy(self._episode)
        getattr(after, method)(*arguments)
        if after.epoch != self._episode.epoch + 1:
            raise ValueError(f"{method}() did not advance by one epoch")
        turn, self._episode = _publish(after), after
        return turn


def _publish(episode: Any) -> Turn:
    over = bool(getattr(episode, "complete", episode.epoch >= getattr(episode, "total_epochs", 8)))
    state, files = episode.context() | {"phase": "completed" if over else "decision"}, {}
    if shown := _shown(episode, over):
        spec, rows = shown
        folder = f"{spec['mount']}/epoch_{episode.epoch}"
        state |= {spec["key"]: f"{folder}/{spec['filename']}", "state_file": f"{folder}/state.json"}
        files = {state[spec["key"]]: _table(spec["fields"], rows), state["state_file"]: json.dumps(state)}
    return {"state": json.dumps(state), "files": {path: encoded(data) for path, data in files.items()}, "over": over}


def _shown(episode: Any, over: bool) -> tuple[Any, Any] | None:
    if hasattr(episode, "observations"):
        return HISTORY, episode.observations()
    if over or not hasattr(episode, "window"):
        return None
    return episode.window_spec() if hasattr(episode, "window_spec") else WINDOW, episode.window()


def _table(fields: list[str], rows: list[dict[str, Any]]) -> str:
    writer = csv.DictWriter(table := io.StringIO(), fields, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue()
