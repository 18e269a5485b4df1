"""Measures the offline selector on model-labelled questions: python -m benchmarks.selector.run [SPLIT...] [--misses]"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean

import msgspec

from orsim.ledger import Fact, Ledger
from orsim.offline.selector import select

HERE = Path(__file__).parent


class Labelled(msgspec.Struct):
    facts: tuple[Fact, ...]
    questions: dict[str, set[str]]  # The facts that each one asks for: none, if it is off-topic.


class Trial(msgspec.Struct):
    question: str
    wanted: set[str]
    selected: tuple[str, ...]
    described: bool


def ledgers(split: str) -> list[Labelled]:
    return [msgspec.toml.decode(path.read_bytes(), type=Labelled) for path in sorted((HERE / split).rglob("*.toml"))]


def trials(some: Iterable[Labelled]) -> Iterator[Trial]:
    for labelled in some:
        described = any(fact.description for fact in labelled.facts)
        for question, wanted in labelled.questions.items():
            assert wanted <= {fact.id for fact in labelled.facts}, question
            yield Trial(question, wanted, select(Ledger(labelled.facts), question, told=()), described)


def figures(results: list[Trial]) -> dict[str, float]:
    on_topic = [trial for trial in results if trial.wanted]
    found = sum(len(trial.wanted.intersection(trial.selected)) for trial in on_topic)
    early = sum(len(trial.wanted.intersection(trial.selected[:3])) for trial in on_topic)
    wanted = sum(len(trial.wanted) for trial in on_topic)
    return {
        "recall": found / wanted,
        "recall in the first three": early / wanted,
        "precision": found / sum(len(trial.selected) for trial in results),
        "facts per question": mean(len(trial.selected) for trial in results),
        "facts per on-topic question": mean(len(trial.selected) for trial in on_topic),
        "off-topic given nothing": mean(not trial.selected for trial in results if not trial.wanted),
    }


def summary(results: list[Trial]) -> str:
    return ", ".join(
        [f"{len(results)} questions", *(f"{name} {value:.3f}" for name, value in figures(results).items())]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("splits", nargs="*", default=["tuning", "held-out"])
    parser.add_argument("--misses", action="store_true", help="list them; a split read this way is no longer held out")
    options = parser.parse_args()
    for split in options.splits:
        results = list(trials(ledgers(split)))
        for name, kinds in ("all", {True, False}), ("with descriptions", {True}), ("without", {False}):
            print(f"{split}, {name}: {summary([trial for trial in results if trial.described in kinds])}")
        for trial in results if options.misses else ():
            if trial.wanted.difference(trial.selected) or (trial.selected and not trial.wanted):
                print(f"  {trial.question!r}: wanted {sorted(trial.wanted)}, selected {list(trial.selected)}")


if __name__ == "__main__":
    main()
