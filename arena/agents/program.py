"""Runs an agent that is a program in the sandbox, and decides from the log's evidence what its exit means."""

import re
from collections.abc import Mapping

import trio

from arena.errors import SetupFault
from arena.scopes import background
from arena.sessions import instructions
from arena.sessions.session import Session
from replays.blob import Blob
from replays.events import CommandFinished, Ending
from sandboxes.sandbox import File

FOREVER = 365 * 24 * 3600  # The session's clock is what limits a program.
WATCH_SECONDS = 5
WATCH_SECONDS_FOR_A_NOTICE = 1
# All that a shell or Python prints when a line names a program that is not there.
NOT_FOUND = re.compile(
    r"(\S+: (line )?\d+: \S+: (command )?not found|\S+: (line \d+: )?/opt/agent/\S+: [\w ]+|\S*python\S*: can't open .*"
    r"|\S*python\S*: No module named .*|(?s:Traceback .*\n)ModuleNotFoundError: .*)\s*"
)


async def run_program(session: Session, command: str, env: Mapping[str, str] = {}, again: str | None = None) -> Ending:
    """Its exit ends the session, unless a notice is still unsent: then it runs once more.

    `again` marks a maker's CLI, and is the line that continues its conversation.
    """
    if not session.entrant.model:
        return _ending(session, await _run(session, command, again, env))
    from arena.gateway import open_gateway

    session.cores.has_timeouts = again is not None
    finished = None
    async with open_gateway(session, makers_cli=again is not None) as gateway:
        finished = await _run(session, command, again, {**gateway.env, **env})
        await gateway.settle()
    if finished is None:
        session.log.note(finished := CommandFinished(Blob.of(b""), 0, None))
    return gateway.ending() or _ending(session, finished)


def _ending(session: Session, finished: CommandFinished) -> Ending:
    """A program that shows no sign of having started has a mistake in its line or its folder."""
    output = finished.output.text()
    if not session.started and (session.entrant.model or NOT_FOUND.fullmatch(output)):
        last_words = " ".join(" ".join(output[-500:].splitlines()[-2:]).split()) or "it printed nothing"
        raise SetupFault(f"the agent ended before it did anything: {last_words}")
    return "exited" if finished.exit_code == 0 else "crashed"


async def _run(session: Session, command: str, again: str | None, env: Mapping[str, str]) -> CommandFinished:
    notices = session.notices
    async with background() as tasks:
        tasks.start_soon(_watch, session)
        for line in command, again or command:
            known = set() if again else {*notices.given.values()}
            if known:
                told = notices.after(session.instructions)
                await session.sandbox.put({instructions.PATH: File(told.encode(), 0o444)})
            finished = await session.execute(line, FOREVER, {"ARENA_INSTRUCTIONS": instructions.PATH, **env})
            await session.amend_if_due(finishing=True)
            if not {*(notices.unsent if again else notices.hand_over())} - known:
                break
    return finished


async def _watch(session: Session) -> None:
    """A program may take no steps that the arena can see, so its files are looked at as time passes."""
    while True:
        await trio.sleep(WATCH_SECONDS_FOR_A_NOTICE if session.notices.pending() else WATCH_SECONDS)
        await session.snapshot()
