"""A session's share of the machine: its sandbox, and the cores on which its work is judged."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from pathlib import Path

from msgspec import structs

from arena.sessions.assignment import Assignment
from replays.settings import Settings
from replays.terminal import counted
from sandboxes.launchers import ON_THIS_MACHINE
from sandboxes.machine import this_machine
from sandboxes.sandbox import Sandbox, open_sandbox
from sandboxes.scheduling.sandbox_cores import SandboxCores
from sandboxes.scheduling.scheduler import Scheduler, capacity, require_cores, scheduler_of
from sandboxes.spec import Machine
from verifiers.judge import Judge


def takes_turns(settings: Settings) -> bool:
    """The controls are bounded by work, so they queue for cores only to keep out of other entrants' way."""
    return settings.resources.cpus is not None and not all(entrant.scripted for entrant in settings.entrants)


def scheduler_for(settings: Settings, machine: Machine | None) -> Scheduler | None:
    return scheduler_of(machine) if machine and takes_turns(settings) else None


def require_enough_cores(settings: Settings) -> None:
    """Of this machine. Any other is checked by its launcher."""
    if settings.sandbox in ON_THIS_MACHINE and takes_turns(settings):
        require_cores(this_machine(), settings.resources)


def computing_at_once(settings: Settings, machines: Sequence[Machine]) -> str:
    """A sentence on how many sessions can compute at once, and what sets that number."""
    share = settings.resources
    each = f"{counted(share.cpus or 1, 'core')} and {share.memory_mib:,} MiB each"
    if not share.cpus:
        return "Sessions share all the cores, as they did when this log was begun."
    if not machines:
        return f"Sessions compute with {each}, as many at once as the {settings.sandbox} launcher has room for."
    most = capacity(machines, share)
    by_memory = most < min(settings.concurrency, capacity(machines, structs.replace(share, memory_mib=1)))
    advice = " Memory sets that number; a lower --memory raises it." if by_memory else ""
    others = f"Any others wait, off the clock.{advice}" if takes_turns(settings) else "Scripts need not wait for them."
    return f"{counted(most, 'session')} can compute at once, with {each}. {others}"


@asynccontextmanager
async def session_sandbox(assignment: Assignment, mounts: Mapping[str, Path]) -> AsyncIterator[Sandbox]:
    launcher, spec = assignment.launcher, await assignment.equipment.spec_for(assignment.entrant)
    spec = structs.replace(spec, mounts={**assignment.task.mounts, **spec.mounts, **mounts})
    scheduler = scheduler_for(
        assignment.settings, this_machine() if assignment.settings.sandbox in ON_THIS_MACHINE else None
    )
    async with AsyncExitStack() as stack:
        async with scheduler.starting(spec.resources) if scheduler else nullcontext():
            sandbox = await stack.enter_async_context(open_sandbox(launcher, spec))
            await sandbox.scan()  # Its guest starts at the first request.
        yield sandbox


@asynccontextmanager
async def judge_with_cores(assignment: Assignment, sandbox: SandboxCores | None = None) -> AsyncIterator[Judge]:
    """A judge that has cores to itself, and runs an as-of program with its entrant's tools.

    It borrows the cores of a `sandbox` on this machine, which is waiting for it.
    """
    settings, timed = assignment.settings, assignment.task.type == "asof"
    async with AsyncExitStack() as stack:
        if sandbox and sandbox.machine == this_machine():
            cores = await stack.enter_async_context(sandbox.lent())
        elif takes_turns(settings) or (timed and settings.resources.cpus and not sandbox):
            cores = await stack.enter_async_context(scheduler_of(this_machine()).leased(settings.resources))
        else:
            cores = ()
        if timed:
            yield assignment.judge.running_programs(await assignment.equipment.spec_for(assignment.entrant), cores)
        else:
            yield assignment.judge
