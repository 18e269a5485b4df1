"""Judges what a session submitted, from the log alone, and records the verdict."""

from arena.journal import Journal
from arena.run import Run
from replays.events import Judged


async def judge_submission(run: Run, journal: Journal) -> None:
    submitted = journal.standing.submitted
    assert submitted
    plans = {case: plan.read() for case, plan in submitted.plans.items()}
    verdict = await run.judge.judge(run.tasks[journal.standing.task].verifier, plans, submitted.oversized)
    await journal.record(Judged(verdict))
