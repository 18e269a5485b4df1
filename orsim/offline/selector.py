"""Chooses the facts that a question asks for."""

from collections.abc import Collection
from itertools import chain, zip_longest

from orsim.ledger import Fact, Ledger
from orsim.offline.parts import Part, parts
from orsim.offline.scoring import Ranking, profile, rank
from orsim.offline.vocabulary import FOLLOW_UP, OBJECTIVE, OTHER_RULES, RULES, THEMES, UNSPECIFIC
from orsim.words import stems

MIN_ON_TOPIC = 0.5
MIN_CHANCE = 0.07  # A runner-up needs this much, so a clear question draws one fact and a doubtful one several.
ASIDE_MIN_ON_TOPIC = 0.3  # A member of a list is a word or two, which sounds less like a planner than a question does.
ASIDE_MIN_CHANCE = 0.2
MAX_RUNNERS_UP = 3
REFUSAL_SHARE = 0.5  # Of the best chance, for a runner-up that is not the client's, since a stray refusal misleads.

_UNSPECIFIC = stems(UNSPECIFIC)


def select(ledger: Ledger, question: str, told: Collection[str], before: tuple[str, ...] = ()) -> tuple[str, ...]:
    """`told` is what the agent has had so far, and `before` is what its previous question selected."""
    if before and FOLLOW_UP.search(question) and not stems(question) - _UNSPECIFIC:
        return before
    rankings = [_answers(ledger.facts, part, told) for part in parts(question) if ledger.facts]
    # Each part's best fact comes before any part's second best, so that the cap falls on the least wanted.
    return tuple(dict.fromkeys(name for name in chain.from_iterable(zip_longest(*rankings)) if name is not None))


def _answers(facts: tuple[Fact, ...], part: Part, told: Collection[str]) -> list[str]:
    ranking = rank(facts, part.text)
    order = [match.fact for match in ranking.matches]
    if part.aside:
        return _likely(ranking, ASIDE_MIN_ON_TOPIC, ASIDE_MIN_CHANCE)
    if OTHER_RULES.search(part.text):
        return _rules([fact for fact in order if fact.id not in told])
    if not _names_no_subject(facts, part.text):
        return _likely(ranking, MIN_ON_TOPIC, MIN_CHANCE)
    if RULES.search(part.text) and (" and " in part.text or not any(t.asked.search(part.text) for t in THEMES)):
        return _rules(order)
    terms = [fact.id for fact in order if fact.objective and fact.hidden and OBJECTIVE.asked.search(part.text)]
    return _likely(ranking, MIN_ON_TOPIC, MIN_CHANCE) + terms


def _likely(ranking: Ranking, min_on_topic: float, min_chance: float) -> list[str]:
    best, *rest = ranking.matches
    runners_up = [
        fact.id
        for fact, chance in rest[:MAX_RUNNERS_UP]
        if chance >= min_chance and (fact.owner == "client" or chance >= REFUSAL_SHARE * best.chance)
    ]
    return [best.fact.id, *runners_up] if ranking.on_topic >= min_on_topic else []


def _names_no_subject(facts: tuple[Fact, ...], text: str) -> bool:
    """A word from the brief's facts, or from most facts, speaks of the whole project and narrows nothing down."""
    holders = ([fact for fact in facts if word in profile(fact).stems] for word in stems(text) - _UNSPECIFIC)
    return all(2 * len(some) > len(facts) or any(fact.in_brief for fact in some) for some in holders)


def _rules(facts: list[Fact]) -> list[str]:
    """Where none is tied to a rule, any fact beyond the objective may be one, since ledgers are tied loosely."""
    hidden = [fact for fact in facts if fact.hidden]
    return [fact.id for fact in hidden if fact.rules] or [fact.id for fact in hidden if not fact.objective]
