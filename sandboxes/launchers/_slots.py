"""Shares out slots on hosts, and keeps work away from a host that has failed."""

import math
import time
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager

import trio

DRAIN_SECONDS = 120


class HostSlots:
    def __init__(self, slots: Mapping[str, int]) -> None:
        self._slots = slots
        self._free = dict(slots)
        self._drained_until = dict.fromkeys(slots, -math.inf)
        self._changed = trio.Event()

    def drain(self, name: str, seconds: float = DRAIN_SECONDS) -> None:
        self._drained_until[name] = time.monotonic() + seconds
        self._wake()

    def candidates(self, but: Collection[str]) -> list[str]:
        """The sound hosts. With none left, those that are drained for a while are worth another try."""
        known = {name: until for name, until in self._drained_until.items() if name not in but and until < math.inf}
        return [name for name, until in known.items() if until < time.monotonic()] or list(known)

    @asynccontextmanager
    async def slot(self, but: Collection[str]) -> AsyncIterator[str]:
        """Wait for a slot on the emptiest candidate. Yields its name."""
        while not (vacant := [name for name in self.candidates(but) if self._free[name]]):
            with trio.move_on_after(DRAIN_SECONDS):
                await self._changed.wait()
        name = max(vacant, key=lambda name: self._free[name] / self._slots[name])
        self._free[name] -= 1
        try:
            yield name
        finally:
            self._free[name] += 1
            self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = trio.Event()
