"""Starts a launcher's command with its standard input and output on a socket."""

import os
import socket
import subprocess
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager

import trio

from sandboxes.machine import this_machine
from sandboxes.spec import SandboxLost


class Process:
    def __init__(self, popen: subprocess.Popen[bytes], line: socket.socket) -> None:
        self.popen = popen
        self.socket = line
        self.machine = this_machine()

    async def outside_fault(self) -> str | None:
        # Nothing inside can signal the launcher's own process.
        await self.wait(0.5)
        code = self.popen.returncode
        return f"the sandbox was killed from outside by signal {-code}" if code is not None and code < 0 else None

    def complaint(self) -> str:
        assert self.popen.stderr
        os.set_blocking(self.popen.stderr.fileno(), False)
        return (self.popen.stderr.read() or b"").decode(errors="replace").strip()[-2000:]

    async def wait(self, seconds: float) -> None:
        with trio.move_on_after(seconds):
            while self.popen.poll() is None:  # noqa: ASYNC110
                await trio.sleep(0.005)


@asynccontextmanager
async def spawn(
    argv: Sequence[str], env: Mapping[str, str], fds: Collection[int] = (), stderr: int = subprocess.PIPE
) -> AsyncIterator[Process]:
    """Run `argv` until the block ends. It takes over `fds`."""
    ours, theirs = socket.socketpair()
    line = theirs.fileno()
    with ours:
        try:
            # trio would spawn from a pool thread, and bubblewrap's --die-with-parent follows the spawning thread.
            popen = subprocess.Popen(  # noqa: ASYNC220
                argv, stdin=line, stdout=line, stderr=stderr, env=env, pass_fds=fds, start_new_session=True
            )
        except OSError as error:
            raise SandboxLost(f"cannot start {argv[0]}: {error}") from None
        finally:
            theirs.close()
            for fd in fds:
                os.close(fd)
        process = Process(popen, ours)
        with popen:
            try:
                yield process
            finally:
                ours.shutdown(socket.SHUT_RDWR)  # Most programs end by themselves at that, and reap their children.
                with trio.CancelScope(shield=True):
                    await process.wait(1)
                    popen.terminate()  # Lets srun give up its place in the queue.
                    await process.wait(2)
                    popen.kill()
                    await process.wait(10)
