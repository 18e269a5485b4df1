"""Runs an agent that is a program in the sandbox."""

from collections.abc import Mapping

import trio

from arena import instructions
from arena.scopes import background
from arena.session import Session
from replays.events import Ending
from sandboxes.sandbox import File

FOREVER = 365 * 24 * 3600  # The session's clock is what limits a program.
WATCH_SECONDS = 5


async def run_program(session: Session, command: str, env: Mapping[str, str] = {}) -> Ending:
    """Its exit ends the session. If a requirement has changed unseen, though, it runs once more, and is told."""
    told = session.instructions
    async with background() as tasks:
        tasks.start_soon(_watch, session)
        while True:
            await session.execute(command, FOREVER, {"ARENA_INSTRUCTIONS": instructions.PATH, **env})
            if not (notices := session.notices()):
                return "exited"
            told = "\n".join([told, *notices, ""])
            await session.sandbox.put({instructions.PATH: File(told.encode(), 0o444)})


async def _watch(session: Session) -> None:
    """A program has no steps that the arena can see, so its files are recorded as time passes."""
    while True:
        await trio.sleep(WATCH_SECONDS)
        session.journal.note(*await session.workspace.changes())
