"""Chooses the facts that a question asks for."""

from collections.abc import Collection
from itertools import chain, zip_longest

from orsim.ledger import Fact, Ledger
from orsim.offline.parts import Part, parts
from orsim.offline.scoring import earnestness, profile, scores
from orsim.offline.vocabulary import FOLLOW_UP, OBJECTIVE, OTHER_RULES, RULES, THEMES, UNSPECIFIC
from orsim.words import stems

FLOOR = 0.34  # Below this score the best fact is still no answer. It drops for a question that sounds like a planner's.
ASIDE_FLOOR = 0.3
MARGINS = (0.0, 0.2, 0.16)  # How far behind the best fact the first, second and third may be.
REFUSAL_MARGIN = 0.02  # The same for a fact that is not the client's, since a stray refusal would mislead.

_UNSPECIFIC = stems(UNSPECIFIC)


def select(ledger: Ledger, question: str, told: Collection[str], before: tuple[str, ...] = ()) -> tuple[str, ...]:
    """`told` is what the agent has had so far, and `before` is what its previous question selected."""
    if before and FOLLOW_UP.search(question) and not stems(question) - _UNSPECIFIC:
        return before
    rankings = [_answers(ledger.facts, part, told) for part in parts(question) if ledger.facts]
    # Each part's best fact comes before any part's second best, so that the cap falls on the least wanted.
    return tuple(dict.fromkeys(name for name in chain.from_iterable(zip_longest(*rankings)) if name is not None))


def _answers(facts: tuple[Fact, ...], part: Part, told: Collection[str]) -> list[str]:
    ranked = sorted(zip(scores(facts, part.text), facts, strict=True), key=lambda pair: -pair[0])
    order = [fact for _, fact in ranked]
    floor = FLOOR - earnestness(part.text)
    if part.aside:
        return _closest(ranked, ASIDE_FLOOR, MARGINS[:1])
    if OTHER_RULES.search(part.text):
        return _rules([fact for fact in order if fact.id not in told])
    if not _names_no_subject(facts, part.text):
        return _closest(ranked, floor, MARGINS)
    if RULES.search(part.text) and (" and " in part.text or not any(t.asked.search(part.text) for t in THEMES)):
        return _rules(order)
    terms = [fact.id for fact in order if fact.objective and fact.hidden and OBJECTIVE.asked.search(part.text)]
    return _closest(ranked, floor, MARGINS) + terms


def _closest(ranked: list[tuple[float, Fact]], floor: float, margins: tuple[float, ...]) -> list[str]:
    top = ranked[0][0]
    candidates = [(score, fact) for score, fact in ranked if fact.owner == "client" or top - score <= REFUSAL_MARGIN]
    close = [fact.id for (score, fact), margin in zip(candidates, margins, strict=False) if top - score <= margin]
    return close if top >= floor else []


def _names_no_subject(facts: tuple[Fact, ...], text: str) -> bool:
    """A word from the brief's facts, or from most facts, speaks of the whole project and narrows nothing down."""
    holders = ([fact for fact in facts if word in profile(fact).stems] for word in stems(text) - _UNSPECIFIC)
    return all(2 * len(some) > len(facts) or any(fact.in_brief for fact in some) for some in holders)


def _rules(facts: list[Fact]) -> list[str]:
    """Where none is tied to a rule, any fact beyond the objective may be one, since ledgers are tied loosely."""
    hidden = [fact for fact in facts if fact.hidden]
    return [fact.id for fact in hidden if fact.rules] or [fact.id for fact in hidden if not fact.objective]
