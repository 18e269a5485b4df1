"""Whether the plans confirm that an answer was put to use."""

from collections.abc import Sequence

from orsim.ledger import Fact
from replays.analysis.candidates import better
from replays.events import TaskLoaded
from verifiers.verdict import Verdict

UNREAD = {None, "format"}  # A plan that fails like this may never have been held to the other rules.


def resolution(
    seq: int, taught: Sequence[Fact], judged: Sequence[tuple[int, Verdict]], task: TaskLoaded
) -> tuple[int, ...]:
    """The last plan before the question, if any, and the first after it that respects a fact which it `taught`."""
    before = [(at, verdict) for at, verdict in judged if at < seq]
    earlier = _objectives(before[-1][1]) if before else {}
    for at, later in judged[len(before) :]:
        if any(_obeys(later, fact) if fact.rules else _improves(later, earlier, task) for fact in taught):
            return (before[-1][0], at) if before else (at,)
    return ()


def _obeys(plan: Verdict, fact: Fact) -> bool:
    broken = {violation.rule for case in plan.cases for violation in case.violations}
    return plan.outcome != "not_submitted" and broken.isdisjoint({*fact.rules, *UNREAD})


def _improves(plan: Verdict, earlier: dict[str, float], task: TaskLoaded) -> bool:
    """No verifier can tell whether a plan heeds a cost. It must be feasible somewhere, and beat any plan before it."""
    now = _objectives(plan)
    if not earlier:
        return bool(now)
    return earlier.keys() <= now.keys() and better(sum(now[case] for case in earlier), sum(earlier.values()), task)


def _objectives(plan: Verdict) -> dict[str, float]:
    return {case.case: case.objective for case in plan.cases if case.objective is not None}
