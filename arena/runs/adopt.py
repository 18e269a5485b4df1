"""Finds the plans in a log that beat their tasks' references."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from arena.errors import UsageError
from arena.runs.logged_tasks import reload_tasks
from replays.log import open_log
from replays.state.run import RunState, SessionState
from sandboxes.spec import Report
from scenarios.authoring.adoption import Better
from scenarios.authoring.tester import TaskTester
from scenarios.task import Task

LEAST_GAIN = 1e-9


async def better_plans(
    path: Path, names: Sequence[str], references: Path, report: Report
) -> list[tuple[Task, dict[str, Better]]]:
    """For each static task, by case. Each is judged again, since the verifier may have been mended since."""
    with open_log(path) as log:
        logged = RunState(log.verified())
        static = [name for name, task in logged.tasks.items() if task.type == "static"]
        if strays := [name for name in names if name not in static]:
            raise UsageError(f"{path} has no static task {strays[0]!r}. Only a static task's plan can be adopted.")
        settings = structs.replace(logged.settings, references=str(references) if references.exists() else None)
        tester, found = await TaskTester.local(report), []
        for task in reload_tasks(logged, names or static, (), settings):
            sessions = [one for one in logged.sessions.values() if one.task == task.name and one.verdicts]
            best = {case: await _best(tester, task, case, sessions, log.head) for case in task.cases}
            if lacking := [case for case, one in best.items() if not one and task.references[case] is None]:
                report(f"{task.name}: case {lacking[0]} has neither a reference nor a feasible plan")
            elif better := {case: one for case, one in best.items() if one}:
                found.append((task, better))
    return found


async def _best(tester: TaskTester, task: Task, case: str, sessions: list[SessionState], head: str) -> Better | None:
    scored = [
        (task.loss(one.objective, 0), session.id, session.entrant, session.submitted.plans[case])
        for session in sessions
        for one in session.verdicts[-1].cases
        if one.case == case and one.objective is not None and session.submitted
    ]
    reference = task.references[case]
    for _, session, entrant, blob in sorted(scored, key=lambda one: one[0]):
        if (objective := (await tester.judge_case(task, case, plan := blob.read())).objective) is not None:
            beats = reference is None or task.loss(objective, reference) < -LEAST_GAIN
            return Better(objective, plan, f"{entrant}, session {session} of log {head[:12]}") if beats else None
    return None
