"""Fits the offline selector's weights to the tuning split, and cross-validates: python -m benchmarks.selector.fit"""

import argparse
from collections.abc import Iterator
from statistics import fmean
from unittest.mock import patch

import numpy as np

from benchmarks.selector.run import Labelled, Trial, ledgers, summary, trials
from orsim.ledger import Ledger
from orsim.offline import scoring
from orsim.offline.embedding import embed_for_good
from orsim.offline.encoders import Array
from orsim.offline.parts import parts
from orsim.offline.selector import select
from orsim.offline.vocabulary import GLOSSARY

FOLDS = 5
PENALTY = 1  # On the squared weights, with each column scaled to unit spread.

Choice = tuple[Array, int]  # A row of evidence for each option, and the option that is right.


def fit(some: list[Labelled]) -> dict[str, tuple[float, ...]]:
    """Labels do not say which part of a question asks for which fact, so compound questions are left out."""
    which_fact: list[Choice] = []
    on_topic: list[Choice] = []
    for labelled in some:
        names = [fact.id for fact in labelled.facts]
        for question, wanted in labelled.questions.items():
            asked = [part.text for part in parts(question) if not part.aside]
            for text in asked if not wanted or len(wanted) == len(asked) == 1 else ():
                found = scoring.evidence(labelled.facts, text)
                which_fact += [(found.which_fact, names.index(name)) for name in wanted]
                on_topic.append((np.array([0 * found.on_topic, found.on_topic]), len(wanted)))
    return {"WHICH_FACT": logit(which_fact), "ON_TOPIC": logit(on_topic)}


def logit(choices: list[Choice]) -> tuple[float, ...]:
    """The likeliest weights of a conditional logit, by Newton's method with half steps."""
    spread = np.concatenate([rows[rows.any(axis=1)] for rows, _ in choices]).std(axis=0)
    penalty = PENALTY * np.diag(spread**2)
    weights = np.zeros(len(spread))
    for _ in range(40):
        slope, curvature = -penalty @ weights, penalty.copy()
        for rows, right in choices:
            odds = np.exp(rows @ weights)
            chances = odds / odds.sum()
            centred = rows - chances @ rows
            slope += centred[right]
            curvature += centred.T * chances @ centred
        weights += np.linalg.solve(curvature, slope) / 2
    return tuple(weights.round(1).tolist())


def cross_validated(some: list[Labelled]) -> Iterator[Trial]:
    """Each ledger is answered with weights that were fitted without it."""
    for fold in range(FOLDS):
        weights = fit([labelled for number, labelled in enumerate(some) if number % FOLDS != fold])
        with patch.multiple(scoring, **weights):
            results = list(trials(some[fold::FOLDS]))
        yield from results


def unanswerable(some: list[Labelled]) -> Iterator[bool]:
    """Whether a question draws nothing, as it should, once its one fact is taken out of the ledger."""
    for labelled in some:
        for question, wanted in labelled.questions.items():
            if len(wanted) == 1:
                rest = tuple(fact for fact in labelled.facts if fact.id not in wanted)
                yield not select(Ledger(rest), question, told=())


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    tuning = ledgers("tuning")
    with patch.object(scoring, "embed", embed_for_good):  # Only the first run need embed the questions.
        for name, weights in fit(tuning).items():
            print(f"{name} = {weights}")
        print(f"cross-validated: {summary(list(cross_validated(tuning)))}")
        print(f"given nothing when the ledger lacks the answer: {fmean(unanswerable(tuning)):.3f}")
        with patch.dict(GLOSSARY, clear=True):  # It was written with some of these questions in view.
            print(f"without the glossary: {summary(list(cross_validated(tuning)))}")


if __name__ == "__main__":
    main()
