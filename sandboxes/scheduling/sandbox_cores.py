"""When one sandbox holds cores.

A solver runs against the clock, so it must never be stopped or crowded once it has begun. A sandbox therefore takes its
cores before anything that may compute starts, and keeps them for as long as it is busy. If it falls idle while others
wait, its processes are paused and the cores go back. They go on only when it has cores again.
"""

import math
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, contextmanager, nullcontext, suppress

import trio

from sandboxes.sandbox import Activity, Result, Sandbox
from sandboxes.scheduling.scheduler import Lease, Scheduler
from sandboxes.spec import Resources, SandboxLost, SandboxWrecked

SAMPLE_SECONDS = 0.1  # Between looks at a sandbox that holds cores, while others wait for them.
CALM_SECONDS = (
    1.0  # Between looks otherwise. It doubles, up to the next figure, while a sandbox without cores is quiet.
)
CALMEST_SECONDS = 8.0
PATIENCE_SECONDS = 0.5  # How long a command may be idle, for no reason that is known, and keep its cores.
LONGEST_PAUSE_SECONDS = 30.0  # Before a paused sandbox queues, to see whether it has woken.
IDLE_SHARE = 0.15  # Of one core.
BUSY_SHARE = 0.25


class SandboxCores:
    """With no scheduler, the sandbox's cores are its own throughout, and commands simply run."""

    def __init__(
        self,
        sandbox: Sandbox,
        scheduler: Scheduler | None,
        resources: Resources,
        queueing: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self.machine = sandbox.machine if scheduler else None
        self.has_timeouts = False  # A program that times its own commands is never paused in the middle of one.
        self._sandbox, self._scheduler, self._resources = sandbox, scheduler, resources
        self._queueing = queueing  # Around each wait that holds the agent up.
        self._lease: Lease | None = None
        self._paused: list[int] = []
        self._pause_seconds = CALM_SECONDS
        self._commands = self._model_calls = self._loans = 0
        self._jobs = self._at_rest = False
        self._cheap_computed = False
        self._roused_at = 0.0  # When the arena last gave the sandbox something to do.
        self._fresh = False  # Whether it has been roused, or seen to be busy, since it was last paused.
        # What is asked of the watcher, which a nudge wakes: to get cores, to pause until then, or to resume without.
        self._wanted = self._pause_first = self._free_to_go = False
        self._nudged = trio.Event()
        self._safe, self._granted = trio.Event(), trio.Event()  # It is paused or has cores; it has cores.
        self._in_queue = trio.CancelScope()
        self._wait: ExitStack | None = None  # Its stay in the queue, until that holds the agent up.

    @property
    def has_jobs(self) -> bool:
        """Whether a command may have left a process running."""
        return self._jobs or not self._scheduler

    async def run(
        self, command: str, seconds: float, env: Mapping[str, str], computes: Callable[[str], bool]
    ) -> Result:
        """As `Sandbox.run`. A command that `computes` first waits for cores, and that is no part of its `seconds`."""
        if not self._scheduler:
            return await self._sandbox.run(command, seconds, env)
        self._commands += 1
        try:
            self._excuse_wait()
            if computes(command):
                await self._hold()
            else:
                env = {**env, "ARENA_CHEAP": "1"}
            self._rouse(nudge=self._at_rest)
            result = await self._sandbox.run(command, seconds, env, self._lease.cores if self._lease else ())
        finally:
            self._commands -= 1
        self._jobs = result.jobs
        if not (self._jobs or self._commands or self._loans):
            self._paused, self._cheap_computed = [], False
            self._release()
        return result

    @contextmanager
    def waiting_for_model(self) -> Iterator[None]:
        """Around a program's call to its model. Follow it with `before_reply`."""
        self._model_calls += 1
        try:
            yield
        finally:
            self._model_calls -= 1
            self._nudged.set()

    async def before_reply(self, computes: bool) -> None:
        """Returns once a program may be sent a reply. If it must queue, it finds the reply there when it goes on."""
        self._rouse()
        if not computes:
            self._free_to_go = self._lease is None
            if not self._wanted:
                self._in_queue.cancel()
        elif self._scheduler and not self._lease:
            self._wanted = self._pause_first = True
            await self._safe.wait()

    @asynccontextmanager
    async def lent(self) -> AsyncIterator[tuple[int, ...]]:
        """The sandbox's cores, for work that the arena does at its request."""
        self._loans += 1
        try:
            await self._hold()
            yield self._lease.cores if self._lease else ()
        finally:
            self._loans -= 1
            self._rouse()

    async def watch(self) -> None:
        """Run this for as long as the sandbox is in use. It alone pauses and resumes, so the two never cross."""
        try:
            while self._scheduler:
                self._nudged = trio.Event()
                try:
                    await self._step(self._scheduler)
                except (SandboxLost, SandboxWrecked):  # The agent's own next request finds out whose doing it was.
                    await trio.sleep(CALM_SECONDS)
        finally:
            self._release()

    async def _step(self, scheduler: Scheduler) -> None:
        if self._paused and (self._lease or (self._free_to_go and not self._wanted)):
            await self._resume()
        elif self._wanted:
            await self._acquire(scheduler)
        elif self._paused:
            await self._stay_paused(scheduler)
        elif self._lease:
            await self._give_back_when_idle(scheduler)
        elif self._commands or self._jobs:
            await self._queue_when_busy()
        else:
            self._at_rest = True
            await self._nudged.wait()
            self._at_rest = False

    async def _hold(self) -> None:
        while self._scheduler and not self._lease:
            self._wanted = True
            self._nudged.set()
            await self._granted.wait()

    async def _acquire(self, scheduler: Scheduler) -> None:
        if not (lease := scheduler.take(self._resources)):
            if self._wanted and (self._pause_first or self._jobs):
                with suppress(SandboxLost, SandboxWrecked):  # Whoever waits for the cores must still get them.
                    self._paused += await self._sandbox.pause(spare_cheap=not self._cheap_computed)
            self._safe.set()
            self._in_queue = trio.CancelScope()
            with self._in_queue, ExitStack() as self._wait:
                self._excuse_wait()
                lease = await scheduler.acquire(self._resources)
            self._wait = None
            if not lease:
                self._safe = trio.Event()
                return
        self._lease, self._roused_at = lease, trio.current_time()
        try:
            if self._paused or self._pause_first or self._jobs:
                await self._resume()
        finally:
            self._wanted = self._pause_first = False
            self._safe.set()
            self._granted.set()
            self._safe, self._granted = trio.Event(), trio.Event()

    def _excuse_wait(self) -> None:
        """A wait holds the agent up from when it has a command under way, though a job may have queued before."""
        if self._wait and self._commands:
            self._wait.enter_context(self._queueing())
            self._wait = None

    async def _resume(self) -> None:
        await self._sandbox.resume(self._paused, self._lease.cores if self._lease else ())
        self._paused, self._free_to_go = [], False

    async def _stay_paused(self, scheduler: Scheduler) -> None:
        """Nothing tells when a paused process's sleep is over, so it queues again, at growing intervals."""
        due = trio.current_time() + self._pause_seconds
        while self._model_calls or (scheduler.contended and trio.current_time() < due):
            with trio.move_on_after(math.inf if self._model_calls else CALM_SECONDS / 2):
                await self._nudged.wait()
            self._nudged = trio.Event()
            if self._wanted or self._free_to_go or not self._paused:
                return
        self._pause_seconds = min(2 * self._pause_seconds, LONGEST_PAUSE_SECONDS)
        await self._acquire(scheduler)

    async def _give_back_when_idle(self, scheduler: Scheduler) -> None:
        lease, before = self._lease, None
        assert lease
        busy_at = sampled_at = trio.current_time()
        while self._lease is lease and not self._wanted:
            with trio.move_on_after(SAMPLE_SECONDS):
                await self._nudged.wait()
            self._nudged, contended = trio.Event(), scheduler.contended
            if trio.current_time() < sampled_at + (SAMPLE_SECONDS * 0.9 if contended else CALM_SECONDS):
                continue
            if self._lease is not lease:
                return
            activity, now = await self._sandbox.activity(lease.cores), trio.current_time()
            if self._lease is not lease:
                return
            # A command may be so new that it has no process yet.
            if self._loans or activity.runnable or (self._commands and not activity.processes):
                busy_at, self._fresh = now, True
            elif before is None or _share(before, activity, now - sampled_at) > IDLE_SHARE:
                busy_at = now
            before, sampled_at = activity, now
            if now - max(busy_at, self._roused_at) < self._patience():
                continue
            if not activity.processes:
                self._jobs = False
                self._release()
            elif contended:
                await self._pause_and_release(scheduler, lease)

    def _patience(self) -> float:
        if self._model_calls or not self._commands:
            return SAMPLE_SECONDS / 2
        return math.inf if self.has_timeouts else PATIENCE_SECONDS if self._fresh else SAMPLE_SECONDS / 2

    async def _pause_and_release(self, scheduler: Scheduler, lease: Lease) -> None:
        if self._fresh:
            self._pause_seconds = CALM_SECONDS
        self._lease, self._fresh, self._free_to_go = None, False, False  # From here on, a new command queues.
        try:
            self._paused = await self._sandbox.pause(spare_cheap=not self._cheap_computed)
        finally:
            scheduler.release(lease)

    async def _queue_when_busy(self) -> None:
        """What was taken to be cheap may compute after all. It then waits its turn."""
        seconds, before, sampled_at = CALM_SECONDS, None, trio.current_time()
        while not self._wanted:
            with trio.move_on_after(seconds):
                await self._nudged.wait()
            self._nudged, began = trio.Event(), trio.current_time()
            if self._wanted or not (self._commands or self._jobs):
                return
            if not self._jobs and began < self._roused_at + CALM_SECONDS / 2:  # Most commands are over by then.
                seconds, before = CALM_SECONDS, None
                continue
            activity, now = await self._sandbox.activity(()), trio.current_time()
            if activity.runnable and before and _share(before, activity, now - sampled_at) > BUSY_SHARE:
                self._wanted = self._pause_first = self._cheap_computed = True
            elif not (activity.processes or self._commands or self._roused_at >= began):
                self._jobs = False
            calm = CALM_SECONDS if self._roused_at > sampled_at else min(2 * seconds, CALMEST_SECONDS)
            seconds, before, sampled_at = CALM_SECONDS / 2 if activity.runnable else calm, activity, now

    def _rouse(self, nudge: bool = True) -> None:
        self._roused_at, self._fresh = trio.current_time(), True
        if nudge:
            self._nudged.set()

    def _release(self) -> None:
        if self._scheduler and self._lease:
            self._scheduler.release(self._lease)
        self._lease = None


def _share(before: Activity, after: Activity, seconds: float) -> float:
    return abs(after.cpu_seconds - before.cpu_seconds) / seconds
