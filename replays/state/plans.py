"""The plans that a session had along the way."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from replays import events as e
from replays.blob import Blob
from replays.state.attempt import final_verdict
from replays.state.workspace import plan_path
from verifiers.verdict import Verdict


class PlanVersion(Struct, frozen=True):
    """What `/output` held just after event `seq`."""

    seq: int
    plans: dict[str, Blob]
    verdict: Verdict | None
    submitted: bool


def plan_versions(records: Sequence[e.Record], task: e.TaskLoaded) -> list[PlanVersion]:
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
    return [
        PlanVersion(seq, plans, verdicts.get(frozenset(plans.items())), seq == last) for seq, plans in states.items()
    ]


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
