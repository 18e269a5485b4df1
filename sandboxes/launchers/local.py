"""Sandboxes on this machine, under bubblewrap."""

import os
import shutil
import subprocess
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import trio

from sandboxes import bubblewrap, sshd
from sandboxes.cgroups import Cgroups
from sandboxes.cores import Cores
from sandboxes.process import Process, spawn
from sandboxes.spec import TOOLBOX, Report, Resources, SetupError, Spec
from sandboxes.toolbox import toolbox

NOBODY = 65534
REMEDY = """\
The local sandbox needs unprivileged user namespaces.
  Ubuntu 24.04 and later: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
  Other Linux: sudo sysctl user.max_user_namespaces=15000 (and, on older Debian, kernel.unprivileged_userns_clone=1)
  Inside Docker: start the container with --privileged"""


class Local:
    _toolbox: Path
    _bwrap: Path
    _cgroups: Cgroups | None
    _cores: Cores

    @property
    def jail(self) -> "Local":
        return self

    async def prepare(self, label: str, resources: Resources, report: Report) -> dict[str, str]:
        self._toolbox = await trio.to_thread.run_sync(toolbox, report, abandon_on_cancel=True)
        self._bwrap = await _system_bwrap() or self._toolbox / "bin" / "bwrap"
        self._cgroups, self._cores = Cgroups.delegated(), Cores()
        async with self.confine(Spec(label, resources), {}, ["/bin/true"]) as trial:
            await trial.wait(60)
            if trial.popen.returncode != 0:
                raise SetupError(f"cannot make a sandbox: {trial.complaint()}\n{REMEDY}")
        return {
            "memory": "cgroup" if self._cgroups else "rlimit on each process, and a patrol of their sum",
            "processes": "cgroup" if self._cgroups else "rlimit",
            "cpus": "no limit" if not resources.cpus else "cgroup" if self._rations_cpu else "affinity",
            "disk": "tmpfs size",
            "file": "rlimit",
        }

    def launch(self, spec: Spec, runtime: Mapping[str, bytes]) -> AbstractAsyncContextManager[Process]:
        return self.confine(spec, runtime, sshd.ARGV)

    @asynccontextmanager
    async def confine(self, spec: Spec, runtime: Mapping[str, bytes], argv: Sequence[str]) -> AsyncIterator[Process]:
        async with AsyncExitStack() as stack:
            grouped = await stack.enter_async_context(self._cgroups.group(spec.resources)) if self._cgroups else []
            pinned = stack.enter_context(self._cores.least_used(None if self._rations_cpu else spec.resources.cpus))
            command, fds = self._command(spec, runtime, argv)
            yield await stack.enter_async_context(spawn([*grouped, *pinned, *command], {}, fds))

    @property
    def _rations_cpu(self) -> bool:
        return self._cgroups is not None and "cpu" in self._cgroups.controllers

    def _command(self, spec: Spec, runtime: Mapping[str, bytes], argv: Sequence[str]) -> tuple[list[str], list[int]]:
        command, mounts = [str(self._bwrap)], {TOOLBOX: self._toolbox, **spec.mounts}
        if os.geteuid() == 0:
            command, mounts = self._as_nobody(mounts)
        fds = {path: _descriptor(content) for path, content in bubblewrap.files(runtime).items()}
        # Passed in a file, the options stay out of the sandbox's own list of processes.
        options = _descriptor(b"".join(os.fsencode(word) + b"\0" for word in bubblewrap.options(spec, mounts, fds)))
        command += ["--args", str(options), *bubblewrap.limited(spec.resources, argv)]
        return command, [options, *fds.values()]

    def _as_nobody(self, mounts: Mapping[str, Path]) -> tuple[list[str], dict[str, Path]]:
        """Root's sandbox must not be root on the host. Bring the mounts within nobody's reach, then become nobody."""
        moved = {inside: Path(f"/tmp/{number}") for number, inside in enumerate(mounts)}
        command = [str(self._bwrap), "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/tmp", "--chdir", "/"]
        for inside, source in mounts.items():
            command += ["--ro-bind", str(source), str(moved[inside])]
        command += ["/usr/bin/setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--inh-caps=-all"]
        ours = self._bwrap.is_relative_to(self._toolbox)
        return [*command, str(moved[TOOLBOX] / "bin" / "bwrap" if ours else self._bwrap)], moved


async def _system_bwrap() -> Path | None:
    """The system's bubblewrap if it is recent enough, since a security profile may allow that one alone."""
    if path := shutil.which("bwrap", path="/usr/bin:/bin"):
        usage = await trio.run_process([path, "--help"], capture_stdout=True, stderr=subprocess.STDOUT, check=False)
        if b"--disable-userns" in usage.stdout:
            return Path(path)
    return None


def _descriptor(content: bytes) -> int:
    with TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        return os.dup(file.fileno())


def launcher(options: Mapping[str, Any]) -> Local:
    if options:
        raise SetupError(f"the local sandbox takes no options, but was given {', '.join(options)}")
    return Local()
