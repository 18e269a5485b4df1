"""Finds a log's tasks again."""

from collections.abc import Collection, Sequence

from arena.errors import UsageError
from replays.settings import Settings
from replays.state.run import RunState
from scenarios.load import load_tasks
from scenarios.task import Task


def reload_tasks(logged: RunState, names: Collection[str], places: Sequence[str], settings: Settings) -> list[Task]:
    """Each is loaded from `places` or else from where it was, and must hold all that its agents met."""
    moved = {task.name: task for task in load_tasks(places, settings.size, settings.references)} if places else {}
    tasks = []
    for name, was in logged.tasks.items():
        if name in names:
            task = moved.get(name) or load_tasks([was.source], settings.size, settings.references)[0]
            if not isinstance(task, Task):
                raise UsageError(f"{name} can no longer run: {task.cause}")
            if (task.name, task.digest) != (name, was.digest):
                raise UsageError(f"{task.source}: the task's brief, facts or cases have changed since the run began")
            tasks.append(task)
    return tasks
