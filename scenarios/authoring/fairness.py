"""Whether each fact that must be asked for can be suspected from what is visible, and makes a difference."""

from collections.abc import Collection

import msgspec

from orsim.ledger import Cue, Fact
from scenarios.authoring.results import CheckResult, passes_unless
from scenarios.authoring.tester import TaskTester, complaint
from scenarios.suite.program import Terms
from scenarios.task import Task, Witness

LEAST_LOSS = 0.002


def cues(task: Task) -> CheckResult:
    if not any(fact.cue for fact in task.ledger.facts):
        return CheckResult("cues", None, "no fact names a cue, so nothing shows that an agent would think to ask")
    noticed = {amendment.fact for amendment in task.ledger.amendments}
    needing = [fact for fact in task.ledger.facts if fact.required and fact.id not in noticed]
    faults = [f"{fact.id} has none" for fact in needing if not fact.cue]
    faults += [
        f"{fact.id}: no {cue.file} shows {cue.shows!r}"
        for fact in task.ledger.facts
        if (cue := fact.cue) and not _stands(cue, task)
    ]
    return passes_unless("cues", faults, f"all {len(needing)} stand in what the agent can see")


def _stands(cue: Cue, task: Task) -> bool:
    visible = {"brief.md": task.brief.encode(), **task.inputs}
    paths = {cue.file, *(f"{case}/{cue.file}" for case in task.cases)} & visible.keys()
    shown = cue.shows.encode()
    return bool(shown) and any(shown in visible[path] or shown in b" ".join(visible[path].split()) for path in paths)


async def witnesses(tester: TaskTester, task: Task) -> CheckResult:
    if not task.witnesses:
        return CheckResult("witnesses", None, "there are none, so nothing shows that the hidden rules bind")
    effects, faults = list[str](), list[str]()
    for fact in (fact for fact in task.ledger.facts if fact.required):
        witness = task.witnesses.get(fact.id)
        holds, effect = await testimony(tester, task, fact, witness) if witness else (False, "it has none")
        (effects if holds else faults).append(f"{fact.id} ({effect})")
    return passes_unless("witnesses", faults, f"{len(effects)} facts bind: {', '.join(effects)}")


async def testimony(tester: TaskTester, task: Task, fact: Fact, witness: Witness) -> tuple[bool, str]:
    """Whether the witness beats the reference in the eyes of one who lacks the fact, yet loses to it in truth.

    An episode's states depend on the true terms, so its decisions are judged in truth alone.
    """
    case, plan = witness.case, msgspec.json.encode(witness.plan)
    if (reference := task.references.get(case)) is None or case not in task.verifier.reference_plans:
        return False, f"case {case} has no reference"
    gain = ""
    if task.type == "static":
        terms = believed(task, witness.without)
        seems = await tester.judge_case(task, case, plan, terms)
        if seems.objective is None:
            return False, f"it fails even without the fact. {complaint(seems)}"
        rival = await tester.judge_case(task, case, task.verifier.reference_plans[case], terms)
        if rival.objective is not None:
            # A missing cost may make a dearer plan look merely as good. A missing rule must make one look better.
            if (loss := task.loss(seems.objective, rival.objective)) > 0 or (loss == 0 and not fact.objective):
                return False, "even without the fact it is no better than the reference"
            gain = f"seems {-loss:z.2%} better, "
    truth = await tester.judge_case(task, case, plan)
    if truth.objective is not None:
        loss = task.loss(truth.objective, reference)
        return loss >= LEAST_LOSS, f"{gain}is {loss:z.2%} worse"
    broken = sorted({str(one.rule) for one in truth.violations})
    if not {*broken} & {*fact.rules}:
        return False, f"it breaks {broken[0]}, which the fact does not explain"
    return True, f"{gain}breaks {' and '.join(broken)}"


def believed(task: Task, without: Collection[str]) -> Terms:
    return {term: value for term, value in task.verifier.terms.items() if term not in without}
