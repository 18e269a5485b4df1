"""What a command is about to do to a log, worked out before anything is installed, called or written."""

from collections.abc import Callable, Sequence

from msgspec import Struct, structs

from replays.events import Event, Record
from replays.settings import Entrant, Settings
from replays.state.run import RunState
from scenarios.task import Task

Entry = tuple[str | None, Event]  # An event, and the session that it belongs to.


class Plan(Struct, frozen=True, kw_only=True):
    settings: Settings
    tasks: Sequence[Task]  # Those that will be played or judged.
    entrants: Sequence[Entrant] = ()  # Those that will play.
    sessions: Sequence[str] = ()  # The ids of those that are due.
    additions: Sequence[Entry] = ()  # The tasks and sessions that the log gains.
    copied: Sequence[Record] = ()  # Events of another log, which a new one gains after those, with their times.
    recorded: bool = True  # Whether `settings` become the log's.

    @property
    def needed(self) -> Settings:
        """The settings, without the entrants that will not play."""
        return structs.replace(self.settings, entrants=tuple(self.entrants))


Planner = Callable[[RunState], Plan]  # Given what the log holds, which for a new log is nothing.
