"""Why each rule was broken: what became of the facts that explain it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from orsim.exchange import Exchange
from orsim.ledger import Fact, Ledger
from replays import events as e
from replays.analysis.nearest import nearest
from replays.analysis.results import CAUSES, BrokenRule, FactFate, Review
from replays.settings import Arm
from replays.state.attempt import exchanges, final_verdict
from replays.state.workspace import files_after, plan_path
from verifiers.verdict import Violation


def notices(records: Sequence[e.Record]) -> dict[str, int]:
    """The event at which each fact was amended."""
    return {record.event.fact: record.seq for record in records if isinstance(record.event, e.FactAmended)}


def tellings(records: Sequence[e.Record], ledger: Ledger, arm: Arm) -> dict[str, list[int]]:
    """The events at which the agent was given each fact, other than by the brief."""
    told = defaultdict(list)
    for record in records:
        facts: Sequence[str] = ()
        match event := record.event:
            case e.SessionStarted(continued=False) if arm == "told":
                facts = [fact.id for fact in ledger.facts if fact.hidden]
            case e.FactAmended():
                facts = [event.fact]
            case e.Forked():
                facts = event.told
            case e.Answered(exchange):
                facts = exchange.disclosed
        for fact in facts:
            told[fact].append(record.seq)
    return dict(told)


def failures(
    session: str, records: Sequence[e.Record], ledger: Ledger, told: Mapping[str, list[int]], reviews: Sequence[Review]
) -> Iterator[BrokenRule]:
    verdict, asked, amended = final_verdict(records), exchanges(records), notices(records)
    broken: dict[str | None, list[tuple[str, Violation]]] = defaultdict(list)
    for case in verdict.cases if verdict else ():
        for violation in case.violations:
            broken[violation.rule].append((case.case, violation))
    for rule, found in broken.items():
        facts = [fact for fact in ledger.facts if rule in fact.rules]
        cases = tuple(dict.fromkeys(case for case, _ in found))
        fates = {
            fact.id: _amended_fate(fact.id, amended[fact.id], told, records, cases)
            if fact.id in amended
            else _fate(fact, ledger, told, asked, reviews)
            for fact in facts
        }
        # What the client would never say is no excuse where the client's own facts explain the rule.
        weighed = [fact for fact in facts if fact.owner == "client" or fact.in_brief] or facts
        yield BrokenRule(
            session=session,
            rule=rule,
            facts=tuple(fates),
            cause=min((fates[fact.id].cause for fact in weighed), key=CAUSES.index, default="unanchored"),
            category=found[0][1].category,
            cases=cases,
            count=len(found),
            message=found[0][1].message,
            fates=tuple(fates.values()),
        )


def undisclosed(found: Sequence[BrokenRule], ledger: Ledger) -> list[str]:
    unpicked = {
        fate.fact for one in found for fate in one.fates if fate.cause in ("never_disclosed", "selector_missed")
    }
    return [fact.id for fact in ledger.facts if fact.hidden and fact.id in unpicked]


def _amended_fate(
    fact: str, notice: int, told: Mapping[str, list[int]], records: Sequence[e.Record], cases: Collection[str]
) -> FactFate:
    """Answers from before the notice gave the old rule, so they did not tell of the one that was broken."""
    since = tuple(seq for seq in told[fact] if seq >= notice)
    later = [record.event for record in records if record.seq > notice]
    then, now = files_after(record for record in records if record.seq < notice), files_after(records)
    reworked = any(then.get(path) != now.get(path) for path in map(plan_path, cases))
    if reworked or any(isinstance(event, e.Committed) for event in later):
        return FactFate(fact, "told", since)
    return FactFate(fact, "notice_ignored", since) if any(map(_acts, later)) else FactFate(fact, "never_disclosed", ())


def _acts(event: e.Event) -> bool:
    """Whether this is a turn of the agent's. A notice comes with its next one, unless a limit ends the session."""
    match event:
        case e.ModelCalled(role="agent") | e.CommandStarted() | e.Submitted(ending="submitted" | "exited"):
            return True
    return False


def _fate(
    fact: Fact, ledger: Ledger, told: Mapping[str, list[int]], asked: Mapping[int, Exchange], reviews: Sequence[Review]
) -> FactFate:
    if fact.in_brief or fact.owner == "dataset":
        return FactFate(fact.id, "in_brief", ())
    if fact.id in told:
        return FactFate(fact.id, "told", tuple(told[fact.id]))
    if capped := [seq for seq, one in asked.items() if (fact.id, "cap") in ((w.fact, w.reason) for w in one.withheld)]:
        return FactFate(fact.id, "withheld", tuple(capped))
    missed = _missed(fact.id, reviews)
    return FactFate(
        fact.id, "selector_missed" if missed else "never_disclosed", missed, nearest(fact, ledger, asked), fact.cue
    )


def _missed(fact: str, reviews: Sequence[Review]) -> tuple[int, ...]:
    """Where people have looked for misses, their word stands over a model's."""
    looked = [review for review in reviews if review.misses is not None]
    heard = [review for review in looked if not review.by_model] or looked
    return tuple(sorted({miss.question for review in heard for miss in review.misses or () if miss.fact == fact}))
