"""Commands, such as `ask`, that are typed inside a sandbox and carried out by the arena."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path

import trio
from msgspec import Struct, field

from sandboxes.sandbox import BIN, File, Sandbox
from sandboxes.spec import MIB
from sandboxes.toolbox import PYTHON

STUB = Path(__file__).parent / "inside" / "stub.py"


class Call(Struct, frozen=True):
    cwd: str
    args: tuple[bytes, ...]
    # Cancelled if the command is killed. Work that need not be finished runs within it.
    while_awaited: trio.CancelScope = field(default_factory=trio.CancelScope)


class Reply(Struct, frozen=True):
    text: str  # Printed to standard output on success, and to standard error otherwise.
    exit_code: int = 0
    delivered: Callable[[], None] | None = None  # Called if the text gets printed, before the command exits.


Handler = Callable[[Call], Awaitable[Reply]]


async def serve(
    sandbox: Sandbox, handlers: Mapping[str, Handler], task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
) -> None:
    """Put these commands on the sandbox's PATH, and answer them one call at a time until cancelled."""
    turn = trio.Lock()

    async def answer(stream: trio.SocketStream) -> None:
        awaited, reply = trio.CancelScope(), Reply("")

        async def take_receipt() -> None:
            with suppress(trio.BrokenResourceError):
                if await stream.receive_some() and reply.delivered:
                    reply.delivered()
            awaited.cancel()

        async with trio.open_nursery() as nursery:
            with suppress(trio.BrokenResourceError):
                request = await _request(stream)
                nursery.start_soon(take_receipt)
                reply = await carry_out(request, awaited)
                text = bytes([reply.exit_code]) + reply.text.encode() + b"\n"
                await stream.send_all(len(text).to_bytes(4) + text)

    async def carry_out(request: bytes, awaited: trio.CancelScope) -> Reply:
        if len(request) > MIB:
            return Reply("the arguments are longer than 1 MiB", 2)
        match request.split(b"\0"):
            case [name, cwd, *args] if handler := handlers.get(name.decode(errors="replace")):
                async with turn:
                    return await handler(Call(cwd.decode(errors="replace"), tuple(args), awaited))
        return Reply("the arena has no such command", 2)

    stub = File(f"#!{PYTHON} -IS\n".encode() + STUB.read_bytes(), 0o555)
    await sandbox.put({f"{BIN}/{name}": stub for name in handlers})
    listener = await sandbox.listen(f"{BIN}/arena.sock")
    task_status.started()
    await trio.serve_listeners(answer, [listener])


async def _request(stream: trio.SocketStream) -> bytes:
    """It comes after its length. Of one that is too long, only enough is kept to show that."""
    kept, size = b"", 0
    async for chunk in stream:
        kept, size = kept + chunk if len(kept) <= 4 + MIB else kept, size + len(chunk)
        if size >= 4 + int.from_bytes(kept[:4]):
            return kept[4:]
    raise trio.BrokenResourceError
