"""The control that does nothing, to show that doing nothing earns nothing."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from arena.sessions.session import Session
from replays.events import Ending
from replays.settings import Entrant
from sandboxes.spec import Report
from scenarios.task import Task


class Idle(Struct, frozen=True):
    resumable: bool = False
    mounts: Mapping[str, Path] = {}
    versions: Mapping[str, str] = {}

    async def work(self, session: Session) -> Ending:
        return "exited"


async def prepare(entrant: Entrant, tasks: Sequence[Task], report: Report) -> Idle:
    return Idle()
