"""Lends out workers for judging. To start one costs several times what a small plan takes to judge."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import trio

from sandboxes.spec import WRITABLE, Jail, SandboxLost, Spec
from verifiers.worker import START_SECONDS, Worker, WorkerDied, open_worker


class Pool:
    def __init__(self, jail: Jail, spec: Spec) -> None:
        self._jail, self._spec = jail, spec
        self._idle: list[tuple[Worker, AsyncExitStack]] = []
        self._keeping = False

    @asynccontextmanager
    async def keeping(self) -> AsyncIterator[None]:
        """Within this block, a worker that is left with no file and no process waits for another use."""
        self._keeping = True
        try:
            yield
        finally:
            self._keeping = False
            while self._idle:
                await self._idle.pop()[1].aclose()

    @asynccontextmanager
    async def worker(self, files: Mapping[str, bytes]) -> AsyncIterator[Worker]:
        worker, lifetime = await self._take(files)
        async with lifetime:
            yield worker
            if self._keeping and await _agrees(worker, "clear", folders=WRITABLE):
                self._idle.append((worker, lifetime.pop_all()))

    async def _take(self, files: Mapping[str, bytes]) -> tuple[Worker, AsyncExitStack]:
        """A worker's stack is handed on, never nested in another, or it would deepen with each use."""
        if self._idle:
            worker, earlier = self._idle.pop()
            async with earlier:
                if await _agrees(worker, "stage", files=dict(files)):  # It may have been killed while it waited.
                    return worker, earlier.pop_all()
        lifetime = AsyncExitStack()
        return await lifetime.enter_async_context(open_worker(self._jail, self._spec, "judging", files)), lifetime


async def _agrees(worker: Worker, operation: str, **arguments: object) -> bool:
    with suppress(WorkerDied, SandboxLost), trio.move_on_after(START_SECONDS):
        return await worker.call(operation, bool, **arguments)
    return False
