"""The plans that a session had along the way, and what the judge made of them."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from replays import events as e
from replays import metrics
from replays.analysis.attempt import final_verdict, working_times
from replays.analysis.results import Candidate, Spoilt
from replays.blob import Blob
from replays.scores import quality_of
from replays.tally import Spend
from replays.workspace import plan_path
from verifiers.verdict import Verdict


class Draft(Struct, frozen=True):
    """What `/output` held just after event `seq`."""

    seq: int
    plans: dict[str, Blob]
    verdict: Verdict | None
    submitted: bool


def drafts(records: Sequence[e.Record], task: e.TaskLoaded) -> list[Draft]:
    """In order, ending with the submission. A verdict counts only if the verifier that counts gave it."""
    final = final_verdict(records)
    submission = next((record for record in records if isinstance(record.event, e.Submitted)), None)
    if not final or not submission or not isinstance(submission.event, e.Submitted):
        return []
    states = dict(_states(records, task)) if task.type == "static" else {}
    delivered = submission.event.plans
    if not states or states[max(states)] != delivered:
        states[submission.seq] = delivered
    verdicts = {
        frozenset(states[event.seq].items()): event.verdict
        for event in (record.event for record in records)
        if isinstance(event, e.CandidateJudged) and event.seq in states and event.verdict.verifier == final.verifier
    } | {frozenset(delivered.items()): final}
    last = max(states)
    return [Draft(seq, plans, verdicts.get(frozenset(plans.items())), seq == last) for seq, plans in states.items()]


def _states(records: Sequence[e.Record], task: e.TaskLoaded) -> Iterator[tuple[int, dict[str, Blob]]]:
    cases = {plan_path(case): case for case in task.references}
    plans: dict[str, Blob] = {}
    for record in records:
        if isinstance(event := record.event, e.FilesChanged):
            touched = dict.fromkeys(event.removed) | {file.path: file.content for file in event.changed}
            now = plans | {cases[path]: content for path, content in touched.items() if path in cases}
            before, plans = plans, {case: plan for case, plan in now.items() if plan}
            if plans and plans != before:
                yield record.seq, plans


def candidates(
    session: str, records: Sequence[e.Record], made: Sequence[Draft], task: e.TaskLoaded, cap: float
) -> Iterator[Candidate]:
    """The judged drafts, each with the time and money that had gone into it."""
    judged = {draft.seq: draft for draft in made} if any(draft.plans for draft in made) else {}
    reference = metrics.mean_over(task.references, task.references)
    for seq, seconds, spend in _effort(records):
        if (draft := judged.get(seq)) and (verdict := draft.verdict):
            rules = {violation.rule for case in verdict.cases for violation in case.violations}
            yield Candidate(
                session=session,
                seq=seq,
                seconds=round(seconds, 3),
                model_calls=spend.calls,
                cost_usd=spend.cost,
                outcome=verdict.outcome,
                objective=verdict.objective,
                quality=quality_of(verdict.objective, reference, task, cap),
                broken=tuple(sorted(filter(None, rules))),
                submitted=draft.submitted,
            )


def _effort(records: Sequence[e.Record]) -> Iterator[tuple[int, float, Spend]]:
    spend = Spend()
    own: set[int] = set()
    for record, seconds in zip(records, working_times(records), strict=True):
        match event := record.event:
            case e.ModelCalled(role="agent"):
                own.add(event.call)
                spend.apply(event)
            case e.ModelReplied() if event.call in own:
                spend.apply(event)
        yield record.seq, seconds, spend


def spoilt(judged: Sequence[Candidate], final: Verdict | None, task: e.TaskLoaded) -> Spoilt | None:
    feasible = [one for one in judged if one.objective is not None]
    if not final or not feasible:
        return None
    best = min(feasible, key=lambda one: cost(one.objective or 0.0, task))
    if final.objective is None or better(best.objective or 0.0, final.objective, task):
        return Spoilt(best.session, best, final.outcome, final.objective)
    return None


def cost(objective: float, task: e.TaskLoaded) -> float:
    return objective if task.direction == "minimize" else -objective


def better(objective: float, other: float, task: e.TaskLoaded) -> bool:
    return cost(objective, task) < cost(other, task) - metrics.TIE * max(1.0, abs(other))
