"""Finds a bundled problem's references, bounds and witnesses. What a draft has is kept until it is bettered."""

import msgspec
from msgspec import structs

from orsim.ledger import Fact
from sandboxes.spec import Report
from scenarios.authoring.fairness import believed, testimony
from scenarios.authoring.tester import Solver, TaskTester, complaint
from scenarios.suite import program
from scenarios.suite.draft import Draft, Reference
from scenarios.task import Task, Witness
from verifiers.worker import TaskFault

WITNESS_EFFORTS = 2, 8


async def solved(tester: TaskTester, draft: Draft, effort: int | None, report: Report) -> Draft:
    """With an `effort` of 0, a plan that is still feasible is not searched further."""
    task = draft.task()
    effort = program.REFERENCE_EFFORT[task.size] if effort is None else effort
    async with tester.solver(task) as solver:
        references = {}
        for case in task.cases:
            found = references[case] = await _reference(solver, case, draft.references.get(case), effort)
            bound = "" if found.bound is None else f", with a bound of {found.bound:.10g}"
            report(f"{task.name}: case {case} has a reference of {found.objective:.10g}{bound}")
        draft = structs.replace(draft, references=references)
        if task.size != "full":
            return draft
        task, witnesses = draft.task(), dict[str, Witness]()
        for fact in (fact for fact in task.ledger.facts if fact.required):
            witness, effect = await _witness(solver, task, fact)
            report(f"{task.name}: {fact.id} {'binds' if witness else 'has NO WITNESS'} ({effect})")
            witnesses |= {fact.id: witness} if witness else {}
    return structs.replace(draft, witnesses=witnesses)


async def _reference(solver: Solver, case: str, known: Reference | None, effort: int) -> Reference:
    task, terms, start = solver.task, solver.task.verifier.terms, None
    if known and task.type == "static":
        plan = msgspec.json.encode(known.plan)
        if (objective := (await solver.tester.judge_case(task, case, plan)).objective) is not None:
            known, start = structs.replace(known, objective=objective), plan
    if not (known and start and effort == 0):
        effort = effort or program.REFERENCE_EFFORT[task.size]
        plan = await solver.plan(case, "solve", terms, effort, start)
        judged = await solver.tester.judge_case(task, case, plan)
        if judged.objective is None:
            raise TaskFault(f"the reference solver's plan fails. {complaint(judged)}")
        if not (known and start) or task.loss(judged.objective, known.objective) < 0:
            program_plan = {"solver_source": program.policy_of(task, case, "solve", effort, terms)}
            made = program_plan if task.type == "asof" else msgspec.json.decode(plan)
            known = Reference(judged.objective, made, source="the bundled solver")
    if task.type != "static" or task.size != "full":
        return known
    return structs.replace(known, bound=msgspec.json.decode(await solver.plan(case, "bound", terms, effort=2)))


async def _witness(solver: Solver, task: Task, fact: Fact) -> tuple[Witness | None, str]:
    """The solver goes on from the reference as if it had never heard the fact."""
    if kept := task.witnesses.get(fact.id):
        holds, effect = await testimony(solver.tester, task, fact, kept)
        if holds:
            return kept, effect
    if not (without := sorted(task.verifier.terms.keys() - heard_without(task, fact).keys())):
        return None, "it states no term of its own"
    static = task.type == "static"
    for effort in WITNESS_EFFORTS if static else (1, program.REFERENCE_EFFORT[task.size]):
        for case in task.cases:
            start = task.verifier.reference_plans[case]
            plan = await solver.plan(case, "solve", believed(task, without), effort, start)
            witness = Witness(case, msgspec.json.decode(plan), tuple(without))
            holds, effect = await testimony(solver.tester, task, fact, witness)
            if holds and (effort > 1 or "breaks" in effect):  # A hasty policy is worse whatever it knows.
                return witness, effect
    return None, effect


def heard_without(task: Task, unknown: Fact) -> program.Terms:
    """The terms that could be learnt if this fact, and any amendment of it, did not exist."""
    facts = (fact.text for fact in task.ledger.facts if fact.hidden and fact is not unknown)
    notices = (one.text for one in task.ledger.amendments if one.fact != unknown.id)
    return program.heard(task, task.brief, *facts, *notices)
