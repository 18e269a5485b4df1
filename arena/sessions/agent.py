"""What a session asks of an agent."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from arena.sessions.session import Session
from replays.events import Ending


class Agent(Protocol):
    """One entrant's way of working. It serves all that entrant's sessions at once."""

    @property
    def resumable(self) -> bool:
        """Whether it can go on from `session.history`, rather than start again."""

    @property
    def mounts(self) -> Mapping[str, Path]: ...

    @property
    def versions(self) -> Mapping[str, str]: ...

    async def work(self, session: Session) -> Ending: ...
