"""Where a task is tried out with no agent: its solver in a sandbox, and its plans before the judge."""

import os
from collections.abc import Mapping
from typing import Any

import msgspec
import trio
from msgspec import Struct, structs

from sandboxes.launchers import make_launcher
from sandboxes.sandbox import File, open_sandbox
from sandboxes.spec import Launcher, Report, Spec
from scenarios.suite import program
from scenarios.suite.draft import Draft, Reference
from scenarios.suite.inside.control import BOUNDS
from scenarios.task import Task
from verifiers.finding import MAX_PLAN
from verifiers.judge import Judge
from verifiers.verdict import Verdict
from verifiers.worker import TaskFault

SOLVE_SECONDS = 3600
JUDGE_SECONDS = 120


class Attempt(Struct, frozen=True):
    plans: dict[str, bytes]
    bounds: dict[str, float | None]
    verdict: Verdict


class TaskTester:
    """Its methods raise `TaskFault` where a task's own code fails."""

    def __init__(self, launcher: Launcher, spec: Spec) -> None:
        self.launcher, self.spec = launcher, spec
        self._judge = Judge(launcher.jail, spec, JUDGE_SECONDS)
        self._cores = trio.CapacityLimiter(len(os.sched_getaffinity(0)))

    @classmethod
    async def local(cls, report: Report) -> "TaskTester":
        launcher, spec = make_launcher("local", {}), Spec("tester")
        await launcher.prepare(spec.label, spec.resources, report)
        return cls(launcher, spec)

    async def judge(self, task: Task, plans: Mapping[str, bytes]) -> Verdict:
        return await self._judge.judge(task.verifier, plans)

    async def run(self, files: Mapping[str, File], command: str, *results: str) -> list[bytes]:
        """Run a command in a fresh sandbox, and give the contents of the files that it must leave."""
        async with self._cores, open_sandbox(self.launcher, self.spec) as sandbox:
            await sandbox.put(files)
            ended = await sandbox.run(command, SOLVE_SECONDS)
            left = [
                content for content in (await sandbox.get(results, MAX_PLAN)).values() if isinstance(content, bytes)
            ]
        if ended.exit_code != 0 or len(left) < len(results):
            raise TaskFault(f"its code failed: {ended.output.decode(errors='replace').strip()[-600:]}")
        return left

    async def attempt(self, task: Task, method: program.Method, terms: Mapping[str, Any], effort: int = 1) -> Attempt:
        """What the scenario's solver makes of a task if it believes these terms, judged by the true ones."""
        if task.type != "static":
            programs = {case: program.policy_of(task, case, method, effort, terms) for case in task.cases}
            plans = {case: await self._deliver(task, case, source) for case, source in programs.items()}
            return Attempt(plans, {}, await self.judge(task, plans))
        files = program.code(task) | {f"/input/{path}": File(data) for path, data in task.inputs.items()}
        command = program.command(task, method, effort, terms={**terms})
        outputs = (f"/output/{case}.json" for case in task.cases)
        bounds, *made = await self.run(files, command, str(BOUNDS), *outputs)
        plans = dict(zip(task.cases, made, strict=True))
        return Attempt(plans, msgspec.json.decode(bounds), await self.judge(task, plans))

    async def decisions(self, task: Task, case: str, source: str) -> bytes:
        """What a program decides in each round, in a jail that holds nothing of the future."""
        patient = structs.replace(task.verifier, decision_seconds=SOLVE_SECONDS)  # Work bounds a reference solver.
        async with self._cores:
            played = await self._judge.episodes.perform(patient, case, source)
        if played.failure:
            raise TaskFault(f"{played.failure} {played.printed}")
        return played.plan

    async def _deliver(self, task: Task, case: str, source: str) -> bytes:
        if task.type == "rolling":
            return await self.decisions(task, case, source)
        return msgspec.json.encode({"solver_source": source})

    async def with_references(self, draft: Draft) -> Draft:
        task = draft.task()
        best = await self.attempt(task, "solve", task.verifier.terms, program.REFERENCE_EFFORT[task.size])
        references = {}
        for one in best.verdict.cases:
            if one.objective is None:
                raise TaskFault(f"the reference solver's plan fails. {complaint(best.verdict)}")
            plan = msgspec.json.decode(best.plans[one.case])
            references[one.case] = Reference(one.objective, plan, best.bounds.get(one.case))
        return structs.replace(draft, references=references)


def complaint(verdict: Verdict) -> str:
    """The first thing wrong with a submission that is not feasible."""
    case = next(one for one in verdict.cases if one.outcome != "feasible")
    first = next((f"[{one.rule}] {one.message}" for one in case.violations), "there is no plan")
    return f"Case {case.case}: {first}"
