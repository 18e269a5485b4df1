"""Any shell line as the agent."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from arena.agents.program import run_program
from arena.session import Session
from replays.events import Ending
from replays.settings import Entrant
from sandboxes.spec import Report
from scenarios.task import Task


class Command(Struct, frozen=True):
    line: str
    resumable: bool = False
    mounts: Mapping[str, Path] = {}
    versions: Mapping[str, str] = {}

    async def work(self, session: Session) -> Ending:
        return await run_program(session, self.line)


async def prepare(entrant: Entrant, tasks: Sequence[Task], report: Report) -> Command:
    assert entrant.command
    return Command(entrant.command)
