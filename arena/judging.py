"""Judges what a session submitted, from the log alone."""

from arena.journal import Journal
from arena.run import Run
from replays.events import Judged


async def judge_submission(run: Run, journal: Journal) -> Judged:
    submitted = journal.standing.submitted
    assert submitted
    plans = {case: plan.read() for case, plan in submitted.plans.items()}
    verifier, model = run.tasks[journal.standing.task].verifier, run.settings.review_model
    reviewer = run.providers.completer(model, journal, "reviewer") if model and verifier.reviewed else None
    return Judged(await run.judge.judge(verifier, plans, submitted.oversized, reviewer))
