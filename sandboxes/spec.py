"""What a sandbox is asked to be, and what a launcher has to do."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from socket import socket
from typing import Annotated, Protocol

from msgspec import Meta, Struct

MIB = 1 << 20
TOOLBOX = "/opt/toolbox"
RUNTIME = "/run/arena"
SCRATCH = "/run/session"  # Writable, for the arena's own commands and sockets.
HOME = "/home/agent"
WRITABLE = ("/input", "/output", "/workspace", "/tmp", "/dev/shm", "/data_readonly", HOME, SCRATCH)

Report = Callable[[str], None]
"""Tells the user of progress."""


class SetupError(Exception):
    """This machine cannot launch sandboxes as asked. The message gives the remedy."""


class SandboxLost(Exception):
    """A sandbox did not start, or ended through nothing that ran inside it."""


class SandboxWrecked(Exception):
    """A sandbox stopped answering, and what ran inside it may be why."""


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
    secrets: tuple[Path, ...] = ()  # To be hidden even where they lie within a system folder that is shown.


class Launched(Protocol):
    """A confined program that is running, with its standard input and output on a socket."""

    @property
    def socket(self) -> socket: ...

    async def outside_fault(self) -> str | None:
        """What ended it from outside, such as a dead host. None if it lives, or ended by its own doing."""

    def complaint(self) -> str:
        """What it wrote to standard error."""


class Jail(Protocol):
    def confine(
        self, spec: Spec, runtime: Mapping[str, bytes], argv: Sequence[str]
    ) -> AbstractAsyncContextManager[Launched]:
        """Run `argv` with the toolbox, no network and the `runtime` files in RUNTIME. Leave nothing on exit."""


class Launcher(Protocol):
    @property
    def jail(self) -> Jail:
        """Where task code runs, away from any agent."""

    async def prepare(self, label: str, resources: Resources, report: Report) -> dict[str, str]:
        """Set up, clear what a killed run left under `label`, and say what holds each limit. Raises `SetupError`."""

    def launch(self, spec: Spec, runtime: Mapping[str, bytes]) -> AbstractAsyncContextManager[Launched]:
        """As `Jail.confine`, for the program `sandboxes.sshd.ARGV`."""
