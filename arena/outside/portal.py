"""A host on a thread of its own, for a caller that blocks: a training loop, or a person's prompt."""

import atexit
import math
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future, wait
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any, TypeVar

import trio

from arena.errors import UsageError
from arena.outside.host import Host
from arena.runs.runner import Stop
from arena.scopes import background

T = TypeVar("T")
Request = tuple[Callable[[Host], Awaitable[Any]], Future[Any]]


class Portal:
    def __init__(self, opening: AbstractAsyncContextManager[Host]) -> None:
        self._requests, requests = trio.open_memory_channel[Request](math.inf)
        self._token, self._ended = Future[trio.lowlevel.TrioToken](), Future[None]()
        self._stop = Stop()
        threading.Thread(target=self._in_thread, args=(opening, requests), name="arena", daemon=True).start()
        try:
            self.call(_ready)
        except BaseException:
            self.close()
            raise
        atexit.register(self.close)  # Only now, so that it runs before the log's asyncio loop is stopped.

    def call(self, work: Callable[[Host], Awaitable[T]]) -> T:
        """If the host has failed, as on a full disk, this raises why."""
        reply = Future[T]()
        with suppress(trio.RunFinishedError, CancelledError):
            self._token.result().run_sync_soon(self._requests.send_nowait, (work, reply))
            either: list[Future[Any]] = [reply, self._ended]
            wait(either, return_when="FIRST_COMPLETED")
            if reply.done():
                return reply.result()
        self._ended.result()
        raise UsageError("this environment has been closed")

    def close(self) -> None:
        """Raises what went wrong with the host, unless it had ended already."""
        atexit.unregister(self.close)
        if not self._ended.done():
            with suppress(trio.RunFinishedError):
                self._token.result().run_sync_soon(self._stop.request)
            self._ended.result()

    def _in_thread(
        self, opening: AbstractAsyncContextManager[Host], requests: trio.MemoryReceiveChannel[Request]
    ) -> None:
        async def serve() -> None:
            self._token.set_result(trio.lowlevel.current_trio_token())
            with self._stop.scope():
                async with opening as host, background() as calls:
                    with self._stop.scope():
                        async for work, reply in requests:
                            calls.start_soon(_answer, work, host, reply)

        try:
            self._ended.set_result(trio.run(serve))
        except BaseException as error:
            self._ended.set_exception(error)


async def _ready(host: Host) -> None:
    """It is answered once the host is open."""


async def _answer(work: Callable[[Host], Awaitable[T]], host: Host, reply: Future[T]) -> None:
    try:
        reply.set_result(await work(host))
    except Exception as error:
        reply.set_exception(error)
