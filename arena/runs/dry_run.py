"""A dry run: what a run would play, and whether each of its models answers."""

from collections.abc import Sequence

import trio
from msgspec import Struct

from arena.errors import UsageError
from arena.models import open_providers
from arena.models.provider import Provider
from arena.models.wire import CallFailure
from arena.runs.setup import models_of
from orsim.client import ClientFault
from replays.settings import Model, Settings
from scenarios.task import Skipped, Task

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


async def dry_run(settings: Settings, found: Sequence[Task | Skipped]) -> DryRun:
    tasks = [task.name for task in found if isinstance(task, Task)]
    skipped = {task.name: task.cause for task in found if isinstance(task, Skipped)}
    async with open_providers(models := models_of(settings)) as providers:
        probes = [await _probe(provider) for provider in dict.fromkeys(map(providers.of, models))]
    if not settings.client_model and any(one.arm != "no-ask" and not one.scripted for one in settings.entrants):
        await _fetch_client()
    return DryRun(settings, tasks, skipped, len(tasks) * len(settings.entrants) * settings.repeats, probes)


async def _fetch_client() -> None:
    """A run would fetch its models at the first question, when a failure costs paid sessions an attempt."""
    from orsim.offline.embedding import fetch

    try:
        await trio.to_thread.run_sync(fetch, abandon_on_cancel=True)
    except ClientFault as fault:
        raise UsageError(str(fault)) from None


async def _probe(provider: Provider) -> Probe:
    """It has the model's own parameters, so that the provider can refuse a wrong one now."""
    with trio.move_on_after(PATIENCE):
        outcome = await provider.attempt(provider.opening("Answer in one word.", "Say OK."), provider.sdk.send)
        return Probe(provider.model, outcome.cause if isinstance(outcome, CallFailure) else None)
    return Probe(provider.model, f"no reply in {PATIENCE} seconds")
