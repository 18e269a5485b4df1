"""`arena.load`."""

import io
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from arena.errors import UsageError
from replays.log import LogError
from replays.scoring.scoreboard import scoreboard
from replays.scoring.scores import score
from replays.state.experiment import Experiment, open_logs
from replays.terminal import console
from replays.views.export import rows

T = TypeVar("T")
AnyPath = str | os.PathLike[str]
Row = dict[str, Any]


class Results:
    """One log or several, as they were when they were loaded. Printing it shows the table of scores."""

    def __init__(self, paths: Sequence[Path], quality_cap: float | None = None) -> None:
        self.logs = tuple(paths)
        self._quality_cap = quality_cap
        with open_logs(paths) as logs:
            experiment = Experiment(logs, quality_cap)
            self._heads = [log.head for log in logs]
            self._scores = score(experiment.state, experiment.head)

    def scores(self) -> dict[str, Any]:
        """What `arena score --json` prints."""
        document: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self._scores))
        return document

    def sessions(self) -> list[Row]:
        """A flat row for each session."""
        return self._read(rows.sessions)

    def questions(self) -> list[Row]:
        """A flat row for each question that the client answered."""
        return self._read(rows.questions)

    def violations(self) -> list[Row]:
        """A flat row for each rule that a session broke, with the cause."""
        return self._read(rows.violations)

    def __repr__(self) -> str:
        console(text := io.StringIO()).print(scoreboard(self._scores))
        return text.getvalue().rstrip()

    def _read(self, projection: Callable[[Experiment], T]) -> T:
        """The logs are opened anew, so that no file stays open and any thread may ask."""
        with open_logs(self.logs) as logs:
            for log, head in zip(logs, self._heads, strict=True):
                if not (seq := log.seq_of(head)):
                    raise LogError(f"{log.path}: this is no longer the log that was loaded")
                log.last, log.head = seq, head
            return projection(Experiment(logs, self._quality_cap))


def load(*logs: AnyPath, quality_cap: float | None = None) -> Results:
    """Check each log's chain, and read them as one experiment. Raises `LogError` if one cannot be read."""
    if not logs or not all(isinstance(log, str | os.PathLike) for log in logs):
        raise UsageError("give each log as an argument of its own, as in arena.load('a.db', 'b.db')")
    if quality_cap is not None and not quality_cap >= 1:
        raise UsageError("quality_cap must be at least 1")
    return Results([Path(log).expanduser().absolute() for log in logs], quality_cap)
