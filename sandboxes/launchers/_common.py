"""What the launchers beyond `local` share."""

import secrets
import shutil
import subprocess
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import trio

from sandboxes.bubblewrap import SYSTEM
from sandboxes.building import call
from sandboxes.cache import built, digest
from sandboxes.launchers.local import REMEDY
from sandboxes.remote import RemoteProcess
from sandboxes.spec import SandboxLost, SetupError, Spec
from sandboxes.toolbox import PYTHON

T = TypeVar("T")
TRIAL_SECONDS = 120
ENGINE_SECONDS = 120
LABEL = "or-arena"
UIDS = range(40_000, 60_000)  # Above people's own, and within what rootless engines can map.


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A launcher's part of the config file."""


class Users:
    """A user id for each container. The kernel counts processes by user, so neighbours must not share one."""

    def __init__(self) -> None:
        first = secrets.choice(UIDS[::1000])  # Other arenas may use the same machines.
        self._free = deque([*range(first, UIDS.stop), *range(UIDS.start, first)])

    @contextmanager
    def lend(self) -> Iterator[int]:
        uid = self._free.popleft()
        try:
            yield uid
        finally:
            self._free.appendleft(uid)


def bare_root() -> Path:
    """A root file system for containers, with the same links into the toolbox as bubblewrap makes. It blocks."""

    def build(folder: Path) -> None:
        for path, target in SYSTEM.items():
            (link := folder / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
        (folder / "etc").mkdir()
        call("chmod", "-R", "a+rX", folder)

    return built(f"root-{digest(SYSTEM)}", build)


def new_name(spec: Spec) -> str:
    return f"arena-{spec.label}-{secrets.token_hex(4)}"


def decoded(options: Mapping[str, Any], kind: type[T], name: str, example: str) -> T:
    try:
        return msgspec.convert(options, kind)
    except msgspec.ValidationError as error:
        cause = f"the {name} sandbox's options: {error}" if options else f"the {name} sandbox is not configured"
        raise SetupError(f"{cause}. In the --config file, write for example:\n  [launcher]\n  {example}") from None


def require(program: str, remedy: str) -> None:
    if not shutil.which(program):
        raise SetupError(f"{program} is not installed. {remedy}")


def python(source: str, *arguments: str) -> list[str]:
    return [PYTHON, "-I", "-S", "-c", source, *arguments]


async def first_line(supervisor: RemoteProcess) -> str:
    """What a trial program prints first. Raises `SandboxLost` if it prints no line."""
    said = b""
    line = trio.socket.from_stdlib_socket(supervisor.socket.dup())
    with line, suppress(ConnectionError), trio.move_on_after(TRIAL_SECONDS):
        while b"\n" not in said and (more := await line.recv(4096)):
            said += more
    if b"\n" not in said:
        raise SandboxLost(
            await supervisor.outside_fault() or supervisor.complaint() or "a trial program did not answer"
        )
    return said.partition(b"\n")[0].decode(errors="replace")


async def tried(start: Callable[[Sequence[str]], AbstractAsyncContextManager[RemoteProcess]]) -> dict[str, str]:
    """Have `start` confine a small program. Gives what held its limits, or raises `SetupError`."""
    try:
        async with start(python("print()")) as supervisor:
            await first_line(supervisor)
            return supervisor.enforcement
    except SandboxLost as error:
        raise SetupError(f"{error}\n{REMEDY}" if "bwrap:" in str(error) else str(error)) from None


async def ask(*argv: str, stdin: bytes | int = subprocess.DEVNULL, seconds: float = ENGINE_SECONDS) -> str:
    """What an engine's command prints. Raises `SandboxLost` if it fails."""
    with trio.move_on_after(seconds):
        # Away from the terminal, Ctrl-C cannot cut a clean-up short, and ssh cannot prompt for a jump host.
        done = await trio.run_process(
            argv, stdin=stdin, capture_stdout=True, capture_stderr=True, check=False, start_new_session=True
        )
        if done.returncode:
            raise SandboxLost(done.stderr.decode(errors="replace").strip()[-2000:] or f"{argv[0]} failed")
        return done.stdout.decode(errors="replace").strip()
    raise SandboxLost(f"{argv[0]} did not answer within {seconds:g} s")


@asynccontextmanager
async def tarred(folder: Path) -> AsyncIterator[int]:
    """Yields a pipe with an archive of the folder's contents. Raises `SandboxLost` unless all of it was sent."""
    argv = ["tar", "-c", "--owner=0", "--group=0", "--numeric-owner", "--mode=a+rX", "-C", str(folder), "."]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as tar:  # noqa: ASYNC220
        assert tar.stdout
        yield tar.stdout.fileno()
    if tar.returncode:
        raise SandboxLost(f"cannot read the whole of {folder}")
