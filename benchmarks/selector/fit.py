"""Fits the offline selector's weights to the tuning questions: python -m benchmarks.selector.fit"""

import json
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec import structs

from benchmarks.selector.labelled import HERE, Labelled, labelled
from orsim.fishing import subject
from orsim.ledger import Fact
from orsim.offline import scoring
from orsim.offline.embedding import embed_cached, one_thread
from orsim.offline.encoders import Array
from orsim.offline.glossary import glossed
from orsim.offline.index import Evidence, Index
from orsim.offline.leave_one_out import examples
from orsim.offline.models import ENGLISH, MULTILINGUAL, Model
from orsim.offline.selector import query_of, vectors_of
from orsim.offline.themes import OBJECTIVE
from orsim.parts import parts
from orsim.words import is_chinese

GENERAL = tomllib.loads((HERE / "tuning/intents.toml").read_text())
GENERAL["fishing"] += chain(*tomllib.loads((HERE / "tuning/fishing.toml").read_text()).values())
PENALTY = 3  # On the squared weights, with each column scaled to unit spread.
INTENT_PENALTY = 0.1
EXAMPLE = 0.15  # How much an example counts. Authors make theirs differ, so one that is left out is unusually hard.
LIKE_AN_AGENT = 4  # How much a question counts that was written to a brief, as an agent's are.
CHINESE = 2  # How much more one to a Chinese ledger counts, as they are few.
TAKEN_OUT = 0.25  # How much a question counts as unanswerable when its facts are taken out of the ledger.


class Choice(NamedTuple):
    options: Array  # A row of evidence for each.
    right: list[int]  # Any of these will do, since a label does not say which part of a question asks for which fact.
    weight: float = 1


class Case(NamedTuple):
    evidence: Evidence
    right: list[int]
    weight: float = 1


def logit(choices: list[Choice], penalty: Array) -> Array:
    """The likeliest weights of a conditional logit, by Newton's method with half steps."""
    rows = np.concatenate([choice.options for choice in choices])
    sizes = [len(choice.options) for choice in choices]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(choices)), sizes)
    right = np.concatenate([np.isin(np.arange(len(choice.options)), choice.right) for choice in choices])
    counts = np.array([choice.weight for choice in choices])[owner]
    weights = np.zeros(rows.shape[1])
    for _ in range(16):
        odds = np.exp(rows @ weights)
        chances, wanted = (some / np.add.reduceat(some, starts)[owner] for some in (odds, odds * right))
        centred = rows - np.add.reduceat(chances[:, None] * rows, starts)[owner]
        slope = (counts * wanted) @ centred - penalty * weights
        spread = (centred * np.sqrt(counts * chances)[:, None]).astype(np.float32)
        weights += np.linalg.solve(spread.T @ spread + np.diag(penalty), slope) / 2
    return weights.round(3)


def scaled_logit(choices: list[Choice]) -> Array:
    rows = np.concatenate([choice.options[choice.options.any(axis=1)] for choice in choices])
    return logit(choices, PENALTY * rows.var(axis=0) + 1e-3)


def cases(
    facts: tuple[Fact, ...], questions: dict[str, set[str]], model: Model, worth: float
) -> Iterator[tuple[str, Case]]:
    """Each with the setting that it teaches."""
    index = Index(facts, model)
    for question, wanted in questions.items():
        vectors = vectors_of(index, asked := parts(question), keep=True)
        right = [number for number, fact in enumerate(facts) if fact.id in wanted]
        weight = EXAMPLE if any(question in fact.questions for fact in facts) else worth
        for part in asked:
            query = query_of(part.text, part.whole, vectors)
            yield scoring.setting(index), Case(index.evidence(query, question), right, weight / len(asked))
            if len(asked) == len(right) == 1:
                evidence = index.evidence(query, question, absent=right[0])
                yield scoring.setting(index), Case(evidence, [], weight * TAKEN_OUT)


def all_cases(ledgers: list[Labelled], model: Model) -> Iterator[tuple[str, Case]]:
    for one in ledgers:
        questions = examples(one.ledger) | one.questions
        questions = {text: ids for text, ids in questions.items() if model is MULTILINGUAL or not is_chinese(text)}
        worth = LIKE_AN_AGENT if one.brief else 1
        worth *= CHINESE if is_chinese(one.ledger.wording) else 1
        yield from cases(tuple(structs.replace(fact, questions=()) for fact in one.facts), questions, model, worth)
        if examples(one.ledger):
            yield from cases(one.facts, questions, model, worth)


def fit_ranking(found: list[tuple[str, Case]]) -> Iterator[tuple[str, Array]]:
    settings = defaultdict(list)
    for setting, case in found:
        settings[setting].append(case)
    for setting, some in settings.items():
        which = scaled_logit([Choice(case.evidence.facts, case.right, case.weight) for case in some if case.right])
        yield f"which fact, {setting}", which
        rows = [scoring.answer_evidence(case.evidence, scoring.softmax(case.evidence.facts @ which)) for case in some]
        choices = [
            Choice(np.array([0 * row, row]), [int(bool(case.right))], case.weight)
            for row, case in zip(rows, some, strict=True)
        ]
        yield f"answerable, {setting}", scaled_logit(choices)


def fit_intents(ledgers: list[Labelled], model: Model) -> Iterator[tuple[str, Array]]:
    """Each is fitted against the questions on a particular fact."""
    particular = [
        question
        for one in ledgers
        for question, wanted in (examples(one.ledger) | one.questions).items()
        if (wanted or one.brief or one.name in PLAYED)
        and not _may_ask_for_the_objective(question, one.ledger.named(wanted))
    ]

    def rows(questions: list[str]) -> list[Array]:
        asked = [
            part.whole if not subject(part.text) else part.text for question in questions for part in parts(question)
        ]
        texts = [text for text in dict.fromkeys(asked) if model is MULTILINGUAL or not is_chinese(text)]
        return list(map(scoring.intent_evidence, texts, embed_cached(model, list(map(glossed, texts)))))

    for name in scoring.INTENTS[1:]:
        others = rows([*particular, *(text for kind, texts in GENERAL.items() if kind != name for text in texts)])
        own = rows(GENERAL[name])
        choices = [Choice(np.array([0 * row, row]), [0]) for row in others]
        choices += [Choice(np.array([0 * row, row]), [1], (len(others) / len(own)) ** 0.5) for row in own]
        yield f"{name}, {model.name}", logit(choices, np.full(len(own[0]), INTENT_PENALTY))


def _may_ask_for_the_objective(question: str, facts: list[Fact]) -> bool:
    return any(fact.objective for fact in facts) and bool(OBJECTIVE.asked.search(question))


PLAYED = {path.stem for path in HERE.glob("tuning/[pb]*/*.toml")}


def with_long_facts(one: Labelled) -> Labelled:
    """With its facts run together in sixes, since those of the public benchmark are that long."""
    groups = [one.facts[at : at + 6] for at in range(0, len(one.facts), 6)]
    long = [
        Fact(f"{at}", " ".join(f"{fact.description} {fact.text}" for fact in some))
        for at, some in enumerate(groups[:2])
    ]
    names = {fact.id: merged.id for merged, some in zip(long, groups, strict=False) for fact in some}
    questions = {question: {names.get(name, name) for name in wanted} for question, wanted in one.questions.items()}
    return Labelled(questions, (*long, *one.facts[12:]))


def tuning(model: Model) -> list[Labelled]:
    """The multilingual model needs few English ledgers."""
    english, played = list(labelled("tuning/english")), [*labelled("tuning/played"), *labelled("tuning/bundled")]
    own = english if model is ENGLISH else [*english[::3], *labelled("tuning/chinese")]
    consulted = labelled("tuning/consulted" if model is ENGLISH else "tuning/cross")
    return [*played, *consulted, *own, *map(with_long_facts, own[::4])]


def main() -> None:
    weights: dict[str, Array] = {}
    with one_thread():
        for model in ENGLISH, MULTILINGUAL:
            weights.update(fit_ranking(list(all_cases(tuning(model), model))))
            weights.update(fit_intents(tuning(model), model))
    lines = (f"{json.dumps(name)}: {json.dumps(values.tolist())}" for name, values in sorted(weights.items()))
    scoring.WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
