"""The one way into a run, whether it is new, extended, resumed or judged again."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from pathlib import Path

from arena.errors import UsageError
from arena.models import open_providers
from arena.recording.open_log import open_for_writing
from arena.recording.recorder import create_log
from arena.runs.context import Run
from arena.runs.extension import require_same_versions
from arena.runs.plan import Plan, Planner
from arena.runs.setup import models_of, set_up
from arena.sessions.agent import Agent
from orsim.client import ClientFault, prepare_offline
from replays.events import RunResumed, RunStarted
from replays.state.run import RunState
from sandboxes.spec import Report


@asynccontextmanager
async def open_run(
    path: Path, planner: Planner, report: Report, new: bool = False, functions: Mapping[str, Agent] = {}
) -> AsyncIterator[Run]:
    """Plan, get ready, and only then write: whatever is refused leaves the log as it was, or leaves none.

    `functions` are the agents that were written in Python, by the names that their entrants give.
    """
    if new and path.exists():
        raise UsageError(
            f"{path} exists, and a log is never overwritten. `arena resume` goes on with one, and --extend adds to it."
        )
    async with AsyncExitStack() as stack:
        opened = None if new else await stack.enter_async_context(open_for_writing(path))
        plan = planner(opened.state if opened else RunState())
        providers = await stack.enter_async_context(open_providers(models_of(plan.needed) if plan.tasks else ()))
        await prepare_client(plan)
        setup = await set_up(plan.needed, plan.tasks, path, report, functions)
        conditions = plan.settings, setup.versions, setup.enforcement
        if not opened:
            create_log(path, [(None, RunStarted(*conditions)), *plan.additions], plan.copied)
            opened = await stack.enter_async_context(open_for_writing(path))
        elif plan.recorded:
            if plan.additions:
                require_same_versions(opened.state, setup.versions)
            for session, event in (None, RunResumed(*conditions)), *plan.additions:
                opened.recorder.note(session, event)
        yield await stack.enter_async_context(setup.open_run(opened, providers, plan.sessions))


async def prepare_client(plan: Plan) -> None:
    """At the first question, a fault in the offline client would cost paid sessions an attempt."""
    if not plan.settings.client_model and any(one.arm != "no-ask" and not one.scripted for one in plan.entrants):
        try:
            await prepare_offline({task.name: task.ledger for task in plan.tasks})
        except ClientFault as fault:
            raise UsageError(str(fault)) from None


def log_path(given: Path | None, extend: bool) -> Path:
    if extend and not given:
        raise UsageError("--extend needs --log, to name the log that it adds to")
    return given or Path("runs", f"{datetime.now():%Y%m%d-%H%M%S-%f}"[:-3] + ".db")
