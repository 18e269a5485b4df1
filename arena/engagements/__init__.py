"""How each type of task is delivered."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from arena.engagements.asof import AsOf
from arena.engagements.rolling import Rolling
from arena.engagements.static import Static
from arena.session import Session
from sandboxes.commands import Handler
from scenarios.task import Task


class Engagement(Protocol):
    @property
    def delivery(self) -> str:
        """Tells the agent how to deliver."""

    def open(self, session: Session) -> AbstractAsyncContextManager[Mapping[str, Handler]]:
        """Lasts while the agent works, and gives the commands that it has besides `ask`."""

    async def collect(self, session: Session, wrecked: bool) -> Mapping[str, bytes | int]:
        """Each case's plan, or its size if it is too large. Of a wrecked sandbox, only the log can speak."""


def engagement(task: Task) -> Engagement:
    match task.type:
        case "static":
            return Static(task)
        case "rolling":
            return Rolling(task)
        case "asof":
            return AsOf(task)
