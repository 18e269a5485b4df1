"""Whether the offline client finds a task's facts from questions that it has not seen."""

from collections.abc import AsyncIterator
from functools import partial

from orsim.client import in_offline_thread
from orsim.fishing import is_fishing
from orsim.words import is_english_or_chinese
from scenarios.authoring.results import CheckResult, passes_unless
from scenarios.task import Task

LEAST_FOUND = 0.7  # Lower than what an agent meets: authors make a fact's examples differ from each other.
LISTED = 12


async def examples_check(task: Task) -> AsyncIterator[CheckResult]:
    if not is_english_or_chinese(task.ledger.wording):
        yield CheckResult("examples", None, "the offline client reads only English and Chinese: use --client-model")
    elif not any(fact.questions for fact in task.ledger.facts):
        yield CheckResult("examples", None, "no fact has example `questions` to test the offline client on")
    else:
        yield await in_offline_thread(partial(_leave_one_out, task))


def _leave_one_out(task: Task) -> CheckResult:
    from orsim.offline.leave_one_out import examples, leave_one_out

    trials = leave_one_out(task.ledger, task.brief)
    # An example draws its fact whatever it says, so one that is a catch-all would let fishing pay.
    faults = [f"{text!r} is too general" for text in examples(task.ledger) if is_fishing(text, task.brief)]
    missed = [one for one in trials if not one.wanted <= set(one.selection.facts)]
    found, drawn = len(trials) - len(missed), sum(len(one.selection.facts) for one in trials)
    required = {fact.id for fact in task.ledger.facts if fact.required}
    lines = [
        f"{min(wanted)}: {question!r} draws {', '.join(selection.facts) or 'nothing'}"
        + " (too general)" * selection.too_general
        for question, wanted, selection in sorted(missed, key=lambda one: not one.wanted & required)[:LISTED]
    ]
    detail = f"left out in turn, {found} of {len(trials)} draw their fact, at {drawn / len(trials):.1f} facts each"
    detail = "; ".join([detail, *lines])
    if found < LEAST_FOUND * len(trials):
        faults.append(f"under {LEAST_FOUND:.0%} are found: {detail}")
    return passes_unless("examples", faults, detail)
