"""One session's part of the log."""

from arena.recording.recorder import Recorder
from replays.events import Event, Record
from replays.log import Log
from replays.state.run import SessionState


class SessionLog:
    def __init__(self, recorder: Recorder, reader: Log, state: SessionState) -> None:
        self._recorder, self._reader = recorder, reader
        self.state = state  # Up to date with all that has been noted.

    def note(self, *events: Event) -> None:
        for event in events:
            self._recorder.note(self.state.id, event)

    async def record(self, *events: Event) -> None:
        """Note events, and wait until they and all before them are durable. Call it before they take effect."""
        self.note(*events)
        await self._recorder.flush()

    def read(self, after: int = 0) -> list[Record]:
        """The session's events that are on disk, from every attempt."""
        self._reader.refresh()
        return list(self._reader.session(self.state.id, after))
