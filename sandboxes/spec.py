"""What a sandbox is asked to be, and the one thing that a launcher has to do."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from socket import socket
from typing import Annotated, Protocol

from msgspec import Meta, Struct

MIB = 1 << 20
TOOLBOX = "/opt/toolbox"
RUNTIME = "/run/arena"


class SetupError(Exception):
    """This machine cannot launch sandboxes as asked. The message gives the remedy."""


class SandboxLost(Exception):
    """A sandbox did not start, or no longer answers."""


class Resources(Struct, frozen=True, forbid_unknown_fields=True):
    """One sandbox's share of its host."""

    cpus: Annotated[int, Meta(ge=1)] | None = None
    memory_mib: Annotated[int, Meta(ge=64)] = 8192
    processes: Annotated[int, Meta(ge=32)] = 2048
    disk_mib: Annotated[int, Meta(ge=1)] = 4096  # In each writable folder.
    file_mib: Annotated[int, Meta(ge=1)] = 2048


class Spec(Struct, frozen=True):
    label: str  # Names the run, so that what a killed run left behind can be found.
    resources: Resources = Resources()
    mounts: Mapping[str, Path] = {}  # Read-only, from a path inside to one on the arena's machine.


class Launcher(Protocol):
    async def prepare(self) -> dict[str, str]:
        """Set up once and say what holds each limit, or raise `SetupError`."""

    def launch(self, spec: Spec, runtime: Mapping[str, bytes]) -> AbstractAsyncContextManager[socket]:
        """Put the `runtime` files in RUNTIME, start sshd on them, and yield its socket. Leave nothing on exit."""
