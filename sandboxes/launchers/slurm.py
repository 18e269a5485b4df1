"""A Slurm job for each session, under bubblewrap on its node. The nodes must see the arena's cache folder."""

import math
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from itertools import count
from typing import Any

import trio
from msgspec import structs

from sandboxes import sshd
from sandboxes.cache import cache_folder
from sandboxes.cached_folders import CachedFolder, essentials, packed
from sandboxes.launchers._common import Options, ask, decoded, require, tried
from sandboxes.launchers.local import Local
from sandboxes.remote import RemoteProcess, on_host, start_remote
from sandboxes.spec import SPARE_MIB, Report, Resources, SandboxLost, SetupError, Spec

# A job gets none of the arena's variables, since they hold its keys, nor the rlimits of a login node.
STEP = ("--nodes=1", "--ntasks=1", "--unbuffered", "--quiet", "--export=NONE", "--propagate=NONE", "--chdir=/")
USERS_OWN = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_ACCOUNT", "SLURM_PARTITION", "SLURM_QOS")
REMEDY = "See `partition`, `time` and `options` under [launcher]."
NEVER = ("PartitionTimeLimit", "PartitionConfig", "PartitionNodeLimit")


class SlurmOptions(Options, frozen=True):
    partition: str | None = None
    time: str = "13:00:00"  # An hour more than a session's default limit.
    options: tuple[str, ...] = ()  # Further words for srun, such as "--account=lab".


class Slurm:
    _tools: tuple[CachedFolder, CachedFolder]

    def __init__(self, options: SlurmOptions) -> None:
        self.jail = Local()  # Verifiers never leave the arena's machine.
        self.machines = ()
        self._options = options
        self._numbers = count()

    async def prepare(self, label: str, resources: Resources, report: Report) -> dict[str, str]:
        await self.jail.prepare(label, resources, report)
        self._tools = await essentials(report)
        spec = Spec(label, resources)
        try:
            await ask("scancel", f"--user={os.getuid()}", f"--name=arena-{label}")
            await ask(*self._srun(spec), "--test-only", "/bin/true")
        except SandboxLost as error:
            raise SetupError(f"Slurm would not run a session: {error}\n{REMEDY}") from None
        report("Waiting for Slurm to run a trial sandbox")
        outcome: dict[str, str] | SetupError = {}

        async def trial() -> None:
            nonlocal outcome
            try:
                outcome = await tried(partial(self._submit, spec, {}))
            except SetupError as error:
                outcome = SetupError(f"{error}\nEvery node must see {cache_folder()}; ARENA_CACHE moves it.")
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(trial)
            outcome = SetupError(f"Slurm would not run a session: {await _barred(label)}\n{REMEDY}")
            nursery.cancel_scope.cancel()
        if isinstance(outcome, SetupError):
            raise outcome
        return outcome | {"cpus": f"Slurm's allocation of {resources.cpus or 1}"}

    def launch(self, spec: Spec, runtime: Mapping[str, bytes]) -> AbstractAsyncContextManager[RemoteProcess]:
        return self._submit(spec, runtime, sshd.ARGV)

    @asynccontextmanager
    async def _submit(
        self, spec: Spec, runtime: Mapping[str, bytes], argv: Sequence[str]
    ) -> AsyncIterator[RemoteProcess]:
        toolbox, kit = (cached.path for cached in self._tools)
        mounts = {path: cached.path for path, cached in (await packed(spec.mounts)).items()}
        order = (toolbox, next(self._numbers), structs.replace(spec, mounts=mounts), dict(runtime), argv)
        async with start_remote(
            [*self._srun(spec), *on_host(toolbox, kit)], order, "the Slurm job", math.inf
        ) as supervisor:
            yield supervisor

    def _srun(self, spec: Spec) -> list[str]:
        share = (f"--cpus-per-task={spec.resources.cpus or 1}", f"--mem={spec.resources.memory_mib + SPARE_MIB}M")
        partition = [f"--partition={self._options.partition}"] if self._options.partition else []
        job = (f"--job-name=arena-{spec.label}", f"--time={self._options.time}", *partition, *self._options.options)
        return [*_outside_any_job(), "srun", *STEP, *share, *job]


def _outside_any_job() -> list[str]:
    """The words to put before srun. If the arena is itself a job, srun would make each session a step of that one."""
    inherited = [name for name in os.environ if name.startswith("SLURM_") and name not in USERS_OWN]
    return ["env", *(f"--unset={name}" for name in inherited)] if "SLURM_JOB_ID" in inherited else []


async def _barred(label: str) -> str:
    """Returns only if Slurm has queued a job that can never start, which by default it does not refuse."""
    while True:
        await trio.sleep(3)
        with suppress(SandboxLost):
            reason = await ask("squeue", "--noheader", f"--name=arena-{label}", "--states=pending", "--format=%r")
            if reason in NEVER:
                return reason


def launcher(options: Mapping[str, Any]) -> Slurm:
    require("srun", "Run the arena on a machine that can submit Slurm jobs.")
    return Slurm(decoded(options, SlurmOptions, "slurm", 'partition = "cpu"'))
