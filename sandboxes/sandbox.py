"""One sandbox, reached over SSH, however it was launched."""

import math
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any, Literal, TypeVar

import asyncssh
import msgspec
import trio
from msgspec import Meta, Struct

from sandboxes.bridge import on_asyncio
from sandboxes.channel import GuestGone, Guests
from sandboxes.forward import Forward
from sandboxes.inside.signals import HOST_RAN_OUT
from sandboxes.spec import (
    COMPILER,
    HOME,
    MIB,
    PACKAGES,
    PROGRAMS,
    SCRATCH,
    TOOLBOX,
    Launched,
    Launcher,
    SandboxLost,
    SandboxWrecked,
    Spec,
)
from sandboxes.sshd import Server

T = TypeVar("T")
Size = Annotated[int, Meta(ge=0)]

BIN = f"{SCRATCH}/bin"
ENVIRONMENT = {
    "PATH": f"{BIN}:{TOOLBOX}/bin:{COMPILER}/bin:{PACKAGES}/bin:{PROGRAMS}/bin:/usr/bin:/bin",
    "HOME": HOME,
    "USER": "agent",
    "SHELL": "/bin/bash",
    "LC_CTYPE": "C.UTF-8",  # LANG would mean the same, and make each process load eleven more files.
    "TERM": "dumb",
    "PYTHONUNBUFFERED": "1",  # So that a command which is stopped has shown its output.
}
# Libraries, and `nproc`, would otherwise count the host's cores.
THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
KEPT_OUTPUT = 256 << 10
MAX_OUTPUT = 1024 * MIB
START_SECONDS = 300
FILE_SECONDS = 120
KILLED = "a process of the sandbox was killed from outside"
GRACE_SECONDS = 15  # How long past a command's limit the arena waits for the guest to report.


class File(Struct, frozen=True):
    content: bytes
    mode: int = 0o644


class Entry(Struct, frozen=True, array_like=True):
    size: Size
    changed_at: int
    executable: bool


class Result(Struct):
    exit_code: int | None
    size: Size
    stopped: Literal["time", "output", "memory"] | None = None
    killed_from_outside: bool = False
    stamp: int | None = None  # Equal stamps mean that nothing in /workspace or /output has changed.
    jobs: bool = True  # Whether any process of a command is still running.
    output: bytes = b""  # Standard output and error together. Of a long one, the first and last KEPT_OUTPUT / 2 bytes.


class Usage(Struct, frozen=True):
    cpu_seconds: float
    crowding: float  # Processes to a core, on average while its own were ready to run. 1 if it had its cores to itself.


class Activity(Struct, frozen=True):
    """Of the agent's processes."""

    processes: Size
    cpu_seconds: float
    runnable: bool


class _Paused(Struct):
    paused: list[int]


class _Got(Struct):
    sizes: list[Size | None]


class _Put(Struct):
    error: str | None


def environment(spec: Spec) -> dict[str, str]:
    cpus = spec.resources.cpus
    return ENVIRONMENT | (dict.fromkeys(THREAD_COUNTS, str(cpus)) if cpus else {}) | dict(spec.env)


class Sandbox:
    """Any method may raise `SandboxLost` or `SandboxWrecked`."""

    def __init__(self, spec: Spec, launched: Launched, connection: asyncssh.SSHClientConnection) -> None:
        self.machine = launched.machine
        self._launched = launched
        self._env = environment(spec)
        self._secrets = spec.secrets
        self._deadlines: dict[trio.CancelScope, float] = {}  # For each command, the time it had left at a pause.
        self._connection = connection
        self._guests = Guests(connection, spec.resources)
        self._forwards: dict[int | str, Forward] = {}
        self._used = False
        self._jobs = False

    async def run(self, command: str, seconds: float, env: Mapping[str, str] = {}, cores: Sequence[int] = ()) -> Result:
        """Run a bash script in /workspace. A limit ends all its processes; otherwise its background jobs run on."""
        if self._connection.is_closed():
            raise await self._failure(suspect=self._jobs)
        self._used = self._jobs = True
        limits = {"keep": KEPT_OUTPUT, "most": MAX_OUTPUT}
        arguments = {"env": {**self._env, **env}, "seconds": seconds, "scratch": SCRATCH, "cores": cores, **limits}
        with trio.move_on_after(seconds + GRACE_SECONDS) as deadline:
            self._deadlines[deadline] = math.inf
            try:
                result, output = await self._request("run", arguments, command.encode(), Result)
            except GuestGone:
                await self.scan()  # Raises if the whole sandbox went with it.
                if not self._guests.complaints.tell():
                    raise SandboxLost(KILLED) from None
                return Result(exit_code=None, size=0)
            finally:
                del self._deadlines[deadline]
            self._raise_if_host_ran_out()
            if result.killed_from_outside:
                raise SandboxLost(KILLED)
            for secret in self._secrets:
                output = output.replace(secret, b"[secret]")
            self._jobs, result.output = result.jobs, output
            return result
        if fault := await self._launched.outside_fault():  # A host that went silent is not the command's doing.
            raise SandboxLost(fault)
        return Result(exit_code=None, size=0, stopped="time")

    async def put(self, files: Mapping[str, File]) -> None:
        entries = [(path, len(file.content), file.mode) for path, file in files.items()]
        data = b"".join(file.content for file in files.values())
        reply, _ = await self._transfer("put", {"files": entries}, data, _Put)
        if reply.error:
            raise (SandboxWrecked if self._used else SandboxLost)(f"cannot write into the sandbox: {reply.error}")

    async def get(self, paths: Collection[str], most: int) -> dict[str, bytes | int]:
        """The bytes of each path that leads to a regular file, or its size if that is over `most`."""
        reply, data = await self._transfer("get", {"paths": list(paths), "most": most}, b"", _Got)
        files: dict[str, bytes | int] = {}
        start = 0
        for path, size in zip(paths, reply.sizes, strict=False):
            if size is not None and size > most:
                files[path] = size
            elif size is not None:
                files[path], start = data[start : start + size], start + size
        return files

    async def scan(self) -> dict[str, Entry]:
        """The regular files in /workspace and /output."""
        entries, _ = await self._transfer("scan", {}, b"", dict[str, Entry])
        return entries

    async def usage(self) -> Usage:
        usage, _ = await self._transfer("usage", {}, b"", Usage)
        self._raise_if_host_ran_out()
        return usage

    async def activity(self, cores: Sequence[int]) -> Activity:
        """It also holds the agent's processes to `cores`, if there are any."""
        activity, _ = await self._transfer("activity", {"cores": cores}, b"", Activity)
        return activity

    async def pause(self, spare_cheap: bool) -> list[int]:
        """Stop the agent's processes, and its commands' time limits. Gives what `resume` needs."""
        reply, _ = await self._transfer("pause", {"spare_cheap": spare_cheap}, b"", _Paused)
        for scope, left in self._deadlines.items() if reply.paused else ():
            self._deadlines[scope], scope.deadline = min(left, scope.deadline - trio.current_time()), math.inf
        return reply.paused

    async def resume(self, paused: Sequence[int], cores: Sequence[int]) -> None:
        for scope, left in self._deadlines.items():
            self._deadlines[scope], scope.deadline = math.inf, min(scope.deadline, trio.current_time() + left)
        await self._transfer("resume", {"paused": paused, "cores": cores}, b"", _Paused)

    async def listen(self, address: int | str) -> Forward:
        """Listen inside, on a loopback port or a Unix socket's path."""
        if forward := self._forwards.get(address):
            return forward.reopened()
        forward = self._forwards[address] = Forward()
        try:
            await on_asyncio(forward.open(self._connection, address))
        except (asyncssh.Error, asyncssh.ChannelListenError, ConnectionError) as error:
            raise await self._failure(suspect=self._used) from error
        return forward

    def _raise_if_host_ran_out(self) -> None:
        if self._guests.complaints.tell() and HOST_RAN_OUT.encode() in self._guests.complaints.getvalue():
            raise SandboxLost(HOST_RAN_OUT)

    async def _transfer(self, name: str, arguments: dict[str, Any], data: bytes, kind: type[T]) -> tuple[T, bytes]:
        with trio.move_on_after(FILE_SECONDS):
            try:
                return await self._request(name, arguments, data, kind)
            except GuestGone:
                pass
        raise await self._failure(suspect=self._jobs)

    async def _request(self, name: str, arguments: dict[str, Any], data: bytes, kind: type[T]) -> tuple[T, bytes]:
        try:
            header, data = await on_asyncio(self._guests.request(name, arguments, data))
            return msgspec.json.decode(header, type=kind), data
        except (asyncssh.Error, ConnectionError, msgspec.DecodeError, UnicodeDecodeError):
            raise GuestGone from None

    async def _failure(self, suspect: bool) -> Exception:
        if fault := await self._launched.outside_fault():
            return SandboxLost(fault)
        ended = self._connection.is_closed() and not getattr(self._launched, "exhausted", False)
        if suspect and ended and not self._guests.complaints.tell():
            return SandboxLost(KILLED)
        if suspect:
            return SandboxWrecked("the sandbox stopped answering")
        return SandboxLost(f"the sandbox stopped answering while idle {self._launched.complaint()}".strip())


@asynccontextmanager
async def open_sandbox(launcher: Launcher, spec: Spec) -> AsyncIterator[Sandbox]:
    server = Server()
    async with launcher.launch(spec, {**spec.files, **server.runtime()}) as launched:
        try:
            with trio.fail_after(START_SECONDS):
                connection = await on_asyncio(server.connect(launched.socket))
        except (asyncssh.Error, OSError, trio.TooSlowError) as error:
            cause = await launched.outside_fault() or launched.complaint() or repr(error)
            raise SandboxLost(f"the sandbox did not start: {cause}") from None
        try:
            yield Sandbox(spec, launched, connection)
        finally:
            with trio.CancelScope(shield=True):
                await on_asyncio(_abort(connection))


async def _abort(connection: asyncssh.SSHClientConnection) -> None:
    connection.abort()
