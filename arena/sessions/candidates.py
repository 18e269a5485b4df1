"""Judges the plans that a session had before its last. The agent has gone by then, and no score depends on it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import trio

from arena.sessions.assignment import Assignment
from arena.sessions.machine import judge_with_cores
from replays.blob import Blob
from replays.events import CandidateJudged, Record
from replays.state.attempt import counted, exchanges
from replays.state.plans import PlanVersion, plan_versions
from sandboxes.spec import SandboxLost
from verifiers.verdict import CaseVerdict, Verdict
from verifiers.worker import TaskFault

MAX_CANDIDATES = 20  # In one session, besides the submission.
MAX_SECONDS = 600


async def judge_candidates(assignment: Assignment) -> None:
    """Call it once the session's verdict is on disk. It judges what is still due, so it can be called again."""
    log, state, verifier = assignment.log, assignment.log.state, assignment.task.verifier
    if not state.verdicts or state.verdicts[-1].verifier != verifier.digest:
        return
    records = counted(log.read(after=state.began_at - 1))
    made = plan_versions(records, assignment.logged_task)
    if not (due := _chosen(made, records)):
        return
    known = dict(one for version in made if version.verdict for one in _findings(version.plans, version.verdict))
    async with judge_with_cores(assignment) as judge:
        with suppress(TaskFault, SandboxLost), trio.move_on_after(MAX_SECONDS):  # The analyses report what is left.
            for version in due:
                new = {case: plan for case, plan in version.plans.items() if (case, plan) not in known}
                verdict = await judge.judge(verifier, {case: plan.read() for case, plan in new.items()})
                known.update(_findings(new, verdict))
                plans = version.plans
                cases = (known[one.case, plans[one.case]] if one.case in plans else one for one in verdict.cases)
                log.note(CandidateJudged(version.seq, Verdict(tuple(cases), verifier.digest)))


def _findings(plans: Mapping[str, Blob], verdict: Verdict) -> list[tuple[tuple[str, Blob], CaseVerdict]]:
    return [((one.case, plans[one.case]), one) for one in verdict.cases if one.case in plans]


def _chosen(made: Sequence[PlanVersion], records: Sequence[Record]) -> list[PlanVersion]:
    """Those still due. Past the bound, the ones in place at a question come first, and then an even spread."""
    asked = exchanges(records)
    in_place = {max((version.seq for version in made if version.seq < seq), default=0) for seq in asked}
    distinct: dict[object, PlanVersion] = {}
    for version in sorted(made[:-1], key=lambda version: version.seq not in in_place):
        if version.plans != made[-1].plans:
            distinct.setdefault(frozenset(version.plans.items()), version)
    first = _spread([version for version in distinct.values() if version.seq in in_place], MAX_CANDIDATES // 2)
    seqs = {version.seq for version in first}
    rest = sorted(
        (version for version in distinct.values() if version.seq not in seqs), key=lambda version: version.seq
    )
    chosen = first + _spread(rest, MAX_CANDIDATES - len(first))
    return sorted((version for version in chosen if not version.verdict), key=lambda version: version.seq)


def _spread(some: list[PlanVersion], most: int) -> list[PlanVersion]:
    """Both ends are kept."""
    return some if len(some) <= most else [some[place * (len(some) - 1) // (most - 1)] for place in range(most)]
