"""The arena's end of the guest's protocol (see inside/guest.py). All of it runs on the asyncio thread."""

import shlex
import struct
from io import BytesIO
from typing import Any

import asyncssh
import msgspec

from sandboxes.spec import MIB, RUNTIME, WRITABLE, Resources
from sandboxes.toolbox import GUEST_PYTHON

LENGTHS = struct.Struct("!II")
MAX_REPLY = 512 * MIB


class GuestGone(Exception):
    """A guest ended, or spoke nonsense, in the middle of a request."""


class Guests:
    """Each guest serves one request at a time. Another is started when all are busy, or one was killed."""

    def __init__(self, connection: asyncssh.SSHClientConnection, resources: Resources) -> None:
        parent, _, package = RUNTIME.rpartition("/")
        limits = (resources.memory_mib * MIB, resources.disk_mib * MIB, list(WRITABLE))
        start = f"import sys; sys.path.append({parent!r}); from {package}.guest import serve; serve{limits}"
        self._command = shlex.join(["exec", GUEST_PYTHON, "-I", "-S", "-B", "-c", start])
        self._connection = connection
        self._idle: list[asyncssh.SSHClientProcess[bytes]] = []
        self.complaints = BytesIO()  # Their standard error, where they report a command that signals them or sshd.

    async def request(self, operation: str, arguments: dict[str, Any], data: bytes) -> tuple[bytes, bytes]:
        guest = await self._take()
        try:
            header = msgspec.json.encode([operation, arguments])
            guest.stdin.write(LENGTHS.pack(len(header), len(data)) + header + data)
            header_size, data_size = LENGTHS.unpack(await guest.stdout.readexactly(LENGTHS.size))
            if header_size + data_size > MAX_REPLY:
                raise GuestGone
            reply = await guest.stdout.readexactly(header_size + data_size)
        except BaseException as error:
            guest.close()  # The guest then ends the command that it was running.
            if isinstance(error, EOFError | OSError):
                raise GuestGone from None
            raise
        self._idle.append(guest)
        return reply[:header_size], reply[header_size:]

    async def _take(self) -> asyncssh.SSHClientProcess[bytes]:
        while self._idle:
            if not (guest := self._idle.pop()).stdout.at_eof():
                return guest
        return await self._connection.create_process(
            self._command, encoding=None, stderr=self.complaints, recv_eof=False
        )
