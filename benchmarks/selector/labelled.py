"""The labelled questions, and the ledgers that they are put to."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from orsim.ledger import Fact, Ledger
from scenarios.load import load_task

HERE = Path(__file__).parent


class Labelled(msgspec.Struct):
    questions: dict[str, set[str]]  # The facts that each one asks for: none, if the ledger has no answer.
    facts: tuple[Fact, ...] = ()  # A file without any is named after a bundled task.
    brief: str = ""
    name: str = ""

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.facts)


def labelled(folder: str) -> Iterator[Labelled]:
    for path in sorted((HERE / folder).glob("*.toml")):
        found = msgspec.toml.decode(path.read_bytes(), type=Labelled)
        found = msgspec.structs.replace(found, name=path.stem) if found.facts else bundled(path.stem, found.questions)
        if unknown := set().union(*found.questions.values()) - {fact.id for fact in found.facts}:
            raise ValueError(f"{path}: no fact is called {min(unknown)}")
        yield found


def bundled(name: str, questions: dict[str, set[str]]) -> Labelled:
    task = load_task(name, "demo")
    return Labelled(questions, task.ledger.facts, task.brief, name)
