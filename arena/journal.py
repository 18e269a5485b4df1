"""One session's part of the log."""

from arena.recorder import Recorder
from replays.events import Event
from replays.tally import Standing


class Journal:
    def __init__(self, recorder: Recorder, standing: Standing) -> None:
        self._recorder = recorder
        self.standing = standing  # Up to date with all that has been noted.

    def note(self, *events: Event) -> None:
        for event in events:
            self._recorder.note(self.standing.id, event)

    async def record(self, *events: Event) -> None:
        """Note events, and wait until they and all before them are durable. Call it before they take effect."""
        self.note(*events)
        await self._recorder.flush()
