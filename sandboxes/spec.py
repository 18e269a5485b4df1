"""What a sandbox is asked to be, and what a launcher has to do."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from socket import socket
from typing import Annotated, Protocol

from msgspec import Meta, Struct

MIB = 1 << 20
SPARE_MIB = 128  # Beyond a sandbox's memory, for its servers, and so that it meets its own limit before the kernel's.
TOOLBOX = "/opt/toolbox"
COMPILER = "/opt/compiler"
PACKAGES = "/opt/packages"
PROGRAMS = "/opt/programs"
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

    cpus: Annotated[int, Meta(ge=1)] | None = 1  # None, in the logs of 0.1.0, is no limit and no queue.
    memory_mib: Annotated[int, Meta(ge=64)] = 8192
    processes: Annotated[int, Meta(ge=32)] = 2048
    disk_mib: Annotated[int, Meta(ge=1)] = 1024  # For all its files. They are held in memory, and count as that too.
    file_mib: Annotated[int, Meta(ge=1)] = 2048


class Spec(Struct, frozen=True):
    label: str  # Names the run, so that what a killed run left behind can be found.
    resources: Resources = Resources()
    mounts: Mapping[str, Path] = {}  # Read-only, from a path inside to one on the arena's machine.
    env: Mapping[str, str] = {}  # For its commands.
    files: Mapping[str, bytes] = {}  # In RUNTIME, by name. They pass through no cache.
    secrets: tuple[bytes, ...] = ()  # Blanked out of what its commands print.


class Machine(Struct, frozen=True):
    """A host whose cores the arena shares out."""

    name: str  # The same for every user and container on it.
    cores: tuple[int, ...]
    memory_mib: int


class Launched(Protocol):
    """A confined program that is running, with its standard input and output on a socket."""

    @property
    def socket(self) -> socket: ...

    @property
    def machine(self) -> Machine | None:
        """Where it runs. None if a cluster has set cores aside for it."""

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

    @property
    def machines(self) -> Sequence[Machine]:
        """Once prepared: where its sandboxes run. There are none if a cluster sets cores aside for each."""

    async def prepare(self, label: str, resources: Resources, report: Report) -> dict[str, str]:
        """Set up, clear what a killed run left under `label`, and say what holds each limit. Raises `SetupError`."""

    def launch(self, spec: Spec, runtime: Mapping[str, bytes]) -> AbstractAsyncContextManager[Launched]:
        """As `Jail.confine`, for the program `sandboxes.sshd.ARGV`."""
