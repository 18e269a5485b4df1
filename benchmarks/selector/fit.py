"""Fits the offline selector's logits: python -m benchmarks.selector.fit [english] [multilingual]

They are fitted to questions that the encoder was not trained on, since it is surer of the others than it should be.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec import structs

from benchmarks.selector.labelled import Labelled, bundled_examples, intents, labelled, reads
from orsim.fishing import subject
from orsim.ledger import Fact
from orsim.offline import scoring
from orsim.offline.embedding import embed, one_thread
from orsim.offline.encoder import Array
from orsim.offline.index import Evidence, Index
from orsim.offline.leave_one_out import examples
from orsim.offline.models import ENGLISH, MULTILINGUAL, Model
from orsim.offline.selector import query_of
from orsim.offline.themes import OBJECTIVE
from orsim.parts import parts

PENALTY = 3  # On the squared weights, with each column scaled to unit spread.
INTENT_PENALTY = 0.1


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


def cases(one: Labelled, model: Model) -> Iterator[tuple[str, Case]]:
    """Each with the setting that it teaches."""
    index = Index(one.facts, one.unanswered, model)
    asked = {question: parts(question) for question in one.questions if reads(model, question)}
    embeddings = embed(model, [text for some in asked.values() for part in some for text in (part.text, part.whole)])
    for question, some in asked.items():
        right = [number for number, fact in enumerate(one.facts) if fact.id in one.questions[question]]
        for part in some:
            evidence = index.evidence(query_of(part.text, part.whole, embeddings), question)
            yield scoring.setting(index), Case(evidence, right, 1 / len(some))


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
    questions = intents(model)
    questions["particular"] = [
        question
        for one in ledgers
        for question, wanted in one.questions.items()
        if reads(model, question) and not _may_ask_for_the_objective(question, one.ledger.named(wanted))
    ]
    rows = {}
    for name, some in questions.items():
        texts = [part.text if subject(part.text) else part.whole for question in some for part in parts(question)]
        rows[name] = [scoring.intent_evidence(text, found.vector) for text, found in embed(model, texts).items()]
    for name in scoring.INTENTS[1:]:
        others, own = [row for kind, some in rows.items() if kind != name for row in some], rows[name]
        choices = [Choice(np.array([0 * row, row]), [0]) for row in others]
        choices += [Choice(np.array([0 * row, row]), [1], (len(others) / len(own)) ** 0.5) for row in own]
        yield f"{name}, {model.name}", logit(choices, np.full(len(own[0]), INTENT_PENALTY))


def _may_ask_for_the_objective(question: str, facts: list[Fact]) -> bool:
    return any(fact.objective for fact in facts) and bool(OBJECTIVE.asked.search(question))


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


def without_examples(one: Labelled) -> Labelled:
    return Labelled(examples(one.ledger) | one.questions, tuple(structs.replace(f, questions=()) for f in one.facts))


def as_examples(one: Labelled) -> Labelled:
    """With its questions made the ledger's examples, each to be left out in turn."""
    asked = one.questions.items()
    facts = (structs.replace(f, questions=tuple(text for text, ids in asked if f.id in ids)) for f in one.facts)
    return Labelled(one.questions, tuple(facts))


def tuning(model: Model) -> list[Labelled]:
    folders = ["english"] if model is ENGLISH else ["chinese", "cross"]
    plain = [without_examples(one) for folder in folders for one in labelled(f"tuning/{folder}")]
    bundled = [*bundled_examples(kept_back=True), *labelled("tuning/bundled")] if model is ENGLISH else []
    rich = [as_examples(one) for one in plain if len(one.questions) > 2 * len(one.facts)]
    return [*plain, *map(with_long_facts, plain[::4]), *rich, *bundled]


def main(names: list[str]) -> None:
    weights = dict(scoring.weights())
    for model in (model for model in (ENGLISH, MULTILINGUAL) if model.name in names or not names):
        ledgers = tuning(model)
        with one_thread():
            fitted = [
                *fit_ranking([case for one in ledgers for case in cases(one, model)]),
                *fit_intents(ledgers, model),
            ]
        weights |= {name: values.tolist() for name, values in fitted}
    lines = (f"{json.dumps(name)}: {json.dumps(values)}" for name, values in sorted(weights.items()))
    scoring.WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1:])
