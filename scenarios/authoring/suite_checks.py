"""The suite's further bar: there is much to learn, it can be learnt, and neither haste nor idleness will do."""

from collections import Counter
from collections.abc import AsyncIterator
from statistics import mean

from orsim.client import Client
from orsim.controller import Policy
from orsim.exchange import Exchange
from scenarios.authoring.results import CheckResult, passes_unless
from scenarios.authoring.solving import heard_without
from scenarios.authoring.tester import Solver, TaskTester, complaint
from scenarios.suite import program
from scenarios.task import Task
from verifiers.verdict import Verdict

FACTS, REQUIRED_FACTS, EXAMPLES, LONGEST_BRIEF = 30, 10, 3, 1400
CUES_SEEN_BY = {"analysis": 2, "planning": 1}
FACTS_THAT_MATTER = 3
MATTERS = 0.01
GREEDY_GAP = 0.05


async def suite_checks(tester: TaskTester, task: Task, every_fact: bool) -> AsyncIterator[CheckResult]:
    stated = [value for value in task.references.values() if value is not None]
    if not (task.size and stated and program.problem_of(task)):
        return
    yield await _interview(task)
    async with tester.solver(task) as solver:
        if task.size == "demo":
            yield await _asking_matters(solver, mean(stated), every_fact)
        yield await _greedy(solver, mean(stated))
        yield depth(task)
        yield await _floor(solver)


def depth(task: Task) -> CheckResult:
    facts = task.ledger.facts
    required = [fact for fact in facts if fact.required]
    seen_by = Counter[str](fact.cue.seen_by for fact in required if fact.cue)
    counts = {
        "facts": (len(facts), FACTS),
        "required facts": (len(required), REQUIRED_FACTS),
        "required facts that follow another": (sum(bool(fact.follows) for fact in required), 1),
        **{f"cues seen by {way}": (seen_by[way], least) for way, least in CUES_SEEN_BY.items()},
    }
    faults = [f"{count} {what}, not {least}" for what, (count, least) in counts.items() if count < least]
    faults += [f"{fact.id} has under {EXAMPLES} example questions" for fact in facts if len(fact.questions) < EXAMPLES]
    faults += [f"the brief has over {LONGEST_BRIEF:,} characters"] * (len(task.brief) > LONGEST_BRIEF)
    faults += ["it has no witnesses"] * (task.size == "full" and not task.witnesses)
    return passes_unless("depth", faults, f"{len(facts)} facts, of which {len(required)} must be asked for")


async def _interview(task: Task) -> CheckResult:
    client, history = Client(task.ledger, task.brief, Policy("paper", 1000)), list[Exchange]()
    for question in program.questions(task):
        history.append(await client.answer(question, history))
    notices = [amendment.text for amendment in task.ledger.amendments]
    heard, terms = program.heard(task, *(one.reply for one in history), *notices), task.verifier.terms
    wrong = sorted(term for term in {*heard, *terms} if heard.get(term) != terms.get(term))
    faults = [f"{term} is heard as {heard.get(term)!r}, not {terms.get(term)!r}" for term in wrong]
    if given_away := sorted(program.heard(task, task.brief).keys() - program.heard(task).keys()):
        faults.append(f"the brief states {given_away[0]}, which no fact marked in_brief does")
    papers = task.brief + "".join(text.decode() for path, text in task.inputs.items() if path.endswith(".md"))
    figures = {term: value for term, value in program.heard(task).items() if not isinstance(value, bool)}
    faults += [
        f"{term} is in_brief, but not in the brief" for term, value in figures.items() if str(value) not in papers
    ]
    return passes_unless("interview", faults, f"{len(history)} questions draw all {len(terms)} terms")


async def _asking_matters(solver: Solver, stated: float, every_fact: bool) -> CheckResult:
    task = solver.task
    informed = await solver.verdict("solve", task.verifier.terms)
    if informed.objective is None:
        return CheckResult("asking matters", False, f"the solver fails with every fact. {complaint(*informed.cases)}")
    # A loss counts from the worse of the two, so that the luck of a short search is not taken for a fact's effect.
    baseline = max(stated, informed.objective, key=lambda objective: task.loss(objective, stated))
    effects = {}
    for fact in sorted((fact for fact in task.ledger.facts if fact.required), key=lambda fact: not fact.rules):
        if (terms := heard_without(task, fact)) != task.verifier.terms:
            if effect := _effect(task, await solver.verdict("solve", terms), baseline):
                effects[fact.id] = effect
            if len(effects) == FACTS_THAT_MATTER and not every_fact:
                break
    said = ", ".join(f"{name} ({effect})" for name, effect in effects.items()) or "no fact matters"
    shortfall = f"with every fact a short solve is {task.loss(informed.objective, stated):z.1%} worse"
    return CheckResult("asking matters", len(effects) >= FACTS_THAT_MATTER, f"{said}; {shortfall}")


def _effect(task: Task, verdict: Verdict, baseline: float) -> str | None:
    if verdict.objective is None:
        return "breaks " + " and ".join(sorted({str(one.rule) for case in verdict.cases for one in case.violations}))
    worse = task.loss(verdict.objective, baseline)
    return f"{worse:.1%} worse" if worse >= MATTERS else None


async def _greedy(solver: Solver, stated: float) -> CheckResult:
    verdict = await solver.verdict("greedy", solver.task.verifier.terms)
    if verdict.objective is None:
        return CheckResult("greedy", False, complaint(*verdict.cases))
    gap = solver.task.loss(verdict.objective, stated)
    return CheckResult(
        "greedy", solver.task.size == "demo" or gap >= GREEDY_GAP, f"{gap:z.1%} worse than the reference"
    )


async def _floor(solver: Solver) -> CheckResult:
    verdict = await solver.verdict("floor", solver.task.verifier.terms)
    met = [one.case for one in verdict.cases if "service" not in {broken.rule for broken in one.violations}]
    faults = [f"case {case}: the plan that does least does not break `service`" for case in met]
    return passes_unless("floor", faults, "the plan that does least fails on the service level")
