"""Two shapes of nursery."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from typing import TypeVar

import trio

T = TypeVar("T")


async def for_each(items: Collection[T], at_once: int, work: Callable[[T], Awaitable[None]]) -> None:
    """Work through `items` in order, `at_once` at a time."""
    queue = iter(items)

    async def worker() -> None:
        for item in queue:
            await work(item)

    async with background(), trio.open_nursery() as workers:  # The first of these unwraps a failure.
        for _ in range(min(at_once, len(items))):
            workers.start_soon(worker)


@asynccontextmanager
async def background() -> AsyncIterator[trio.Nursery]:
    """Its tasks are cancelled when the block ends. The first failure is raised as itself, not in a group."""
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
            nursery.cancel_scope.cancel()
    except BaseExceptionGroup as group:
        failure: BaseException = group
        while isinstance(failure, BaseExceptionGroup):
            failure = failure.exceptions[0]
        raise failure from failure.__cause__
