"""A dry run: what a run would play, what it might cost, and whether each entrant and model works."""

from collections import Counter
from pathlib import Path

import trio
from msgspec import Struct

from arena.models import open_providers
from arena.models.provider import Provider
from arena.models.wire import CallFailure
from arena.runs.estimate import ASSUMPTION, session_cost
from arena.runs.plan import Plan, Planner
from arena.runs.rehearsal import rehearse
from arena.runs.setup import models_of
from arena.runs.startup import prepare_client
from arena.sessions.machine import computing_at_once, require_enough_cores
from replays.events import SessionPlanned, TaskSkipped
from replays.log import open_log
from replays.settings import Model, Settings
from replays.state.run import RunState
from sandboxes.launchers import ON_THIS_MACHINE
from sandboxes.machine import this_machine
from sandboxes.spec import Report

PATIENCE = 120  # Seconds.


class Probe(Struct, frozen=True):
    model: Model
    problem: str | None
    user: str  # An entrant, the client or the reviewer.


class DryRun(Struct, frozen=True):
    settings: Settings
    tasks: list[str]
    skipped: dict[str, str]
    sessions: int
    probes: list[Probe]
    computing: str  # How many sessions can compute at once.
    estimates: dict[str, float | None]  # Dollars, by entrant. None where a price is unknown.
    assumption: str = ASSUMPTION


async def dry_run(planner: Planner, extended_log: Path | None, report: Report) -> DryRun:
    logged = RunState()
    if extended_log:
        with open_log(extended_log) as log:
            logged = RunState(log.verified())
    plan = planner(logged)
    settings = plan.needed
    require_enough_cores(settings)
    computing = computing_at_once(settings, [this_machine()] if settings.sandbox in ON_THIS_MACHINE else ())
    await prepare_client(plan)
    players = {one.name_without_arm: one for one in reversed(plan.entrants) if one.model and not one.function}
    async with open_providers(models_of(settings)) as providers:
        problems = await rehearse(plan, [one for one in plan.entrants if one in players.values()], report)
        probes = [
            Probe(one.model, problems[one.name], one.name)
            for one in plan.entrants
            if one.model and one.name in problems
        ]
        for user, model in ("the client", settings.client_model), ("the reviewer", settings.review_model):
            probes += [Probe(model, await _plain_call(providers.of(model)), user)] if model else []
    skipped = {event.name: event.cause for _, event in plan.additions if isinstance(event, TaskSkipped)}
    tasks = [task.name for task in plan.tasks]
    return DryRun(settings, tasks, skipped, len(plan.sessions), probes, computing, _estimates(plan, logged))


async def _plain_call(provider: Provider) -> str | None:
    """It has the model's own parameters, so that the provider can refuse a wrong one now."""
    with trio.move_on_after(PATIENCE):
        outcome = await provider.attempt(provider.opening("Answer in one word.", "Say OK."), provider.sdk.send)
        return outcome.cause if isinstance(outcome, CallFailure) else None
    return f"no reply in {PATIENCE} seconds"


def _estimates(plan: Plan, logged: RunState) -> dict[str, float | None]:
    sessions = Counter(event.entrant for _, event in plan.additions if isinstance(event, SessionPlanned))
    sessions.update(logged.sessions[id].entrant for id in plan.sessions if id in logged.sessions)
    estimates = {}
    for one in plan.entrants:
        each = session_cost(
            one.model, plan.settings.client_model if one.arm != "no-ask" else None, plan.settings.limits
        )
        estimates[one.name] = each and each * sessions[one.name]
    return estimates
