"""Judges the plans that a session had before its last. The agent has gone by then, and no score depends on it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import trio

from arena.journal import Journal
from arena.run import Run
from replays.analysis.attempt import counted, exchanges
from replays.analysis.candidates import Draft, drafts
from replays.blob import Blob
from replays.events import CandidateJudged, Record
from verifiers.verdict import CaseVerdict, Verdict

MAX_CANDIDATES = 20  # In one session, besides the submission.
MAX_SECONDS = 600


async def judge_candidates(run: Run, journal: Journal) -> None:
    """Call it once the session's verdict is on disk. It judges what is still due, so it can be called again."""
    standing = journal.standing
    verifier = run.tasks[standing.task].verifier
    if not standing.verdicts or standing.verdicts[-1].verifier != verifier.digest:
        return
    with suppress(Exception), trio.move_on_after(MAX_SECONDS):  # The analyses report what went unjudged.
        run.earlier.refresh()
        records = counted(run.earlier.session(standing.id, after=standing.began_at - 1))
        made = drafts(records, run.tally.tasks[standing.task])
        known = dict(finding for draft in made if draft.verdict for finding in _findings(draft.plans, draft.verdict))
        for draft in _chosen(made, records):
            new = {case: plan for case, plan in draft.plans.items() if (case, plan) not in known}
            verdict = await run.judge.judge(verifier, {case: plan.read() for case, plan in new.items()})
            known.update(_findings(new, verdict))
            cases = (
                known[one.case, draft.plans[one.case]] if one.case in draft.plans else one for one in verdict.cases
            )
            journal.note(CandidateJudged(draft.seq, Verdict(tuple(cases), verifier.digest)))


def _findings(plans: Mapping[str, Blob], verdict: Verdict) -> list[tuple[tuple[str, Blob], CaseVerdict]]:
    return [((one.case, plans[one.case]), one) for one in verdict.cases if one.case in plans]


def _chosen(made: Sequence[Draft], records: Sequence[Record]) -> list[Draft]:
    """Those still due. Past the bound, the ones in place at a question come first, and then an even spread."""
    asked = exchanges(records)
    in_place = {max((draft.seq for draft in made if draft.seq < seq), default=0) for seq in asked}
    distinct: dict[object, Draft] = {}
    for draft in sorted(made[:-1], key=lambda draft: draft.seq not in in_place):
        if draft.plans != made[-1].plans:
            distinct.setdefault(frozenset(draft.plans.items()), draft)
    first = _spread([draft for draft in distinct.values() if draft.seq in in_place], MAX_CANDIDATES // 2)
    seqs = {draft.seq for draft in first}
    rest = sorted((draft for draft in distinct.values() if draft.seq not in seqs), key=lambda draft: draft.seq)
    chosen = first + _spread(rest, MAX_CANDIDATES - len(first))
    return sorted((draft for draft in chosen if not draft.verdict), key=lambda draft: draft.seq)


def _spread(some: list[Draft], most: int) -> list[Draft]:
    """Both ends are kept."""
    return some if len(some) <= most else [some[place * (len(some) - 1) // (most - 1)] for place in range(most)]
