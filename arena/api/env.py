"""`arena.Env`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self, Unpack

from arena.api.results import AnyPath
from arena.api.running import Options, as_flags
from arena.errors import UsageError
from arena.outside.host import Host, OutsideSession, Step, new_run, open_host
from arena.outside.portal import Portal
from arena.runs.display import Display
from arena.runs.startup import log_path
from replays.settings import Arm
from sandboxes.spec import SetupError
from scenarios.task import TaskError


class Env:
    """Sessions that your own code plays, one at a time. They are sandboxed, limited, judged and logged as any other.

    `options` are those of `arena.run`, and `name` is the entrant's in the log.
    """

    def __init__(
        self,
        tasks: AnyPath | Sequence[AnyPath] = (),
        *,
        log: AnyPath | None = None,
        name: str | None = None,
        arm: Arm | None = None,
        config: AnyPath | None = None,
        quiet: bool = False,
        **options: Unpack[Options],
    ) -> None:
        self.log = log_path(Path(log).expanduser() if log else None, extend=False).absolute()
        self._session: OutsideSession | None = None
        planner = new_run("policy", Path(config).expanduser() if config else None, as_flags(tasks, arm, options), name)
        with _as_usage_errors():
            self._portal = Portal(open_host(self.log, planner, Display(quiet).say, other_tasks=True))

    def reset(self, task: AnyPath | None = None, seed: int | None = None) -> str:
        """Start a session, and return its instructions. One that was under way is left unfinished, and is not scored.

        `task` is by default the first that was named. A `seed` gives another variant of a bundled task.
        Raises `RuntimeError` if the session cannot start.
        """

        async def reset(host: Host) -> Step:
            chosen = await host.tasks.get(os.fspath(task) if task else None, seed)
            if self._session:
                await self._session.leave()
            self._session = host.open(chosen)
            return await self._session.observe()

        with _as_usage_errors():
            step = self._portal.call(reset)
        if step.done:
            raise RuntimeError(step.output.strip("[]"))
        return step.output

    def step(self, command: str) -> Step:
        """Run a bash script in the sandbox's /workspace. A limit or an error may end the session at any step."""
        if command is None:
            raise UsageError("a command is one string, not None")
        return self._act(command)

    def submit(self) -> Step:
        """Have the session judged. If a requirement has changed unseen, this gives the notice and is not `done`."""
        return self._act(None)

    def close(self) -> None:
        self._portal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _act(self, command: str | None) -> Step:
        if not (session := self._session):
            raise UsageError("there is no session yet; `reset` starts one")
        return self._portal.call(lambda _: session.act(command))


@contextmanager
def _as_usage_errors() -> Iterator[None]:
    try:
        yield
    except (TaskError, SetupError) as error:
        raise UsageError(str(error)) from None
