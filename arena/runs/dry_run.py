"""A dry run: what a run would play, and whether each of its models answers."""

from pathlib import Path

import trio
from msgspec import Struct

from arena.models import open_providers
from arena.models.provider import Provider
from arena.models.wire import CallFailure
from arena.runs.plan import Planner
from arena.runs.setup import models_of
from arena.runs.startup import prepare_client
from arena.sessions.machine import computing_at_once, require_enough_cores
from replays.events import TaskSkipped
from replays.log import open_log
from replays.settings import Model, Settings
from replays.state.run import RunState
from sandboxes.launchers import ON_THIS_MACHINE
from sandboxes.machine import this_machine

PATIENCE = 120  # Seconds.


class Probe(Struct, frozen=True):
    model: Model
    problem: str | None


class DryRun(Struct, frozen=True):
    settings: Settings
    tasks: list[str]
    skipped: dict[str, str]
    sessions: int
    probes: list[Probe]
    computing: str  # How many sessions can compute at once.


async def dry_run(planner: Planner, extended_log: Path | None) -> DryRun:
    logged = RunState()
    if extended_log:
        with open_log(extended_log) as log:
            logged = RunState(log.verified())
    plan = planner(logged)
    settings = plan.needed
    require_enough_cores(settings)
    computing = computing_at_once(settings, [this_machine()] if settings.sandbox in ON_THIS_MACHINE else ())
    await prepare_client(plan)
    async with open_providers(models := models_of(settings)) as providers:
        probes = [await _probe(provider) for provider in dict.fromkeys(map(providers.of, models))]
    skipped = {event.name: event.cause for _, event in plan.additions if isinstance(event, TaskSkipped)}
    return DryRun(settings, [task.name for task in plan.tasks], skipped, len(plan.sessions), probes, computing)


async def _probe(provider: Provider) -> Probe:
    """It has the model's own parameters, so that the provider can refuse a wrong one now."""
    with trio.move_on_after(PATIENCE):
        outcome = await provider.attempt(provider.opening("Answer in one word.", "Say OK."), provider.sdk.send)
        return Probe(provider.model, outcome.cause if isinstance(outcome, CallFailure) else None)
    return Probe(provider.model, f"no reply in {PATIENCE} seconds")
