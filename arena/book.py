"""A log in the hands of its one writer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import Struct

from arena.recorder import Recorder, open_recorder
from replays.log import Log, open_log
from replays.tally import Tally


class Book(Struct, frozen=True):
    recorder: Recorder
    log: Log
    tally: Tally  # Up to date with all that the recorder has noted.


@asynccontextmanager
async def open_book(path: Path) -> AsyncIterator[Book]:
    """The log is checked and read only once no other arena can add to it."""
    async with open_recorder(path) as recorder:
        with open_log(path) as log:
            tally = Tally(log.verified())
            recorder.observers.append(tally.apply)
            yield Book(recorder, log, tally)
