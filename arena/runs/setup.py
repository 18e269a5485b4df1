"""Gets everything ready for a run, so that bad input is refused before any session starts."""

import platform
import resource
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from msgspec import Struct

from arena.agents import prepare_agent
from arena.errors import UsageError
from arena.models import Providers
from arena.recording.open_log import OpenLog
from arena.runs.context import Run
from arena.sessions.agent import Agent
from arena.sessions.equipment import Equipment
from arena.sessions.machine import require_enough_cores
from arena.version import __version__
from orsim.client import OFFLINE_SELECTOR
from replays.settings import Model, Settings
from sandboxes import toolbox
from sandboxes.cache import digest
from sandboxes.launchers import make_launcher
from sandboxes.spec import Launcher, Report, Spec
from scenarios.task import Task
from verifiers.judge import Judge

FILES_PER_SESSION = 12


class Setup(Struct, frozen=True):
    tasks: dict[str, Task]
    agents: dict[str, Agent]
    launcher: Launcher
    spec: Spec
    equipment: Equipment
    enforcement: dict[str, str]

    @property
    def versions(self) -> dict[str, str]:
        ours = {name: version(name) for name in ("openai", "anthropic", "asyncssh", "trio")}
        ours |= {"or-arena": __version__, "python": platform.python_version(), "selector": OFFLINE_SELECTOR}
        tools = {f"toolbox {name}": number for name, number in toolbox.packages().items()} | self.equipment.versions
        return (
            ours | tools | {name: number for agent in self.agents.values() for name, number in agent.versions.items()}
        )

    @asynccontextmanager
    async def open_run(self, opened: OpenLog, providers: Providers, due: Sequence[str]) -> AsyncIterator[Run]:
        judge = Judge(self.launcher.jail, self.spec, opened.state.settings.limits.judge_timeout)
        async with judge.pool.keeping():
            yield Run(
                self.tasks,
                self.launcher,
                self.equipment,
                judge,
                providers,
                opened.recorder,
                opened.state,
                opened.log,
                self.agents,
                [opened.state.sessions[session] for session in due],
            )


async def set_up(
    settings: Settings, tasks: Sequence[Task], log: Path, report: Report, functions: Mapping[str, Agent]
) -> Setup:
    _allow_files(settings.concurrency)
    require_enough_cores(settings)
    launcher = make_launcher(settings.sandbox, settings.launcher)
    agents = {
        entrant.name: functions.get(entrant.function or "") or await prepare_agent(entrant, tasks, report)
        for entrant in settings.entrants
    }
    label = digest(platform.node(), log.resolve())  # Two machines may share a cluster, and a path.
    spec = Spec(label, settings.resources)
    enforcement = await launcher.prepare(label, settings.resources, report)
    equipment = Equipment(settings, spec, report)
    for entrant in settings.entrants:
        await equipment.spec_for(entrant)
    return Setup({task.name: task for task in tasks}, agents, launcher, spec, equipment, enforcement)


def models_of(settings: Settings) -> list[Model]:
    models = [settings.client_model, settings.review_model, *(entrant.model for entrant in settings.entrants)]
    return [model for model in models if model]


def _allow_files(concurrency: int) -> None:
    needed = 256 + FILES_PER_SESSION * concurrency
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if needed > hard != resource.RLIM_INFINITY:
        raise UsageError(f"--concurrency {concurrency} needs {needed} open files; raise `ulimit -Hn` from {hard}")
    if soft != resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, needed), hard))
