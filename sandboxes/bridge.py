"""Lets trio await asyncio code. asyncssh and aiosqlite need asyncio, and they all share one thread.

trio-asyncio would avoid the thread, but it can hang on Ctrl-C.
"""

import asyncio
import atexit
from collections.abc import Coroutine
from contextlib import ExitStack
from functools import cache
from typing import Any, TypeVar

import trio
from anyio.from_thread import start_blocking_portal

T = TypeVar("T")


@cache
def _loop() -> asyncio.AbstractEventLoop:
    lifetime = ExitStack()
    portal = lifetime.enter_context(start_blocking_portal(name="asyncio"))
    atexit.register(lifetime.close)
    return portal.call(asyncio.get_running_loop)


async def on_asyncio(work: Coroutine[Any, Any, T]) -> T:
    # The portal's own `start_task_soon` would block trio until the other thread had started the task.
    future = asyncio.run_coroutine_threadsafe(work, _loop())
    done, token = trio.Event(), trio.lowlevel.current_trio_token()
    future.add_done_callback(lambda _: token.run_sync_soon(done.set))
    try:
        await done.wait()
    finally:
        future.cancel()
    return future.result()
