"""Runs trio code for a caller that knows nothing of trio: a script, a notebook's asyncio loop, or any thread."""

import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TypeVar

import trio

T = TypeVar("T")


def run_blocking(work: Callable[[], Awaitable[T]], stop: Callable[[], None]) -> T:
    """It has a thread to itself. Ctrl-C calls `stop` on that thread, and is raised once `work` has ended."""
    token, outcome = Future[trio.lowlevel.TrioToken](), Future[T]()

    async def in_trio() -> T:
        token.set_result(trio.lowlevel.current_trio_token())
        return await work()

    def in_thread() -> None:
        try:
            outcome.set_result(trio.run(in_trio))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=in_thread, name="arena").start()
    try:
        wait([outcome])
    except BaseException:
        with suppress(trio.RunFinishedError):
            token.result().run_sync_soon(stop)
        wait([outcome])
        raise
    return outcome.result()
