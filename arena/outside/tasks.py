"""The tasks that a `reset` can name."""

from collections.abc import Mapping
from functools import lru_cache

import trio

from arena.errors import UsageError
from arena.outside.variants import generator_seed, make_variant, variant_folder
from replays.settings import Settings
from sandboxes.spec import Report
from scenarios.authoring.tester import TaskTester
from scenarios.load import load_task
from scenarios.suite.catalog import recipes
from scenarios.task import Task

KEPT = 64  # Tasks that stay loaded, besides those named at the start.


class Tasks:
    def __init__(self, named: Mapping[str, Task], settings: Settings, report: Report, others: bool) -> None:
        """With `others`, any task can be named. Never allow that to a remote caller: loading a folder trusts it."""
        self.named, self._settings, self._report, self._others = named, settings, report, others
        self._load = lru_cache(KEPT)(lambda name: load_task(name, settings.size, settings.references))
        self._making = trio.Lock()

    async def get(self, name: str | None, seed: int | None) -> Task:
        task = self.named.get(name) if name else next(iter(self.named.values()))
        if not task and not self._others:
            raise UsageError(f"no task {name!r:.100} is served here; there are {', '.join(self.named)}")
        task = task or await trio.to_thread.run_sync(self._load, name)
        return task if seed is None else await self._variant(task, seed)

    async def _variant(self, task: Task, seed: int) -> Task:
        generator_seed(seed)
        if task.source != task.name:
            raise UsageError(f"{task.name} is not a bundled task, so it has no variants; leave out the seed")
        size = self._settings.size
        if not (folder := variant_folder(task.name, size, seed)).exists():
            if size == "full":
                raise UsageError(
                    f"the pool has no seed {seed} of {task.name}, and to solve one takes minutes. "
                    f"Make it with `arena task pool {task.name} --first {seed} --count 1`"
                )
            async with self._making:
                if not folder.exists():
                    self._report(f"Making {folder.name}. `arena task pool` makes variants ahead of time.")
                    tester = await TaskTester.local(self._report)
                    await make_variant(tester, recipes(task.name)[0], size, seed, self._report)
        return await trio.to_thread.run_sync(self._load, str(folder))
