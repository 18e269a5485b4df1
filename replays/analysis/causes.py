"""Why each rule was broken: what became of the facts that explain it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from math import sqrt
from typing import Any

from orsim.exchange import Exchange
from orsim.ledger import Fact, Ledger
from replays import events as e
from replays.analysis.results import CAUSES, BrokenRule, FactFate, Nearby, Review
from replays.settings import Arm
from replays.state.attempt import exchanges, final_verdict
from verifiers.verdict import Violation

NEAREST = 3
_SMALL_WORDS = re.compile(
    r"\b(a|an|and|any|are|at|be|by|can|do|does|for|how|i|if|in|is|it|may|must|of|on|or|the|there|to|we|what|which|you)\b"
)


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
            case e.Answered(exchange):
                facts = exchange.disclosed
        for fact in facts:
            told[fact].append(record.seq)
    return dict(told)


def failures(
    session: str, records: Sequence[e.Record], ledger: Ledger, told: Mapping[str, list[int]], reviews: Sequence[Review]
) -> Iterator[BrokenRule]:
    verdict, asked = final_verdict(records), exchanges(records)
    amended = {record.event.fact for record in records if isinstance(record.event, e.FactAmended)}
    broken: dict[str | None, list[tuple[str, Violation]]] = defaultdict(list)
    for case in verdict.cases if verdict else ():
        for violation in case.violations:
            broken[violation.rule].append((case.case, violation))
    for rule, found in broken.items():
        facts = [fact for fact in ledger.facts if rule in fact.rules]
        fates = {fact.id: _fate(fact, fact.id in amended, told, asked, reviews) for fact in facts}
        # What the client would never say is no excuse where the client's own facts explain the rule.
        weighed = [fact for fact in facts if fact.owner == "client" or fact.in_brief] or facts
        yield BrokenRule(
            session=session,
            rule=rule,
            facts=tuple(fates),
            cause=min((fates[fact.id].cause for fact in weighed), key=CAUSES.index, default="unanchored"),
            category=found[0][1].category,
            cases=tuple(dict.fromkeys(case for case, _ in found)),
            count=len(found),
            message=found[0][1].message,
            fates=tuple(fates.values()),
        )


def undisclosed(found: Sequence[BrokenRule], ledger: Ledger) -> list[str]:
    unpicked = {
        fate.fact for one in found for fate in one.fates if fate.cause in ("never_disclosed", "selector_missed")
    }
    return [fact.id for fact in ledger.facts if fact.hidden and fact.id in unpicked]


def _fate(
    fact: Fact, amended: bool, told: Mapping[str, list[int]], asked: Mapping[int, Exchange], reviews: Sequence[Review]
) -> FactFate:
    if (fact.in_brief or fact.owner == "dataset") and not amended:
        return FactFate(fact.id, "in_brief", ())
    if fact.id in told:
        return FactFate(fact.id, "told", tuple(told[fact.id]))
    if capped := [seq for seq, one in asked.items() if (fact.id, "cap") in ((w.fact, w.reason) for w in one.withheld)]:
        return FactFate(fact.id, "withheld", tuple(capped))
    missed = _missed(fact.id, reviews)
    return FactFate(fact.id, "selector_missed" if missed else "never_disclosed", missed, _nearest(fact, asked))


def _missed(fact: str, reviews: Sequence[Review]) -> tuple[int, ...]:
    """Where people have looked for misses, their word stands over a model's."""
    looked = [review for review in reviews if review.misses is not None]
    heard = [review for review in looked if not review.by_model] or looked
    return tuple(sorted({miss.question for review in heard for miss in review.misses or () if miss.fact == fact}))


def _nearest(fact: Fact, asked: Mapping[int, Exchange]) -> tuple[Nearby, ...]:
    """By shared word stems, and not by the selector's own measure, whose misses these are meant to show."""
    topic = _stems(f"{fact.id} {fact.description} {fact.text}")
    stems = {seq: _stems(exchange.question) for seq, exchange in asked.items()}
    closest = sorted(asked, key=lambda seq: -len(stems[seq] & topic) / sqrt(len(stems[seq]) or 1))
    return tuple(Nearby(seq, asked[seq].question) for seq in closest[:NEAREST])


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    # Chinese and Japanese have no spaces, so there each character stands for a word.
    words = re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", _SMALL_WORDS.sub("", text.lower()))
    return frozenset(_stemmer().stemWords(words))


@cache
def _stemmer() -> Any:
    import Stemmer  # type: ignore[import-not-found]

    return Stemmer.Stemmer("english")
