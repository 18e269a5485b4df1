"""The suite's further bar: the rules can be learnt, learning them matters, and solving is not trivial."""

from collections.abc import AsyncIterator, Iterator
from statistics import mean

from orsim.client import Client
from orsim.controller import Policy
from orsim.exchange import Exchange
from scenarios.authoring.check import CheckResult, loss, passes_unless
from scenarios.authoring.tester import TaskTester, complaint
from scenarios.suite.inside.control import MAX_REPEATS
from scenarios.suite.inside.interview import Interview
from scenarios.suite.program import scenario_of
from scenarios.task import Task
from verifiers.verdict import Verdict

FACTS_THAT_MATTER = 3
MATTERS = 0.01
GREEDY_GAP = 0.05


async def suite_checks(tester: TaskTester, task: Task, every_fact: bool) -> AsyncIterator[CheckResult]:
    stated = [value for value in task.references.values() if value is not None]
    if not (task.size and stated and (scenario := scenario_of(task))):
        return
    interview = Interview(scenario.folder)
    yield await _interview(task, interview)
    if task.size == "demo":
        yield await _asking_matters(tester, task, interview, mean(stated), every_fact)
    verdict = (await tester.attempt(task, "greedy", task.verifier.terms)).verdict
    if verdict.objective is None:
        yield CheckResult("greedy", False, complaint(verdict))
    else:
        gap = loss(task, verdict.objective, mean(stated))
        yield CheckResult("greedy", task.size == "demo" or gap >= GREEDY_GAP, f"{gap:z.1%} worse than the reference")


async def _interview(task: Task, interview: Interview) -> CheckResult:
    client, history = Client(task.ledger, task.brief, Policy("paper", 1000)), list[Exchange]()
    for question in interview.questions:
        for _ in range(MAX_REPEATS):
            history.append(await client.answer(question, history))
            if all(held.reason != "cap" for held in history[-1].withheld):
                break
    notices = [amendment.text for amendment in task.ledger.amendments]
    heard, terms = interview.hear(task.brief, *(one.reply for one in history), *notices), task.verifier.terms
    wrong = sorted(term for term in {*heard, *terms} if heard.get(term) != terms.get(term))
    faults = [f"{term} is heard as {heard.get(term)!r}, not {terms.get(term)!r}" for term in wrong]
    public = interview.hear(*(fact.text for fact in task.ledger.facts if fact.in_brief))
    if (briefed := interview.hear(task.brief)) != public:
        faults.append(f"the brief states {briefed}, but the facts marked in_brief state {public}")
    return passes_unless("interview", faults, f"{len(history)} questions draw all {len(terms)} terms")


async def _asking_matters(
    tester: TaskTester, task: Task, interview: Interview, stated: float, every_fact: bool
) -> CheckResult:
    informed = (await tester.attempt(task, "solve", task.verifier.terms)).verdict
    if informed.objective is None:
        return CheckResult("asking matters", False, f"the solver fails even with every fact. {complaint(informed)}")
    # A loss counts from the worse of the two, so that the luck of a short search is not taken for a fact's effect.
    baseline = max(stated, informed.objective, key=lambda objective: loss(task, objective, stated))
    effects = {}
    for name, texts in _without_each(task):
        if (terms := interview.hear(*texts)) != task.verifier.terms:
            if effect := _effect(task, (await tester.attempt(task, "solve", terms)).verdict, baseline):
                effects[name] = effect
            if len(effects) == FACTS_THAT_MATTER and not every_fact:
                break
    said = ", ".join(f"{name} ({effect})" for name, effect in effects.items()) or "no fact matters"
    shortfall = f"with every fact a short solve is {loss(task, informed.objective, stated):z.1%} worse"
    return CheckResult("asking matters", len(effects) >= FACTS_THAT_MATTER, f"{said}; {shortfall}")


def _without_each(task: Task) -> Iterator[tuple[str, list[str]]]:
    """Each hidden fact's id, with all that could be learnt if it did not exist."""
    said = [(fact.id, fact.text) for fact in task.ledger.facts if fact.hidden]
    changes = [(amendment.fact, amendment.text) for amendment in task.ledger.amendments]
    for name, _ in said:
        yield name, [task.brief, *(text for fact, text in said + changes if fact != name)]


def _effect(task: Task, verdict: Verdict, baseline: float) -> str | None:
    if verdict.objective is None:
        return "breaks " + " and ".join(sorted({str(one.rule) for case in verdict.cases for one in case.violations}))
    worse = loss(task, verdict.objective, baseline)
    return f"{worse:.1%} worse" if worse >= MATTERS else None
