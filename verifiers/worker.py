"""Task code never runs in the arena's process. It runs here: in a jail, behind requests and replies."""

import pickle
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
import trio

from sandboxes.spec import MIB, RUNTIME, Jail, Launched, Spec
from sandboxes.toolbox import PYTHON

T = TypeVar("T")
INSIDE = Path(__file__).with_name("inside")
MAX_REPLY = 256 * MIB


class TaskFault(Exception):
    """A task's own code did not work. That is never the agent's doing."""


class Worker:
    def __init__(self, launched: Launched, stream: trio.SocketStream) -> None:
        self._launched = launched
        self._stream = stream

    async def call(self, operation: str, reply: type[T], /, **arguments: object) -> T:
        """Call a function of the worker's program. Requests are pickled; replies, which are not trusted, are JSON."""
        line = bytearray()
        try:
            await self._stream.send_all(pickle.dumps((operation, arguments), protocol=5))
            while not line.endswith(b"\n") and len(line) < MAX_REPLY:
                if not (chunk := await self._stream.receive_some()):
                    break
                line += chunk
            return msgspec.json.decode(line, type=reply)
        except (trio.BrokenResourceError, msgspec.DecodeError) as error:
            cause = await self._launched.outside_fault() or self._launched.complaint() or error
            raise TaskFault(f"the process for the task's code failed: {cause}") from None


@asynccontextmanager
async def open_worker(jail: Jail, spec: Spec, program: str, files: Mapping[str, bytes]) -> AsyncIterator[Worker]:
    """Start `inside/{program}.py`, with `files` written into its working folder."""
    runtime = {f"{name}.py": (INSIDE / f"{name}.py").read_bytes() for name in (program, "serve")}
    async with jail.confine(spec, runtime, [PYTHON, "-I", f"{RUNTIME}/serve.py", program]) as launched:
        stream = trio.SocketStream(trio.socket.from_stdlib_socket(launched.socket.dup()))
        with stream.socket:
            worker = Worker(launched, stream)
            await worker.call("stage", type(None), files=dict(files))
            yield worker
