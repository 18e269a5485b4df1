"""The arena's end of a supervisor (inside/supervisor.py), reached through any command, such as ssh or kubectl."""

import os
import pickle
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryFile

import msgspec
import trio

from sandboxes import bubblewrap
from sandboxes.inside.supervisor import ENDED, READY
from sandboxes.process import Process, spawn
from sandboxes.spec import RUNTIME, Machine, Resources, SandboxLost
from sandboxes.toolbox import GUEST_PYTHON

START_SECONDS = 300
SILENT_SECONDS = 30
TAIL = 1 << 14
# Runs a command that gets SIGTERM when the arena dies. RHEL 8's setpriv has no --pdeathsig.
TIED = """import ctypes, os, signal, sys
ctypes.CDLL(None).prctl(1, signal.SIGTERM, 0, 0, 0)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execvp(sys.argv[1], sys.argv[1:])"""

Exhausted = Callable[[], Awaitable[bool]]
"""Asks an engine whether it ended a sandbox, supervisor and all, for using too much."""


class RemoteProcess:
    def __init__(self, process: Process, notes: int, place: str, exhausted: Exhausted | None) -> None:
        self.socket = process.socket
        self.enforcement: dict[str, str] = {}
        self.machine: Machine | None = None
        self.lost = False
        self.exhausted = False  # Whether its engine ended it for using too much.
        self._process = process
        self._notes = notes
        self._place = place
        self._exhausted = exhausted

    async def outside_fault(self) -> str | None:
        answers = await self._answers()
        self.exhausted = bool(self._exhausted and await self._exhausted())
        if answers or self.exhausted:
            return None
        self.lost = True
        return f"lost {self._place}: {self.complaint() or 'it gave no reason'}"

    def complaint(self) -> str:
        lines = self._tail().replace(ENDED, b"").decode(errors="replace").splitlines()
        return "\n".join(filter(None, map(str.rstrip, lines))).strip()[-2000:]

    async def begin(self, order: object, seconds: float) -> None:
        data, line = pickle.dumps(order, protocol=5), b""
        with trio.socket.from_stdlib_socket(self.socket.dup()) as ours, trio.move_on_after(seconds):
            try:
                await trio.SocketStream(ours).send_all(len(data).to_bytes(4) + data)
                # A login script may print lines of its own first. What follows the READY line is not ours to take.
                while ahead := await ours.recv(4096, trio.socket.MSG_PEEK):
                    line += await ours.recv(ahead.find(b"\n") + 1 or len(ahead))
                    if line.endswith(b"\n") and READY in line:
                        self.enforcement = msgspec.json.decode(line.partition(READY)[2], type=dict[str, str])
                        return
            except (trio.BrokenResourceError, ConnectionError):
                pass
        await self._process.wait(2)
        raise SandboxLost(f"no sandbox started on {self._place}: {self.complaint() or 'it gave no reason'}")

    async def _answers(self) -> bool:
        """Whether the supervisor saw its sandbox end, or goes on beating."""
        heard = self._size()
        with trio.move_on_after(SILENT_SECONDS):
            while True:
                gone = self._process.popen.poll() is not None
                if ENDED in (tail := self._tail()):
                    return True
                if gone:
                    return False
                if self._size() > heard + 1 and tail.endswith(b"\n\n\n"):
                    return True
                await trio.sleep(0.05)
        return False

    def _size(self) -> int:
        return os.fstat(self._notes).st_size

    def _tail(self) -> bytes:
        return os.pread(self._notes, TAIL, max(0, self._size() - TAIL))


@asynccontextmanager
async def start_remote(
    command: Sequence[str],
    order: object,
    place: str,
    seconds: float = START_SECONDS,
    exhausted: Exhausted | None = None,
    machine: Machine | None = None,
) -> AsyncIterator[RemoteProcess]:
    """Run a command that leads to a supervisor, and wait up to `seconds` for that to take the order."""
    with TemporaryFile("ab+") as notes:
        tied = [sys.executable, "-I", "-S", "-c", TIED, *command]
        async with spawn(tied, os.environ, stderr=notes.fileno()) as process:
            supervisor = RemoteProcess(process, notes.fileno(), place, exhausted)
            supervisor.machine = machine
            await supervisor.begin(order, seconds)
            yield supervisor


def on_host(toolbox: Path, kit: Path) -> list[str]:
    """The command for a supervisor that confines with bubblewrap, given where those two folders are on its machine."""
    return [str(toolbox / "bin" / "python"), "-I", "-B", str(kit)]


def in_container() -> list[str]:
    """The command for a supervisor as the first process of a container, which has the toolbox."""
    return [GUEST_PYTHON, "-I", "-S", "-c", (Path(__file__).parent / "inside" / "supervisor.py").read_text()]


def container_order(resources: Resources, runtime: Mapping[str, bytes], argv: Sequence[str]) -> object:
    return {f"{RUNTIME}/{name}": content for name, content in runtime.items()}, bubblewrap.limited(resources, argv)
