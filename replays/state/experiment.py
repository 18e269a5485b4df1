"""One log or several, checked and read as one experiment."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from pathlib import Path

from msgspec import structs

from replays.events import Record
from replays.log import Log, LogError, open_log
from replays.settings import Entrant
from replays.state.pooling import entrant_names, task_names
from replays.state.run import RunState

MOST_PROCESSES = 16


class Experiment:
    """Of several logs, a session's id is `LOG:ID`, counting logs from 1. What must not be pooled is named apart."""

    def __init__(
        self, logs: Sequence[Log], quality_cap: float | None = None, states: Sequence[RunState] | None = None
    ) -> None:
        """`states` are those of the logs, for a reader that has folded them already."""
        self.logs = logs
        self.processes = 1  # That may read its sessions. A library starts none, since each would run its user's script.
        run_states = states or [RunState(log.verified()) for log in logs]
        if len(logs) == 1:
            self.state, self.head = run_states[0], logs[0].head
        else:
            if quality_cap is None and len({run_state.settings.quality_cap for run_state in run_states}) > 1:
                raise LogError("these logs have different quality caps; choose one with `arena score --quality-cap`")
            self.state, self.head = _merge(run_states), sha256("".join(log.head for log in logs).encode()).hexdigest()
        if quality_cap is not None:
            self.state.settings = structs.replace(self.state.settings, quality_cap=quality_cap)

    def session_id(self, log: Log, own: str) -> str:
        return own if len(self.logs) == 1 else among_several(self.logs.index(log) + 1, own)

    def locate(self, session: str) -> tuple[Log, str]:
        """A session's log, and its id there."""
        number, _, own = session.rpartition(":")
        return self.logs[int(number or 1) - 1], own

    def records(self, session: str) -> Iterator[Record]:
        log, own = self.locate(session)
        return log.session(own)


def among_several(log: int, session: str) -> str:
    return f"{log}:{session}"


@contextmanager
def open_logs(paths: Sequence[Path]) -> Iterator[list[Log]]:
    with ExitStack() as stack:
        logs = [stack.enter_context(open_log(path)) for path in paths]
        _refuse_copies(logs)
        yield logs


@contextmanager
def open_experiment(
    paths: Sequence[Path], quality_cap: float | None = None, *, every_core: bool = False
) -> Iterator[Experiment]:
    with open_logs(paths) as logs:
        experiment = Experiment(logs, quality_cap)
        experiment.processes = min(len(os.sched_getaffinity(0)), MOST_PROCESSES) if every_core else 1
        yield experiment


def _refuse_copies(logs: Sequence[Log]) -> None:
    seen: dict[str, Log] = {}
    for log in logs:
        if (other := seen.setdefault(log.identity, log)) is not log:
            raise LogError(f"{other.path} and {log.path} are the same run, which would count twice")


def _merge(run_states: Sequence[RunState]) -> RunState:
    merged = RunState()
    tasks, (entrants, merged.kept_apart) = task_names(run_states), entrant_names(run_states)
    everyone: dict[str, Entrant] = {}
    repeats = Counter[tuple[str, str]]()
    for number, run_state in enumerate(run_states, 1):
        for task in run_state.tasks.values():
            merged.tasks[tasks[number, task.name]] = structs.replace(task, name=tasks[number, task.name])
        for entrant in run_state.settings.entrants:
            name = entrants[number, entrant.name]
            everyone[name], merged.conditions[name] = structs.replace(entrant, name=name), run_state.settings
            merged.versions[name] = run_state.versions[entrant.name]
        for one in run_state.sessions.values():
            one.id, one.task, one.entrant = (
                among_several(number, one.id),
                tasks[number, one.task],
                entrants[number, one.entrant],
            )
            repeats[one.task, one.entrant] += 1
            one.repeat, merged.sessions[one.id] = repeats[one.task, one.entrant], one
        merged.skipped += run_state.skipped
    merged.settings = structs.replace(run_states[0].settings, entrants=tuple(everyone.values()))
    return merged
