"""How each type of task is delivered."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from arena.sessions.delivery.asof import AsOf
from arena.sessions.delivery.rolling import Rolling
from arena.sessions.delivery.static import Static
from arena.sessions.session import Session
from sandboxes.commands import Handler
from scenarios.task import Task


class Delivery(Protocol):
    @property
    def instructions(self) -> str:
        """Tells the agent how to deliver."""

    def open(self, session: Session) -> AbstractAsyncContextManager[Mapping[str, Handler]]:
        """Lasts while the agent works, and gives the commands that it has besides `ask`."""

    async def collect(self, session: Session, wrecked: bool) -> Mapping[str, bytes | int]:
        """Each case's plan, or its size if it is too large. Of a wrecked sandbox, only the log can speak."""


def delivery_for(task: Task) -> Delivery:
    match task.type:
        case "static":
            return Static(task)
        case "rolling":
            return Rolling(task)
        case "asof":
            return AsOf(task)
