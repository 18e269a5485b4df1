"""A listener inside a sandbox whose connections arrive in the arena, through an SSH forward."""

import asyncio
import socket
from contextlib import suppress

import asyncssh
import trio

from sandboxes.bridge import on_asyncio

MAX_CONNECTIONS = 32  # At once, so that one sandbox cannot use up the arena's open files.


class Forward(trio.abc.Listener[trio.SocketStream]):
    """It listens for as long as its sandbox lasts. Once closed, it hangs up on every caller."""

    def __init__(self) -> None:
        self._arrivals: asyncio.Queue[socket.socket] = asyncio.Queue()
        self._open = 0
        self._closed = False

    def reopened(self) -> "Forward":
        self._closed = False
        return self

    async def accept(self) -> trio.SocketStream:
        return trio.SocketStream(trio.socket.from_stdlib_socket(await on_asyncio(self._arrivals.get())))

    async def aclose(self) -> None:
        with trio.CancelScope(shield=True):
            await on_asyncio(self._close())

    async def open(self, connection: asyncssh.SSHClientConnection, address: int | str) -> None:
        if isinstance(address, int):
            await connection.start_server(lambda *_: self._relay, "127.0.0.1", address)
        else:
            await connection.start_unix_server(lambda: self._relay, address)

    async def _close(self) -> None:
        self._closed = True
        while not self._arrivals.empty():
            self._arrivals.get_nowait().close()

    async def _relay(self, inner_reader: asyncssh.SSHReader[bytes], inner_writer: asyncssh.SSHWriter[bytes]) -> None:
        if self._closed or self._open == MAX_CONNECTIONS:
            inner_writer.close()
            return
        self._open += 1
        ours, theirs = socket.socketpair()
        self._arrivals.put_nowait(theirs)
        reader, writer = await asyncio.open_unix_connection(sock=ours)
        outward = asyncio.create_task(_copy(inner_reader, writer))
        try:
            await _copy(reader, inner_writer)
        finally:
            self._open -= 1
            outward.cancel()
            writer.close()
            inner_writer.close()


async def _copy(
    reader: asyncio.StreamReader | asyncssh.SSHReader[bytes], writer: asyncio.StreamWriter | asyncssh.SSHWriter[bytes]
) -> None:
    with suppress(OSError, asyncssh.Error):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    with suppress(OSError):
        writer.write_eof()
