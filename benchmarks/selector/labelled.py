"""The labelled questions, and the ledgers that they are put to."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

import msgspec
from msgspec import structs

from orsim.ledger import Fact, Ledger
from orsim.offline.leave_one_out import examples
from orsim.offline.models import MULTILINGUAL, Model
from orsim.words import is_chinese
from scenarios.suite.catalog import recipes
from scenarios.suite.facts import recipe_facts, with_examples
from scenarios.suite.stored import BUNDLED_SEED

HERE = Path(__file__).parent
KEPT_BACK = 8  # One in so many of the bundled examples is kept from the encoder, for fitting the logits.


class Labelled(msgspec.Struct):
    questions: dict[str, set[str]]  # The facts that each one asks for: none, if the ledger has no answer.
    facts: tuple[Fact, ...] = ()  # A file without any is named after a bundled task, or one in ../english.
    brief: str = ""
    name: str = ""
    unanswered: tuple[str, ...] = ()

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.facts, unanswered=self.unanswered)


def labelled(folder: str) -> Iterator[Labelled]:
    return map(_read, sorted((HERE / folder).glob("*.toml")))


def bundled_examples(kept_back: bool) -> Iterator[Labelled]:
    for one in (_bundled(recipe.name) for recipe in recipes()):
        asked = examples(one.ledger) | {question: set() for question in one.unanswered}
        chosen = {text: ids for text, ids in asked.items() if kept_back == (crc32(text.encode()) % KEPT_BACK == 0)}
        yield structs.replace(one, questions=chosen)


def intents(model: Model) -> dict[str, list[str]]:
    written = tomllib.loads((HERE / "training/intents.toml").read_text())
    return {name: [text for text in texts if reads(model, text)] for name, texts in written.items()}


def reads(model: Model, text: str) -> bool:
    return model is MULTILINGUAL or not is_chinese(text)


def _read(path: Path) -> Labelled:
    found = msgspec.toml.decode(path.read_bytes(), type=Labelled)
    if not found.facts:
        ledger = _read(path.parents[1] / "english" / path.name) if path.parent.name == "cross" else _bundled(path.stem)
        found = structs.replace(ledger, questions=found.questions)
    if unknown := set().union(*found.questions.values()) - {fact.id for fact in found.facts}:
        raise ValueError(f"{path}: no fact is called {min(unknown)}")
    return structs.replace(found, name=path.stem)


def _bundled(name: str) -> Labelled:
    [recipe] = recipes(name)
    facts = recipe_facts(recipe, "demo", BUNDLED_SEED)
    ledger = msgspec.convert(with_examples(recipe, facts.ledger), Ledger)
    return Labelled({}, ledger.facts, (recipe.folder / "brief.md").read_text(), name, ledger.unanswered)
