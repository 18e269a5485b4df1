import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.cli._outside import with_session_flags
from arena.cli._shared import PATH, next_steps, program

if TYPE_CHECKING:
    from arena.runs.plan import Plan, Planner
    from replays.scoring.scores import SessionScore
    from replays.state.run import RunState


@with_session_flags("person")
@click.command(short_help="Play a task yourself.")
@click.argument("task", required=False)
@click.option("--log", type=PATH, help="The file to create, or one to go on with. [default: runs/DATE-TIME.db]")
def play(task: str | None, log: Path | None, config: Path | None, name: str | None, **flags: Any) -> None:
    """Work on TASK in its sandbox, as an agent would. You see no verdict until you submit.

    `exit` leaves, and the same --log goes on from there. From a pipe it reads a command a line, and submits at the end.

    \b
    Examples:
      arena play grocery-store-runs --size demo --log mine.db
      arena play --log mine.db
    """
    from functools import partial

    from arena.errors import UsageError
    from arena.outside.host import Host, OutsideSession, new_run, open_host
    from arena.outside.portal import Portal
    from arena.outside.prompt import Prompt
    from arena.runs.display import Display
    from arena.runs.startup import log_path

    log, say = log_path(log, extend=False), Display().say
    if new := not log.exists():
        if not task:
            raise UsageError("name a TASK to play, or give --log a session that you left")
        planner = partial(_one_task, new_run("person", config, flags | {"tasks": (task,)}, name))
    else:
        planner = partial(_going_on, log, task, config, flags)

    async def begin(host: Host) -> OutsideSession:
        return host.open(await host.tasks.get(None, None), None if new else host.run.due[0])

    portal, file = Portal(open_host(log, planner, say, new)), shlex.quote(str(log))
    session = portal.call(begin)
    try:
        Prompt(portal, session, say).hold()
    finally:
        portal.close()
        if not session.state.verdicts:
            say(f"\nNot judged yet. To go on: {program()} play --log {file}")
    if session.state.verdicts:
        print(_verdict(session.score))
        say(next_steps({f"replay {file} 1": "each step, and any rule that you broke", f"analyze {file}": "why"}))
    sys.exit(1 if session.state.fault else 0)


def _one_task(planner: "Planner", logged: "RunState") -> "Plan":
    from arena.errors import UsageError

    plan = planner(logged)
    if len(plan.tasks) > 1:
        raise UsageError(f"that is {len(plan.tasks)} tasks; name one, such as {plan.tasks[0].name}")
    return plan


def _going_on(log: Path, task: str | None, config: Path | None, flags: dict[str, Any], logged: "RunState") -> "Plan":
    from arena.config import load_settings
    from arena.errors import UsageError
    from arena.runs.resume import plan_resume
    from replays.state.changes import changed_conditions

    if [one.driver for one in logged.settings.entrants] != ["person"]:
        raise UsageError(f"{log} exists, and `arena play` did not write it. A log is never overwritten")
    if not any(one.due(logged.settings.limits.max_attempts) for one in logged.sessions.values()):
        raise UsageError(f"{log}: its session is over, and a log is never overwritten. Name a new one")
    wanted = load_settings(config, flags | {"arms": ()}, logged.settings)
    if change := next(changed_conditions(logged.settings, wanted), None):
        raise UsageError(f"{log}: a session goes on as it began, but {change}")
    plan = plan_resume({}, [task] if task else [], logged, by_hand=True)
    if task and task != plan.tasks[0].name and str(Path(task).resolve()) != plan.tasks[0].source:
        raise UsageError(f"{log} holds a session on {plan.tasks[0].name}. For another task, name a new log")
    return plan


def _verdict(score: "SessionScore") -> str:
    if score.outcome == "not_submitted":
        return "Verdict: not_submitted, since a case has no plan"
    objective = "" if score.objective is None else f", with an objective of {score.objective:.10g}"
    return f"Verdict: {score.outcome}{objective}{'' if score.quality is None else f', Q = {score.quality:.3f}'}"
