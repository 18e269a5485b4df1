"""Runs trio code for a caller that knows nothing of trio: a script, a notebook's asyncio loop, or any thread."""

import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

import trio

T = TypeVar("T")


def run_blocking(work: Callable[[], Awaitable[T]]) -> T:
    """It has a thread to itself. Ctrl-C cancels it, and is raised once it has cleaned up."""
    cancel, outcome = Future[Callable[[], None]](), Future[T]()

    async def cancellable() -> None:
        token = trio.lowlevel.current_trio_token()
        with trio.CancelScope() as scope:
            cancel.set_result(lambda: token.run_sync_soon(scope.cancel))
            outcome.set_result(await work())

    def in_thread() -> None:
        try:
            trio.run(cancellable)
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            ended.set()

    ended = threading.Event()  # Not `join`: after an interrupted one, Python takes the thread to have ended.
    threading.Thread(target=in_thread, name="arena").start()
    try:
        ended.wait()
    except BaseException:
        with suppress(trio.RunFinishedError):
            cancel.result()()
        ended.wait()
        raise
    return outcome.result()
