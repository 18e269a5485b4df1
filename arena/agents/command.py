"""Any shell line as the agent."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import trio
from msgspec import Struct

from arena.agents.command_code import frozen_copy
from arena.agents.program import run_program
from arena.models.access import access, known_keys
from arena.sessions.session import Session
from replays.events import Ending
from replays.settings import Entrant
from sandboxes.spec import Report
from scenarios.task import Task

FOLDER = "/opt/agent"


class Command(Struct, frozen=True):
    line: str
    mounts: Mapping[str, Path] = {}
    versions: Mapping[str, str] = {}
    resumable: bool = False

    async def work(self, session: Session) -> Ending:
        return await run_program(session, self.line)


async def prepare(entrant: Entrant, tasks: Sequence[Task], report: Report) -> Command:
    assert entrant.command
    if not entrant.mount:
        return Command(entrant.command)
    secrets = known_keys([]) + (access(entrant.model).secrets if entrant.model else [])
    copy, digest = await trio.to_thread.run_sync(frozen_copy, Path(entrant.mount), tasks, secrets)
    return Command(entrant.command, {FOLDER: copy}, {f"code of {entrant.name}": digest})
