"""A task whose plans are files in /output."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext

from arena.sessions.session import Session
from replays.state.workspace import plan_path
from sandboxes.commands import Handler
from scenarios.task import Task
from verifiers.finding import MAX_PLAN


class Static:
    def __init__(self, task: Task) -> None:
        self._paths = {case: plan_path(case) for case in task.cases}

    @property
    def instructions(self) -> str:
        return f"Write one JSON file for each case: {', '.join(self._paths.values())}. Only these files are judged."

    def open(self, session: Session) -> AbstractAsyncContextManager[Mapping[str, Handler]]:
        return nullcontext({})

    async def collect(self, session: Session, wrecked: bool) -> Mapping[str, bytes | int]:
        files: dict[str, bytes | int]
        if wrecked:
            logged = [file for path, file in session.workspace.files.items() if path in self._paths.values()]
            files = {file.path: file.content.read() if file.content else file.size for file in logged}
        else:
            files = {}
            for path in self._paths.values():  # One at a time, since each may be as large as a reply can be.
                files |= await session.sandbox.get([path], MAX_PLAN)
        return {case: files[path] for case, path in self._paths.items() if path in files}
