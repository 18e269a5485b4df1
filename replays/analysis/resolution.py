"""Whether the candidates confirm that an answer was put to use."""

from collections.abc import Collection, Sequence

from orsim.ledger import Fact
from replays.analysis.candidates import better
from replays.events import TaskLoaded
from verifiers.verdict import CaseVerdict, Verdict

UNREAD = {None, "format"}  # A plan that fails like this may never have been held to the other rules.


def resolution(
    seq: int, answer: Sequence[Fact], known: Collection[str], judged: Sequence[tuple[int, Verdict]], task: TaskLoaded
) -> tuple[int, ...]:
    """The last candidate before the question and the first after it that mends what the answer explains, if any."""
    before = [(at, verdict) for at, verdict in judged if at < seq]
    if not before:
        return ()
    then, earlier = before[-1]
    broken = {rule for fact in answer for rule in fact.rules if any(_breaks(case, rule) for case in earlier.cases)}
    new_cost = any(fact.objective and fact.id not in known for fact in answer)
    for at, later in judged[len(before) :]:
        if any(_mended(rule, earlier, later) for rule in broken) or (new_cost and _improved(earlier, later, task)):
            return then, at
    return ()


def _breaks(case: CaseVerdict, rule: str) -> bool:
    return any(violation.rule == rule for violation in case.violations)


def _mended(rule: str, earlier: Verdict, later: Verdict) -> bool:
    examined = {
        case.case
        for case in later.cases
        if case.outcome != "not_submitted" and not any(violation.rule in UNREAD for violation in case.violations)
    }
    faulty = {case.case for case in earlier.cases if _breaks(case, rule)}
    return faulty <= examined and not any(_breaks(case, rule) for case in later.cases)


def _improved(earlier: Verdict, later: Verdict, task: TaskLoaded) -> bool:
    was, now = ({c.case: c.objective for c in v.cases if c.objective is not None} for v in (earlier, later))
    return bool(was) and was.keys() <= now.keys() and better(sum(now[case] for case in was), sum(was.values()), task)
