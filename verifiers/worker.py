"""Task code never runs in the arena's process. It runs here: in a jail, behind requests and replies."""

import pickle
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
import trio

from sandboxes.spec import MIB, RUNTIME, Jail, Launched, SandboxLost, Spec
from sandboxes.toolbox import PYTHON

T = TypeVar("T")
INSIDE = Path(__file__).with_name("inside")
MAX_REPLY = 256 * MIB
START_SECONDS = 120
# A fixed hash seed, so that code which walks a set reveals and judges the same in every process.
ARGV = ("/usr/bin/env", "PYTHONHASHSEED=0", PYTHON, "-Ps", f"{RUNTIME}/serve.py")


class TaskFault(Exception):
    """A task's own code did not work. That is never the agent's doing."""


class WorkerDied(TaskFault):
    """The process ended, or broke off the conversation, through what ran in it."""


class Worker:
    def __init__(self, launched: Launched, stream: trio.SocketStream, most: int) -> None:
        self._launched = launched
        self._stream = stream
        self._most = most

    async def call(self, operation: str, reply: type[T], /, **arguments: object) -> T:
        """Call a function of the worker's program. Requests are pickled; replies, which are not trusted, are JSON."""
        line = bytearray()
        try:
            await self._stream.send_all(pickle.dumps((operation, arguments), protocol=5))
            while not line.endswith(b"\n") and len(line) < self._most:
                if not (chunk := await self._stream.receive_some()):
                    break
                line += chunk
            return msgspec.json.decode(line, type=reply)
        except (trio.BrokenResourceError, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            if fault := await self._launched.outside_fault():
                raise SandboxLost(fault) from None
            raise WorkerDied(f"the process for the task's code failed: {self._launched.complaint() or error}") from None

    async def stage(self, files: Mapping[str, bytes]) -> None:
        await self.call("stage", bool, files=dict(files))


@asynccontextmanager
async def open_worker(
    jail: Jail, spec: Spec, program: str, files: Mapping[str, bytes], most: int = MAX_REPLY
) -> AsyncIterator[Worker]:
    """Start `inside/{program}.py`, with `files` written into its working folder. A reply may have `most` bytes."""
    async with jail.confine(spec, {**spec.files, **_runtime()}, [*ARGV, program]) as launched:
        stream = trio.SocketStream(trio.socket.from_stdlib_socket(launched.socket.dup()))
        with stream.socket:
            worker = Worker(launched, stream, most)
            with trio.move_on_after(START_SECONDS) as start:
                await worker.stage(files)
            if start.cancelled_caught:
                raise SandboxLost("the jail for the task's code did not start")
            yield worker


@cache
def _runtime() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in INSIDE.glob("[!_]*.py")}
