"""All that one session is handed by its run."""

from collections.abc import Callable

from msgspec import Struct

from arena.models import Providers
from arena.recording.session_log import SessionLog
from arena.sessions.equipment import Equipment
from replays.events import TaskLoaded
from replays.settings import Entrant, Settings
from sandboxes.spec import Launcher
from scenarios.task import Task
from verifiers.judge import Judge


class Assignment(Struct, frozen=True):
    task: Task
    logged_task: TaskLoaded
    entrant: Entrant
    settings: Settings
    log: SessionLog
    launcher: Launcher
    equipment: Equipment
    judge: Judge
    providers: Providers
    run_budget_spent: Callable[[], bool]
