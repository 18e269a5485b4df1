"""Shares work on a large experiment's sessions among processes."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

from replays.events import Record
from replays.log import Log, open_log
from replays.state.experiment import Experiment

T = TypeVar("T")
Work = Callable[[Iterator[Record]], T]

WORTH_SHARING = 50_000  # Events. Fewer are read before a process has started.
CHUNK = 8  # Sessions.
_kept_open = ExitStack()


def each_session(experiment: Experiment, jobs: Mapping[str, Work[T]]) -> Iterator[T]:
    """What each session's job makes of its records, in order. Jobs and their results must pickle."""
    if experiment.processes == 1 or sum(log.last for log in experiment.logs) < WORTH_SHARING:
        yield from (work(experiment.records(session)) for session, work in jobs.items())
        return
    places = [(log.path, log.last, own) for log, own in map(experiment.locate, jobs)]
    # They give way to any run's solvers, whose scores depend on their cores.
    with ProcessPoolExecutor(experiment.processes, get_context("spawn"), os.nice, (19,)) as pool:
        yield from pool.map(_do, places, jobs.values(), chunksize=CHUNK)


def _do(place: tuple[Path, int, str], work: Work[T]) -> T:
    path, last, session = place
    log = _opened(path)
    log.last = last  # What a live run has added since was not checked.
    return work(log.session(session))


@cache
def _opened(path: Path) -> Log:
    return _kept_open.enter_context(open_log(path))
