"""Runs an agent that is a program in the sandbox."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import trio

from arena.errors import ModelFault
from arena.scopes import background
from arena.sessions import instructions
from arena.sessions.session import Session
from replays.blob import Blob
from replays.events import CommandFinished, Ending
from sandboxes.sandbox import File

if TYPE_CHECKING:
    from arena.gateway.translator import Translator

FOREVER = 365 * 24 * 3600  # The session's clock is what limits a program.
WATCH_SECONDS = 5


async def run_program(
    session: Session,
    command: str,
    env: Mapping[str, str] = {},
    again: str | None = None,
    translator: "Translator | None" = None,
) -> Ending:
    """Its exit ends the session. If a requirement has changed unseen, though, it is told, and runs once more.

    `again` marks a maker's CLI, and is the line that continues its conversation.
    """
    if not session.entrant.model:
        await _run(session, command, again or command, env)
        return "exited"
    from arena.gateway import open_gateway

    session.cores.has_timeouts = again is not None
    async with open_gateway(session, translator) as gateway:
        finished = await _run(session, command, again or command, {**gateway.env, **env})
        gateway.raise_if_provider_failed(finished.exit_code, own_context=again is None)
        if again and not session.log.state.budgeted.calls:  # A maker's CLI that could not even start.
            raise ModelFault(
                f"{session.entrant.agent} ended before it called its model: {finished.output.text()[-500:]}"
            )
        return "exited"
    session.log.note(CommandFinished(Blob.of(b""), 0, None))
    return gateway.limit or "exited"


async def _run(session: Session, command: str, again: str, env: Mapping[str, str]) -> CommandFinished:
    told = session.instructions
    async with background() as tasks:
        tasks.start_soon(_watch, session)
        while True:
            finished = await session.execute(command, FOREVER, {"ARENA_INSTRUCTIONS": instructions.PATH, **env})
            if not (notices := session.notices()):
                return finished
            command, told = again, "\n".join([told, *notices, ""])
            await session.sandbox.put({instructions.PATH: File(told.encode(), 0o444)})


async def _watch(session: Session) -> None:
    """A program may take no steps that the arena can see, so its files are recorded as time passes."""
    while True:
        await trio.sleep(WATCH_SECONDS)
        session.log.note(*await session.workspace.changes())
