"""How a machine confines a program: bubblewrap, within a cgroup if there is one.

It runs in the arena for local sandboxes, and as a program on SSH hosts, Slurm nodes and virtual machines.
So it, and all that it imports, may use only the standard library and msgspec.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryFile

import msgspec

from sandboxes import bubblewrap, cgroups
from sandboxes.inside import supervisor
from sandboxes.machine import some_cores, this_machine
from sandboxes.spec import TOOLBOX, Spec

NOBODY = 65534
WITHOUT_CGROUPS = {
    "memory": "rlimit on each process, and a patrol of all that the sandbox holds",
    "processes": "rlimit",
    "cpus": "the arena's queue, and affinity",
    "disk": "tmpfs size, and the patrol",
    "file": "rlimit",
}


class Host:
    def __init__(self, toolbox: Path) -> None:
        self._toolbox = toolbox
        self._bwrap = _system_bwrap() or toolbox / "bin" / "bwrap"
        self._cgroups = cgroups.delegated()

    def enforcement(self) -> dict[str, str]:
        grouped = {"memory": "cgroup", "processes": "cgroup"} if self._cgroups else {}
        return WITHOUT_CGROUPS | grouped

    @contextmanager
    def confined(
        self, spec: Spec, runtime: Mapping[str, bytes], argv: Sequence[str]
    ) -> Iterator[tuple[list[str], list[int]]]:
        """Yields the command that runs `argv` in a sandbox, and the descriptors that it must inherit."""
        with self._cgroups.group(spec.resources) if self._cgroups else nullcontext() as group:
            command, mounts = [str(self._bwrap)], {TOOLBOX: self._toolbox, **spec.mounts}
            if group:  # It tells the sandbox's own want of memory from the host's.
                mounts[f"{cgroups.ROOT}/memory.events"] = group / "memory.events"
            if os.geteuid() == 0:
                command, mounts = self._as_nobody(mounts)
            fds = {path: _descriptor(content) for path, content in bubblewrap.files(spec.resources, runtime).items()}
            # Passed in a file, the options stay out of the sandbox's own list of processes.
            options = _descriptor(b"".join(os.fsencode(word) + b"\0" for word in bubblewrap.options(spec, mounts, fds)))
            command += ["--args", str(options), *bubblewrap.limited(spec.resources, argv)]
            # If the host runs out of memory, a sandbox goes before the arena does.
            expendable = [str(self._toolbox / "bin" / "choom"), "--adjust", "1000", "--"]
            yield [*(cgroups.within(group) if group else ()), *expendable, *command], [options, *fds.values()]

    def _as_nobody(self, mounts: Mapping[str, Path]) -> tuple[list[str], dict[str, Path]]:
        """Root's sandbox must not be root on the host. Bring the mounts within nobody's reach, then become nobody."""
        moved = {inside: Path(f"/tmp/{number}") for number, inside in enumerate(mounts)}
        command = [str(self._bwrap), "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/tmp", "--chdir", "/"]
        # Its death cannot signal another user's process, but it ends a namespace. Mounting /proc needs one uncovered.
        command += ["--unshare-pid", "--proc", "/proc", "--bind", "/proc", "/tmp/proc"]
        for inside, source in mounts.items():
            command += ["--ro-bind", str(source), str(moved[inside])]
        command += ["/usr/bin/setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--inh-caps=-all"]
        ours = self._bwrap.is_relative_to(self._toolbox)
        return [*command, str(moved[TOOLBOX] / "bin" / "bwrap" if ours else self._bwrap)], moved


def _system_bwrap() -> Path | None:
    """The system's bubblewrap if it is recent enough, since a security profile may allow that one alone."""
    path = shutil.which("bwrap", path="/usr/bin:/bin")
    if path and b"--disable-userns" in subprocess.run([path, "--help"], capture_output=True).stdout:
        return Path(path)
    return None


def _descriptor(content: bytes) -> int:
    with TemporaryFile() as file:
        os.pwrite(file.fileno(), content, 0)
        return os.dup(file.fileno())


def serve() -> None:
    """Supervise one sandbox for an arena on another machine, or else describe this one."""
    if sys.argv[1:] == ["describe"]:
        print(msgspec.json.encode(this_machine()).decode())
        return
    toolbox, number, spec, runtime, argv = supervisor.order()
    if number is not None and spec.resources.cpus:  # A job's number: its cluster may not hold it to its cores.
        os.sched_setaffinity(0, some_cores(spec.resources.cpus, number))
    host = Host(toolbox)
    with host.confined(spec, runtime, argv) as (command, fds):
        supervisor.supervise(command, fds, host.enforcement())
