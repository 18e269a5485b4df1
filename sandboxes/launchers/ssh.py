"""Sandboxes on the user's own machines, each under bubblewrap. OpenSSH's client reaches them, as the user set it up."""

import math
import shlex
import subprocess
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
import trio
from msgspec import Meta, structs

from sandboxes import sshd
from sandboxes.cache import digest
from sandboxes.cached_folders import CachedFolder, essentials, packed
from sandboxes.launchers._common import Options, ask, decoded, require, tarred, tried
from sandboxes.launchers._slots import HostSlots
from sandboxes.launchers.local import Local
from sandboxes.remote import RemoteProcess, on_host, start_remote
from sandboxes.scheduling.scheduler import require_cores
from sandboxes.spec import Machine, Report, Resources, SandboxLost, SetupError, Spec

# These outrank the user's own settings: no prompt, no unknown host key, and nothing of theirs within a host's reach.
SETTINGS = (
    *("BatchMode=yes", "StrictHostKeyChecking=yes", "ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes"),
    *("RequestTTY=no", "RemoteCommand=none", "ControlMaster=no"),
    *("ConnectTimeout=20", "ServerAliveInterval=15", "ServerAliveCountMax=4"),
)
LOGINS_AT_ONCE = 8  # By default, sshd starts to refuse them at ten.


class SshOptions(Options, frozen=True):
    hosts: Annotated[dict[str, Annotated[int, Meta(ge=1, le=4096)]], Meta(min_length=1)]  # With the slots of each.
    folder: str = ".cache/or-arena/shipped"  # On each host. A relative path starts in the home folder.
    config: str | None = None  # In place of ~/.ssh/config.


class SshHost:
    def __init__(self, name: str, options: SshOptions) -> None:
        config = ("-F", str(Path(options.config).expanduser())) if options.config else ()
        self.name = name
        self.machine: Machine | None = None
        self._ssh = ["ssh", *config, *(f"-o{setting}" for setting in SETTINGS), "--", name]
        self._folder = options.folder.removeprefix("~/")
        self._shipped: dict[Path, Path] = {}
        self._shipping = trio.Lock()
        self._logins = trio.Semaphore(LOGINS_AT_ONCE)

    @asynccontextmanager
    async def confine(
        self,
        tools: tuple[CachedFolder, CachedFolder],
        spec: Spec,
        runtime: Mapping[str, bytes],
        argv: Sequence[str],
    ) -> AsyncIterator[RemoteProcess]:
        toolbox, kit = [await self._ship(cached, spec.label) for cached in tools]
        mounts = {path: await self._ship(cached, spec.label) for path, cached in (await packed(spec.mounts)).items()}
        order = (toolbox, None, structs.replace(spec, mounts=mounts), dict(runtime), argv)
        command = [*self._ssh, shlex.join(["exec", *on_host(toolbox, kit)])]
        async with AsyncExitStack() as stack:
            async with self._logins:
                supervisor = await stack.enter_async_context(
                    start_remote(command, order, f"host {self.name}", machine=self.machine)
                )
            yield supervisor

    async def describe(self, tools: tuple[CachedFolder, CachedFolder], label: str) -> Machine:
        toolbox, kit = [await self._ship(cached, label) for cached in tools]
        said = await self._shell(shlex.join([*on_host(toolbox, kit), "describe"]))
        return msgspec.json.decode(said, type=Machine)

    async def _ship(self, cached: CachedFolder, label: str) -> Path:
        """Where `cached` is on this machine. It is sent unless some run has already sent the whole of it."""
        async with self._shipping:
            if cached.folder not in self._shipped:
                name, part = cached.folder.name, f"part-{label}-{digest(self.name)}"  # Hosts may share a home folder.
                found = await self._shell(f"rm -rf {part}; if [ -d {name} ]; then pwd; else echo no; fi")
                if found == "no":
                    async with tarred(cached.folder) as stream:
                        await self._shell(f"mkdir {part} && tar -xpof - -C {part}", stream, math.inf)
                    found = await self._shell(f"(mv -T {part} {name} || (rm -rf {part}; test -d {name})) && pwd")
                self._shipped[cached.folder] = Path(found, name)
        return self._shipped[cached.folder] / cached.member

    async def _shell(self, script: str, stdin: int = subprocess.DEVNULL, seconds: float = 120) -> str:
        """The last line that a script prints, run in the arena's folder there. The login shell need not be sh."""
        line = shlex.join(["sh", "-c", f'umask 077 && mkdir -p "$0" && cd "$0" || exit; echo; {script}', self._folder])
        try:
            return (await ask(*self._ssh, line, stdin=stdin, seconds=seconds)).rpartition("\n")[2]
        except SandboxLost as error:
            raise SandboxLost(f"cannot set up host {self.name}: {error}") from None


class Ssh:
    _tools: tuple[CachedFolder, CachedFolder]

    def __init__(self, options: SshOptions) -> None:
        self.jail = Local()  # Verifiers never leave the arena's machine.
        self.machines: list[Machine] = []
        self._hosts = {name: SshHost(name, options) for name in options.hosts}
        self._slots = HostSlots(options.hosts)

    async def prepare(self, label: str, resources: Resources, report: Report) -> dict[str, str]:
        await self.jail.prepare(label, resources, report)
        self._tools = await essentials(report)
        held: dict[str, dict[str, str]] = {}
        faults: dict[str, Exception] = {}

        async def examine(host: SshHost) -> None:
            try:
                limits = await tried(partial(host.confine, self._tools, Spec(label, resources), {}))
                host.machine = await host.describe(self._tools, label)
                require_cores(host.machine, resources)
                held[host.name] = limits
                self.machines.append(host.machine)
            except (SetupError, SandboxLost) as error:
                faults[host.name] = error

        report("Checking the hosts, and sending the toolbox to any that lacks it")
        async with trio.open_nursery() as nursery:
            for host in self._hosts.values():
                nursery.start_soon(examine, host)
        if not held:
            causes = "\n".join(f"{name}: {fault}" for name, fault in sorted(faults.items()))
            raise SetupError(f"no host works. `ssh HOST true` must succeed without asking anything.\n{causes}")
        for name, fault in faults.items():  # Not refused, or one dead host would bar every `arena resume`.
            report(f"Going on without {name}: {fault}")
            self._slots.drain(name, math.inf)
        limits = next(iter(held.values()))
        return {limit: " or ".join(sorted({one[limit] for one in held.values()})) for limit in limits}

    @asynccontextmanager
    async def launch(self, spec: Spec, runtime: Mapping[str, bytes]) -> AsyncIterator[RemoteProcess]:
        failed: dict[str, str] = {}
        while self._slots.candidates(failed):
            async with self._slots.slot(failed) as name, AsyncExitStack() as stack:
                try:
                    confined = self._hosts[name].confine(self._tools, spec, runtime, sshd.ARGV)
                    supervisor = await stack.enter_async_context(confined)
                except SandboxLost as error:
                    failed[name] = str(error)
                    self._slots.drain(name)
                    continue
                try:
                    yield supervisor
                    return
                finally:
                    if supervisor.lost:
                        self._slots.drain(name)
        raise SandboxLost("\n".join(failed.values()))


def launcher(options: Mapping[str, Any]) -> Ssh:
    require("ssh", "On Debian: sudo apt-get install openssh-client")
    return Ssh(decoded(options, SshOptions, "ssh", 'hosts = { alpha = 8, "me@beta" = 4 }  # Sessions at once on each.'))
