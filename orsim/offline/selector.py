"""Chooses the facts that a question asks for."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from orsim.exchange import Exchange, Selection
from orsim.fishing import is_catch_all, subject
from orsim.ledger import Fact, Ledger
from orsim.offline.embedding import embed, embed_cached, one_thread
from orsim.offline.encoders import Array, unit
from orsim.offline.glossary import glossed
from orsim.offline.index import Index, Query, index_of
from orsim.offline.models import model_for
from orsim.offline.scoring import Ranking, intent, rank
from orsim.offline.themes import EXCEPTION, REFERS_BACK, THEMES
from orsim.parts import MAX_PARTS, Part, parts
from orsim.words import terms


class Bars(NamedTuple):
    fishing: float  # The chance of fishing at which a question is turned away,
    fishing_share: float  # if it is also this share of the chance of an answer. One that fits a fact may sound general.
    answerable: float
    required: float  # For the best fact, and for a runner-up that it would cost a score to miss.


# By whether a ledger has examples, with which a real question stands out more clearly.
BARS = {False: Bars(0.22, 0.6, 0.36, 0.08), True: Bars(0.04, 0.3, 0.25, 0.05)}
MIN_FISHING = 0.22  # Of the words that a bare question refers back to.
MIN_OBJECTIVE = 0.5
# These, like `required`, are bars for the chance that there is an answer and that this fact is it.
MIN_OTHER = 0.2  # For any other runner-up.
MIN_ITEM = 0.3  # For a member of a list to draw a fact of its own.
MIN_REFUSAL = 0.25  # A stray refusal suggests a rule that does not exist.
OVER_RULE = 1.5  # How many times likelier than its rule an exception must be, so that it is not volunteered.
GLOSS_WEIGHT = 0.4
CONTEXT_WEIGHT = 0.35
REFERRED_WEIGHT = 0.8  # Of the context, where a part cannot be understood without it.


def select(
    ledger: Ledger, question: str, brief: str = "", previous: Exchange | None = None, without: str | None = None
) -> Selection:
    """`without` is an example question to leave out of the ledger."""
    if not ledger.facts:
        return Selection(())
    with one_thread():
        index = index_of(ledger.facts, model_for(question, ledger.wording))
        asked, before = parts(question, brief), previous.disclosed if previous else ()
        if previous and len(asked) == 1 and not asked[0].context and _is_follow_up(asked[0].text):
            asked = [asked[0]._replace(context=previous.question)]
        vectors = vectors_of(index, asked, keep=without is not None)
        answers = [_answer(index, part, vectors, before, without) for part in asked]
    # Each part's best fact comes before any part's second best, so that the cap falls on the least wanted.
    facts = chain.from_iterable(zip_longest(*filter(None, answers)))
    chosen = tuple(dict.fromkeys(fact.id for fact in facts if fact))
    return Selection(chosen, too_general=not chosen and None in answers)


def vectors_of(index: Index, asked: Sequence[Part], keep: bool) -> dict[str, Array]:
    """One pass of the model serves the whole message. Items are the first to go from one that is too long."""
    texts = [text for part in asked for text in (part.text, part.context) if text]
    texts = list(dict.fromkeys([*texts, *[item for part in asked for item in part.items][:MAX_PARTS]]))
    vectors = (embed_cached if keep else embed)(index.model, list(map(glossed, texts))) if texts else ()
    return dict(zip(texts, vectors, strict=True))


def query_of(text: str, context: str, vectors: dict[str, Array], weight: float | None = None) -> Query:
    if weight is None:
        weight = REFERRED_WEIGHT if _leans_on_context(text) else CONTEXT_WEIGHT
    vector = unit(vectors[text] + weight * vectors[context]) if context else vectors[text]
    sources = (terms(context), weight / 2), (terms(glossed(text)), GLOSS_WEIGHT), (terms(text), 1.0)
    weights = {term: share for found, share in sources for term in found}
    return Query(text, vector, weights, {term: word for found, _ in sources for term, word in found.items()})


def _is_follow_up(text: str) -> bool:
    return bool(REFERS_BACK.search(text)) and not subject(text) and not EXCEPTION.search(text)


def _leans_on_context(text: str) -> bool:
    return not subject(text) or bool(REFERS_BACK.search(text))


def _answer(
    index: Index, part: Part, vectors: dict[str, Array], before: Sequence[str], without: str | None
) -> list[Fact] | None:
    """None if the part is too general to have an answer."""
    query = query_of(part.text, part.context, vectors)
    if EXCEPTION.search(part.text):
        if subject(EXCEPTION.sub(" ", f"{part.context} {part.text}")):
            facts = _likely(index, rank(index, query, without))
            return [*_exceptions(index, [fact.follows or fact.id for fact in facts[:1]]), *facts]
        return _exceptions(index, before) if before else None
    meant = intent(index.model, part.text, vectors[part.text])
    if meant["objective"] >= MIN_OBJECTIVE and (headline := _headline(index)):
        return headline
    ranking, bars = rank(index, query, without), BARS[index.has_examples]
    vague = not subject(part.text) and not any(theme.asked.search(part.text) for theme in THEMES)
    fishing = vague or meant["fishing"] >= max(bars.fishing, bars.fishing_share * ranking.answerable)
    if is_catch_all(part.text) or (fishing and not _refers_back(index, part, query)):
        return None
    return [*_likely(index, ranking), *_for_items(index, part, vectors, without)]


def _exceptions(index: Index, rules: Sequence[str]) -> list[Fact]:
    return [fact for fact in index.facts if fact.follows in rules]


def _refers_back(index: Index, part: Part, query: Query) -> bool:
    """A bare "Why is that?" is as particular as what it refers to."""
    if not (subject(part.context) and _leans_on_context(part.text)):
        return False
    return intent(index.model, part.context, query.vector)["fishing"] < MIN_FISHING


def _headline(index: Index) -> list[Fact]:
    """It does not depend on how it was asked for, so that other words draw no other terms of the objective."""
    tied = Ledger(index.facts).objectives
    if not tied or tied[0].questions:
        return tied[:1]
    # A ledger without examples may not have been written with its headline first.
    question = "What is the objective, by which plans are compared?"
    ranking = rank(index, query_of(question, "", vectors_of(index, [Part(question)], keep=True)))
    return [next(match.fact for match in ranking.matches if match.fact in tied), tied[0]]


def _likely(index: Index, ranking: Ranking) -> list[Fact]:
    (answerable, ranked), bars = ranking, BARS[index.has_examples]
    chances = {fact.id: chance for fact, chance in ranked}
    matches = [
        (fact, chance * answerable)
        for fact, chance in ranked
        if chance > OVER_RULE * chances.get(fact.follows or "", 0)
    ]
    if not matches or answerable < bars.answerable or matches[0][1] < bars.required:
        return []
    (best, chance), *rest = matches
    return [best] * (best.owner == "client" or chance >= MIN_REFUSAL) + [
        fact
        for fact, chance in rest
        if fact.owner == "client" and chance >= (bars.required if fact.required else MIN_OTHER)
    ]


def _for_items(index: Index, part: Part, vectors: dict[str, Array], without: str | None) -> Iterator[Fact]:
    for item in filter(vectors.__contains__, part.items):
        answerable, [(fact, chance), *_] = rank(index, query_of(item, part.text, vectors, 0.4), without)
        if answerable * chance >= MIN_ITEM and fact.owner == "client":
            yield fact
