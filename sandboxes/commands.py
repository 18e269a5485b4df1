"""Commands, such as `ask`, that are typed inside a sandbox and carried out by the arena."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path

import trio
from msgspec import Struct

from sandboxes.sandbox import BIN, File, Sandbox
from sandboxes.spec import MIB
from sandboxes.toolbox import PYTHON

STUB = Path(__file__).parent / "inside" / "stub.py"


class Call(Struct, frozen=True):
    cwd: str
    args: tuple[bytes, ...]


class Reply(Struct, frozen=True):
    text: str  # Printed to standard output on success, and to standard error otherwise.
    exit_code: int = 0


Handler = Callable[[Call], Awaitable[Reply]]


async def serve(
    sandbox: Sandbox, handlers: Mapping[str, Handler], task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
) -> None:
    """Put these commands on the sandbox's PATH, and answer them one call at a time until cancelled."""
    turn = trio.Lock()

    async def answer(stream: trio.SocketStream) -> None:
        with suppress(trio.BrokenResourceError):
            request = bytearray()
            async for chunk in stream:
                request += chunk
                if len(request) > MIB:
                    await stream.send_all(b"\2the arguments are longer than 1 MiB\n")
                    return
            match bytes(request).split(b"\0"):
                case [name, cwd, *args] if handler := handlers.get(name.decode(errors="replace")):
                    async with turn:
                        reply = await handler(Call(cwd.decode(errors="replace"), tuple(args)))
                    await stream.send_all(bytes([reply.exit_code]) + reply.text.encode() + b"\n")

    stub = File(f"#!{PYTHON} -IS\n".encode() + STUB.read_bytes(), 0o555)
    await sandbox.put({f"{BIN}/{name}": stub for name in handlers})
    listener = await sandbox.listen(f"{BIN}/arena.sock")
    task_status.started()
    await trio.serve_listeners(answer, [listener])
