"""A log in the hands of its one writer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import Struct

from arena.recording.recorder import Recorder, open_recorder
from replays.log import Log, open_log
from replays.state.run import RunState


class OpenLog(Struct, frozen=True):
    recorder: Recorder
    log: Log
    state: RunState  # Up to date with all that the recorder has noted.


@asynccontextmanager
async def open_for_writing(path: Path) -> AsyncIterator[OpenLog]:
    """The log is checked and read only once no other arena can add to it."""
    state = RunState()
    async with open_recorder(path, state.apply) as recorder:
        with open_log(path) as log:
            recorder.observers.append(state.apply)
            yield OpenLog(recorder, log, state)
