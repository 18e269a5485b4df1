"""Judges what a session submitted, from the log alone."""

from arena.sessions.assignment import Assignment
from arena.sessions.machine import judge_with_cores
from replays.events import Judged


async def judge_submission(assignment: Assignment) -> Judged:
    log = assignment.log
    submitted = log.state.submitted
    assert submitted
    plans = {case: plan.read() for case, plan in submitted.plans.items()}
    verifier, model = assignment.task.verifier, assignment.settings.review_model
    reviewer = assignment.providers.completer(model, log, "reviewer") if model and verifier.reviewed else None
    failed_before = log.state.fault is not None and log.state.fault.source == "task"
    async with judge_with_cores(assignment) as judge:
        return Judged(await judge.judge(verifier, plans, submitted.oversized, reviewer, failed_before))
