"""Plays the first two steps of a real session for each entrant that has a model, into a log that is thrown away."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import trio
from msgspec import structs

from arena.runs.logged_tasks import describe
from arena.runs.plan import Entry, Plan
from arena.runs.startup import open_run
from arena.scopes import for_each
from arena.sessions.assignment import Assignment
from arena.sessions.lifecycle import run_session
from replays import events as e
from replays.settings import Entrant
from replays.state.run import SessionState
from sandboxes.spec import Report

SECONDS = 300  # Of working time.
PATIENCE = 2 * SECONDS  # With the waits for a sandbox and for a provider.
REQUEST = "This is only a rehearsal, so do none of the work. Run `echo ready` with your shell tool, and then finish."


async def rehearse(plan: Plan, entrants: Sequence[Entrant], report: Report) -> dict[str, str | None]:
    """What went wrong for each entrant, if anything did."""
    if not entrants:
        return {}
    settings, task = plan.settings, plan.tasks[0]
    limits = structs.replace(settings.limits, max_steps=2, max_run_cost=None, time_limit=SECONDS, command_timeout=30)
    entrants = [structs.replace(one, instructions=f"{one.instructions}\n\n{REQUEST}") for one in entrants]
    sessions: list[Entry] = [(str(n), e.SessionPlanned(task.name, one.name, 1)) for n, one in enumerate(entrants, 1)]
    resources = structs.replace(settings.resources, cpus=1)
    short = Plan(
        settings=structs.replace(settings, entrants=tuple(entrants), limits=limits, resources=resources),
        tasks=[task],
        entrants=entrants,
        sessions=[str(id) for id, _ in sessions],
        additions=[(None, describe(task)), *sessions],
    )
    problems = {}
    with TemporaryDirectory() as folder:
        async with open_run(Path(folder, "rehearsal.db"), lambda _: short, report, new=True) as run:

            async def play(state: SessionState) -> None:
                with trio.move_on_after(PATIENCE):
                    await run_session(run.assignment(state), run.agents[state.entrant])
                problems[state.entrant] = _problem(run.assignment(state))

            await for_each(run.due, settings.concurrency, play)
    return problems


def _problem(assignment: Assignment) -> str | None:
    state, events = assignment.log.state, [record.event for record in assignment.log.read()]
    if state.fault:
        return state.fault.cause
    if refusals := [event.cause for event in events if isinstance(event, e.ModelFailed) and event.refusal]:
        return refusals[0]
    if not state.submitted:
        return f"it did not finish in {PATIENCE} seconds"
    if assignment.entrant.command:  # A user's program need not use tools.
        return None if state.budgeted.replies and state.submitted.ending != "crashed" else "it crashed or made no call"
    if not any(isinstance(event, e.CommandStarted) and event.call_id for event in events):
        return "the model made no tool call"
    return None if state.budgeted.replies > 1 else "the model took no second turn"
