"""Chooses the facts that a question asks for."""

from collections.abc import Collection
from itertools import chain, zip_longest

from orsim.ledger import Fact, Ledger
from orsim.offline.parts import Part, parts
from orsim.offline.scoring import Match, earnestness, matches, profile
from orsim.offline.vocabulary import FOLLOW_UP, OBJECTIVE, OTHER_RULES, RULES, THEMES, UNSPECIFIC
from orsim.words import stems

FLOOR = 0.32  # Below this score the best fact is still no answer. It drops for a question that sounds like a planner's.
ASIDE_FLOOR = 0.3
MIN_CHANCE = 0.045  # A runner-up needs this much, so a clear question draws one fact and a doubtful one several.
MAX_RUNNERS_UP = 4
REFUSAL_MARGIN = 0.02  # A fact that is not the client's must all but tie, since a stray refusal would mislead.

_UNSPECIFIC = stems(UNSPECIFIC)


def select(ledger: Ledger, question: str, told: Collection[str], before: tuple[str, ...] = ()) -> tuple[str, ...]:
    """`told` is what the agent has had so far, and `before` is what its previous question selected."""
    if before and FOLLOW_UP.search(question) and not stems(question) - _UNSPECIFIC:
        return before
    rankings = [_answers(ledger.facts, part, told) for part in parts(question) if ledger.facts]
    # Each part's best fact comes before any part's second best, so that the cap falls on the least wanted.
    return tuple(dict.fromkeys(name for name in chain.from_iterable(zip_longest(*rankings)) if name is not None))


def _answers(facts: tuple[Fact, ...], part: Part, told: Collection[str]) -> list[str]:
    ranked = matches(facts, part.text)
    order = [match.fact for match in ranked]
    floor = FLOOR - earnestness(part.text)
    if part.aside:
        return _likely(ranked, ASIDE_FLOOR)[:1]
    if OTHER_RULES.search(part.text):
        return _rules([fact for fact in order if fact.id not in told])
    if not _names_no_subject(facts, part.text):
        return _likely(ranked, floor)
    if RULES.search(part.text) and (" and " in part.text or not any(t.asked.search(part.text) for t in THEMES)):
        return _rules(order)
    terms = [fact.id for fact in order if fact.objective and fact.hidden and OBJECTIVE.asked.search(part.text)]
    return _likely(ranked, floor) + terms


def _likely(ranked: list[Match], floor: float) -> list[str]:
    best, *rest = ranked
    runners_up = [
        match.fact.id
        for match in sorted(rest, key=lambda match: -match.chance)
        if match.chance >= MIN_CHANCE and (match.fact.owner == "client" or best.score - match.score <= REFUSAL_MARGIN)
    ]
    return [best.fact.id, *runners_up[:MAX_RUNNERS_UP]] if best.score >= floor else []


def _names_no_subject(facts: tuple[Fact, ...], text: str) -> bool:
    """A word from the brief's facts, or from most facts, speaks of the whole project and narrows nothing down."""
    holders = ([fact for fact in facts if word in profile(fact).stems] for word in stems(text) - _UNSPECIFIC)
    return all(2 * len(some) > len(facts) or any(fact.in_brief for fact in some) for some in holders)


def _rules(facts: list[Fact]) -> list[str]:
    """Where none is tied to a rule, any fact beyond the objective may be one, since ledgers are tied loosely."""
    hidden = [fact for fact in facts if fact.hidden]
    return [fact.id for fact in hidden if fact.rules] or [fact.id for fact in hidden if not fact.objective]
