"""Chooses the facts that a question asks for."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from orsim.exchange import Exchange, Selection
from orsim.fishing import asks_meaning, is_catch_all, subject
from orsim.ledger import Fact, Ledger
from orsim.offline.embedding import Embedding, embed, one_thread
from orsim.offline.encoder import unit
from orsim.offline.index import Index, Query, index_of
from orsim.offline.models import model_for
from orsim.offline.scoring import Ranking, intent, rank
from orsim.offline.themes import EXCEPTION, OBJECTIVE, REFERS_BACK, THEMES
from orsim.parts import MAX_PARTS, Part, opens_a_list, parts
from orsim.words import terms

Embeddings = dict[str, Embedding]


class Bars(NamedTuple):
    fishing: float  # The chance of fishing at which a question is turned away,
    fishing_share: float  # if it is also this share of the chance of an answer. One that fits a fact may sound general.
    # The rest are bars for the chance that there is an answer and that this fact is it.
    best: float  # Where no fact passes this, none is drawn.
    required: float  # For one that it would cost a score to miss.
    spare: float  # For any other. A stray refusal suggests a rule that does not exist.


# By whether a ledger has examples, with which a real question stands out more clearly.
BARS = {False: Bars(0.4, 0.7, 0.14, 0.08, 0.3), True: Bars(0.15, 0.5, 0.27, 0.06, 0.4)}
MIN_ITEM = 0.7  # For a member of a list to draw a fact of its own,
CLEAR = 0.7  # unless the list only spells out a question that has this chance of one answer.
MIN_OBJECTIVE = 0.5
MIN_TERM = 0.5  # For a question on the objective to draw a fact besides the headline.
OVER_RULE = 1.5  # How many times likelier than its rule an exception must be, so that it is not volunteered.
# The share of a query's meaning that comes from reading it with the words around it.
CONTEXT_SHARE = 0.35
REFERRED_SHARE = 0.85  # Where a part cannot be understood without them.
ITEM_SHARE = 0.2


def select(ledger: Ledger, question: str, brief: str = "", previous: Exchange | None = None) -> Selection:
    if not ledger.facts:
        return Selection(())
    asked = parts(question, brief)
    if previous and len(asked) == 1 and not asked[0].context and _is_follow_up(asked[0].text):
        asked = [asked[0]._replace(context=previous.question)]
    model = model_for(question, ledger.wording)
    with one_thread():
        index = index_of(ledger.facts, ledger.unanswered, model)
        return choose(index, asked, embed(model, texts_of(asked)), previous.disclosed if previous else ())


def choose(
    index: Index, asked: Sequence[Part], embeddings: Embeddings, before: Sequence[str] = (), without: str | None = None
) -> Selection:
    """`before` are the facts of the last answer, and `without` is an example question to leave out of the ledger."""
    answers = [_answer(index, part, embeddings, before, without) for part in asked]
    # Each part's best fact comes before any part's second best, so that the cap falls on the least wanted.
    facts = chain.from_iterable(zip_longest(*filter(None, answers)))
    chosen = tuple(dict.fromkeys(fact.id for fact in facts if fact))
    return Selection(chosen, too_general=not chosen and None in answers)


def texts_of(asked: Sequence[Part]) -> list[str]:
    """What has to be embedded. Items are the first to go from a message that is too long."""
    items = [item for part in asked for item in part.items][:MAX_PARTS]
    return [*(text for part in asked for text in (part.text, part.whole)), *items]


def query_of(text: str, whole: str, embeddings: Embeddings, share: float | None = None) -> Query:
    """`whole` is the text with the words around it."""
    if share is None:
        share = REFERRED_SHARE if _leans_on_context(text) else CONTEXT_SHARE
    vector = unit((1 - share) * embeddings[text].vector + share * embeddings[whole].vector)
    own = terms(text)
    weights = {term: 1 if term in own else share**2 for term in sorted(terms(whole) | own)}
    return Query(text, whole, vector, embeddings[whole if share > CONTEXT_SHARE else text].tokens, weights)


def _is_follow_up(text: str) -> bool:
    return bool(REFERS_BACK.search(text)) and not subject(text) and not EXCEPTION.search(text)


def _leans_on_context(text: str) -> bool:
    return not subject(text) or bool(REFERS_BACK.search(text))


def _answer(
    index: Index, part: Part, embeddings: Embeddings, before: Sequence[str], without: str | None
) -> list[Fact] | None:
    """None if the part is too general to have an answer."""
    query = query_of(part.text, part.whole, embeddings)
    if EXCEPTION.search(part.text):
        if subject(EXCEPTION.sub(" ", part.whole)):
            facts = _likely(index, rank(index, query, without))
            return [*_exceptions(index, [fact.follows or fact.id for fact in facts[:1]]), *facts]
        return _exceptions(index, before) if before else None
    ranking = rank(index, query, without)
    if intent(index.model, part.text, embeddings[part.text].vector)["objective"] >= MIN_OBJECTIVE and (
        aim := _headline(index)
    ):
        named = (
            _named(part.text, ranking.matches[0].fact) and ranking.answerable * ranking.matches[0].chance >= MIN_TERM
        )
        return [ranking.matches[0].fact, *aim] if named else aim
    if is_catch_all(part.text) or _is_fishing(index, part, embeddings, ranking.answerable):
        return None
    likely = _likely(index, ranking)
    if ranking.answerable * ranking.matches[0].chance >= CLEAR and not opens_a_list(part.text):
        return likely
    return [*likely[:1], *_for_items(index, part, embeddings, without), *likely[1:]]


def _for_items(index: Index, part: Part, embeddings: Embeddings, without: str | None) -> Iterator[Fact]:
    for item in filter(subject, filter(embeddings.__contains__, part.items)):
        answerable, [(best, chance), *_] = rank(index, query_of(item, part.text, embeddings, ITEM_SHARE), without)
        if answerable * chance >= MIN_ITEM and best.owner == "client":
            # A few words seldom tell a detail from the rule that it belongs to.
            yield next(fact for fact in index.facts if fact.id == (best.follows or best.id))


def _named(text: str, fact: Fact) -> bool:
    return not subject(OBJECTIVE.asked.sub(" ", text)).isdisjoint(terms(" ".join([fact.description, fact.text])))


def _is_fishing(index: Index, part: Part, embeddings: Embeddings, answerable: float) -> bool:
    """A bare "Is that allowed?" is as particular as what it refers to."""
    if asks_meaning(part.text):
        return False
    bars = BARS[index.has_examples]
    return all(
        (not subject(text) and not any(theme.asked.search(text) for theme in THEMES))
        or intent(index.model, text, embeddings[text].vector)["fishing"]
        >= max(bars.fishing, bars.fishing_share * answerable)
        for text in {part.text, part.whole if _leans_on_context(part.text) else part.text}
    )


def _exceptions(index: Index, rules: Sequence[str]) -> list[Fact]:
    return [fact for fact in index.facts if fact.follows in rules]


def _headline(index: Index) -> list[Fact]:
    """It does not depend on how it was asked for, so that other words draw no other terms of the objective."""
    tied = Ledger(index.facts).objectives
    if not tied or tied[0].questions:
        return tied[:1]
    # A ledger without examples may not have been written with its headline first.
    question = "What is the objective, by which plans are compared?"
    ranking = rank(index, query_of(question, question, embed(index.model, [question])))
    return [next(match.fact for match in ranking.matches if match.fact in tied), tied[0]]


def _likely(index: Index, ranking: Ranking) -> list[Fact]:
    bars = BARS[index.has_examples]
    chances = {fact.id: ranking.answerable * chance for fact, chance in ranking.matches}
    if max(chances.values()) < bars.best:
        return []
    return [
        fact
        for place, (fact, _) in enumerate(ranking.matches)
        if (fact.owner == "client" or not place)
        and chances[fact.id] >= (bars.required if fact.required else bars.spare)
        and chances[fact.id] > OVER_RULE * chances.get(fact.follows or "", 0)
    ]
