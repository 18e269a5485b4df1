"""Sandboxes on this machine, under bubblewrap."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import trio

from sandboxes import sshd
from sandboxes.host import Host
from sandboxes.machine import this_machine
from sandboxes.process import Process, spawn
from sandboxes.scheduling.locks import Locks
from sandboxes.spec import Report, Resources, SetupError, Spec
from sandboxes.toolbox import toolbox

REMEDY = """\
The sandbox needs unprivileged user namespaces.
  Ubuntu 24.04 and later: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
  Other Linux: sudo sysctl user.max_user_namespaces=15000 (and, on older Debian, kernel.unprivileged_userns_clone=1)
  Inside Docker: start the container with --privileged"""


class Local:
    _host: Host

    def __init__(self) -> None:
        self.machines = [this_machine()]

    @property
    def jail(self) -> "Local":
        return self

    async def prepare(self, label: str, resources: Resources, report: Report) -> dict[str, str]:
        Locks(this_machine().name)  # Refuses now, if there is nowhere to queue.
        self._host = await trio.to_thread.run_sync(lambda: Host(toolbox(report)), abandon_on_cancel=True)
        async with self.confine(Spec(label, resources), {}, ["/bin/true"]) as trial:
            await trial.wait(60)
            if trial.popen.returncode != 0:
                raise SetupError(f"cannot make a sandbox: {trial.complaint()}\n{REMEDY}")
        return self._host.enforcement()

    def launch(self, spec: Spec, runtime: Mapping[str, bytes]) -> AbstractAsyncContextManager[Process]:
        return self.confine(spec, runtime, sshd.ARGV)

    @asynccontextmanager
    async def confine(self, spec: Spec, runtime: Mapping[str, bytes], argv: Sequence[str]) -> AsyncIterator[Process]:
        with self._host.confined(spec, runtime, argv) as (command, fds):
            async with spawn(command, {}, fds) as process:
                yield process


def launcher(options: Mapping[str, Any]) -> Local:
    if options:
        raise SetupError(f"the local sandbox takes no options, but was given {', '.join(options)}")
    return Local()
