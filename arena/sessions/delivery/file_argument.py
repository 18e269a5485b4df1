"""Takes the file that an agent names to one of the arena's commands."""

import posixpath

from arena.sessions.session import Session
from sandboxes.commands import Call, Reply
from sandboxes.spec import MIB
from verifiers.finding import MAX_PLAN


async def read_argument(session: Session, call: Call) -> bytes | Reply:
    """The content of the file that is the call's first argument, or the reply that says why there is none."""
    path = posixpath.join(call.cwd, call.args[0].decode(errors="replace"))
    match (await session.sandbox.get([path], MAX_PLAN)).get(path):
        case bytes(content):
            return content
        case None:
            return Reply(f"{path} is not a regular file.", 1)
        case _:
            return Reply(f"{path} is larger than {MAX_PLAN // MIB} MiB.", 1)
