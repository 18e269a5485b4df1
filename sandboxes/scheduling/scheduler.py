"""Lends out one machine's cores and memory, first come first served, among all the runs that use it."""

import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import trio
from msgspec import Struct

from sandboxes.scheduling.locks import Locks
from sandboxes.spec import Machine, Resources, SetupError

POLL_SECONDS = 0.05  # How soon another run's release is noticed.
START_PATIENCE_SECONDS = 3
START_SECONDS = 30
_schedulers = trio.lowlevel.RunVar[dict[Machine, "Scheduler"]]("schedulers")


class Lease(Struct, frozen=True):
    cores: tuple[int, ...]
    locks: tuple[str, ...]


class Scheduler:
    def __init__(self, machine: Machine) -> None:
        self.waiting = 0
        self.computing = 0
        self._machine = machine
        self._locks = Locks(machine.name)
        self._cores = {f"core-{core}": core for core in machine.cores}
        self._memory = [f"gib-{number}" for number in range(_gibs(machine))]
        self._turn = trio.StrictFIFOLock()
        self._released = trio.Event()
        self._starts: set[trio.Event] = set()

    @property
    def contended(self) -> bool:
        """Whether any session of any run is waiting."""
        return self.waiting > 0 or self._locks.first_ticket() is not None

    def take(self, resources: Resources) -> Lease | None:
        """A lease, if one can be had with no wait."""
        return None if self._starts or self.contended else self._lock(resources)

    async def acquire(self, resources: Resources) -> Lease:
        if lease := self.take(resources):
            return lease
        self.waiting += 1
        try:
            async with self._turn:  # Only the first of this run's waiters stands in the host's queue.
                lease = await self._queue(resources)
        finally:
            self.waiting -= 1
        try:
            with trio.move_on_after(START_SECONDS):
                for started in list(self._starts):
                    await started.wait()
        except BaseException:
            self.release(lease)
            raise
        return lease

    def release(self, lease: Lease) -> None:
        self._locks.give_back(lease.locks)
        self.computing -= 1
        self._released.set()
        self._released = trio.Event()

    @asynccontextmanager
    async def leased(self, resources: Resources) -> AsyncIterator[tuple[int, ...]]:
        lease = await self.acquire(resources)
        try:
            yield lease.cores
        finally:
            self.release(lease)

    @asynccontextmanager
    async def starting(self, resources: Resources) -> AsyncIterator[None]:
        """Around the start of a sandbox, which takes CPU but must not wait for a long solve.

        On a full machine it waits briefly for cores to come free. Whoever gets them next lets it finish first.
        """
        self._starts.add(started := trio.Event())
        try:
            if self.computing >= capacity([self._machine], resources):
                with trio.move_on_after(START_PATIENCE_SECONDS):
                    await self._released.wait()
            yield
        finally:
            self._starts.remove(started)
            started.set()

    async def _queue(self, resources: Resources) -> Lease:
        ticket = self._locks.new_ticket()
        try:
            while True:
                self._locks.renew(ticket)
                if self._locks.first_ticket() == ticket and (lease := self._lock(resources)):
                    return lease
                with trio.move_on_after(POLL_SECONDS):
                    await self._released.wait()
        finally:
            self._locks.withdraw(ticket)

    def _lock(self, resources: Resources) -> Lease | None:
        count, gibs = _need(self._machine, resources)
        if cores := self._locks.take(self._cores, count):
            if memory := self._locks.take(self._memory, gibs):
                self.computing += 1
                return Lease(tuple(self._cores[name] for name in cores), (*cores, *memory))
            self._locks.give_back(cores)
        return None


def scheduler_of(machine: Machine) -> Scheduler:
    _schedulers.set(known := _schedulers.get({}))
    if machine not in known:
        known[machine] = Scheduler(machine)
    return known[machine]


def capacity(machines: Sequence[Machine], resources: Resources) -> int:
    """How many sessions can compute at once."""
    needs = ((machine, *_need(machine, resources)) for machine in set(machines))
    return sum(min(len(machine.cores) // cores, _gibs(machine) // gibs) for machine, cores, gibs in needs)


def require_cores(machine: Machine, resources: Resources) -> None:
    if (resources.cpus or 1) > len(machine.cores):
        raise SetupError(
            f"each session is to have {resources.cpus} cores, but the host has {len(machine.cores)}. Lower --cpus, "
            "which changes what a solver can reach, or use a larger host"
        )


def _need(machine: Machine, resources: Resources) -> tuple[int, int]:
    """The judge may be on a smaller machine than the sessions, and then has all of it."""
    return min(resources.cpus or 1, len(machine.cores)), min(math.ceil(resources.memory_mib / 1024), _gibs(machine))


def _gibs(machine: Machine) -> int:
    return max(1, machine.memory_mib // 1024)
