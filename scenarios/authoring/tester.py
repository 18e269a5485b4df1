"""Where a task is tried out with no agent: its solver in a sandbox, and its plans before the judge."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext

import msgspec
from msgspec import structs

from sandboxes.launchers import make_launcher
from sandboxes.sandbox import File, Sandbox, open_sandbox
from sandboxes.spec import Launcher, Report, Spec
from scenarios.suite import program
from scenarios.suite.inside.control import STARTS
from scenarios.suite.program import Method, Terms
from scenarios.task import Task
from verifiers.finding import MAX_PLAN
from verifiers.judge import Judge
from verifiers.verdict import CaseVerdict, Verdict
from verifiers.worker import TaskFault

SOLVE_SECONDS = 3600
JUDGE_SECONDS = 120


class TaskTester:
    """Its methods raise `TaskFault` where a task's own code fails."""

    def __init__(self, launcher: Launcher, spec: Spec) -> None:
        self.launcher, self.spec = launcher, spec
        self._judge = Judge(launcher.jail, spec, JUDGE_SECONDS)

    @classmethod
    async def local(cls, report: Report) -> "TaskTester":
        launcher, spec = make_launcher("local", {}), Spec("tester")
        await launcher.prepare(spec.label, spec.resources, report)
        return cls(launcher, spec)

    async def judge(self, task: Task, plans: Mapping[str, bytes]) -> Verdict:
        return await self._judge.judge(task.verifier, plans)

    async def judge_case(self, task: Task, case: str, plan: bytes, terms: Terms | None = None) -> CaseVerdict:
        """Judges a plan or a list of decisions, by the task's own terms or as one who believes `terms` would."""
        verifier = structs.replace(
            task.verifier,
            type="static" if task.type == "static" else "rolling",
            terms=task.verifier.terms if terms is None else terms,
            reference_plans={},
        )
        return next(one for one in (await self._judge.judge(verifier, {case: plan})).cases if one.case == case)

    async def run(self, files: Mapping[str, File], command: str, result: str) -> bytes:
        """Run a command in a fresh sandbox, and give the contents of the file that it must leave."""
        async with open_sandbox(self.launcher, self.spec) as sandbox:
            await sandbox.put(files)
            return await _result_of(sandbox, command, result)

    async def decisions(self, task: Task, case: str, source: str) -> bytes:
        """What a program decides in each round, in a jail that holds nothing of the future."""
        patient = structs.replace(task.verifier, decision_seconds=SOLVE_SECONDS)  # Work bounds a reference solver.
        played = await self._judge.episodes.perform(patient, case, source)
        if played.failure:
            raise TaskFault(f"{played.failure} {played.printed}")
        return played.plan

    @asynccontextmanager
    async def solver(self, task: Task) -> AsyncIterator["Solver"]:
        """One sandbox serves all of a static task's solves, so that its solver is compiled once."""
        async with open_sandbox(self.launcher, self.spec) if task.type == "static" else nullcontext() as sandbox:
            if sandbox:
                await sandbox.put(program.code(task) | {f"/input/{at}": File(data) for at, data in task.inputs.items()})
            yield Solver(self, task, sandbox)


class Solver:
    """A bundled problem's solver, at work on one task."""

    def __init__(self, tester: TaskTester, task: Task, sandbox: Sandbox | None) -> None:
        self.tester, self.task, self._sandbox = tester, task, sandbox

    async def plan(self, case: str, method: Method, terms: Terms, effort: int = 1, start: bytes | None = None) -> bytes:
        """Its plan if it believes `terms`: for a rolling or as-of task, the list of its decisions."""
        if not self._sandbox:
            source = program.policy_of(self.task, case, method, effort, terms)
            return await self.tester.decisions(self.task, case, source)
        await self._sandbox.put({f"{STARTS}/{case}.json": File(start or msgspec.json.encode(None))})
        command = program.solver_command(self.task, case, method, effort, terms)
        return await _result_of(self._sandbox, command, f"/output/{case}.json")

    async def verdict(self, method: Method, terms: Terms) -> Verdict:
        """How the true rules judge a short solve of every case by one who believes `terms`."""
        plans = {case: await self.plan(case, method, terms) for case in self.task.cases}
        judged = [await self.tester.judge_case(self.task, case, plan) for case, plan in plans.items()]
        return Verdict(tuple(judged), self.task.verifier.digest)


async def _result_of(sandbox: Sandbox, command: str, path: str) -> bytes:
    ended = await sandbox.run(command, SOLVE_SECONDS)
    left = (await sandbox.get([path], MAX_PLAN)).get(path)
    if ended.exit_code != 0 or not isinstance(left, bytes):
        raise TaskFault(f"its code failed: {ended.output.decode(errors='replace').strip()[-600:]}")
    return left


def complaint(*cases: CaseVerdict) -> str:
    """The first thing wrong with a submission that is not feasible."""
    case = next(one for one in cases if one.outcome != "feasible")
    first = next((f"[{one.rule}] {one.message}" for one in case.violations), "there is no plan")
    return f"Case {case.case}: {first}"
