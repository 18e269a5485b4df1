"""A problem's facts as they are written, and as a seed makes them: which rules apply, and with what figures."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from random import Random
from string import Template
from typing import Any, NamedTuple

from msgspec import Struct

from scenarios.files import Files
from scenarios.suite.catalog import Problem, Recipe
from scenarios.suite.inside.interview import Phrase
from scenarios.task import Size

Table = dict[str, Any]


class Examples(Struct, frozen=True, forbid_unknown_fields=True):
    facts: dict[str, list[str]]  # The questions that each fact answers.
    unanswered: list[str]


class Drawn(NamedTuple):
    ledger: Table
    first_terms: Table
    terms: Table  # As finally amended.


@cache
def written(problem: Problem) -> dict[str, Table]:
    return Files.read(problem.folder, "facts.toml").parse("facts.toml", dict[str, Table])


@cache
def examples(folder: Path) -> Examples:
    return Files.read(folder, "questions.toml").parse("questions.toml", Examples)


def with_examples(recipe: Recipe, ledger: Table) -> Table:
    """A task may have examples besides its problem's, since what one client can answer another cannot."""
    asked = [examples(one) for one in (recipe.problem.folder, recipe.folder) if (one / "questions.toml").exists()]
    facts = [
        fact | {"questions": [question for some in asked for question in some.facts.get(fact["id"], [])]}
        for fact in ledger["facts"]
    ]
    return ledger | {"facts": facts, "unanswered": [question for some in asked for question in some.unanswered]}


def facts_of(problem: Problem, ids: Iterable[str] | None) -> list[Table]:
    return [{"id": name} | written(problem)[name] for name in ids or written(problem)]


def drawn(facts: list[Table], size: Size, seed: str, denied: int = 0) -> Drawn:
    """`denied` is how many of the facts that have a denial this client denies."""
    off = Random(seed).sample([fact["id"] for fact in facts if "denial" in fact], denied)
    first: Table = {}
    amended: Table = {}
    chosen = []
    for fact in facts:
        if fact.get("follows") in off:
            continue
        dice = Random(f"{seed} {fact['id']}")
        if fact["id"] in off:
            fact = _without(fact, "terms", "rules", "objective", "cue") | {"text": fact["denial"]}
        elif "variants" in fact:
            fact = fact | dice.choice([{}, *fact["variants"]])
        first |= _figures(fact, size, dice)
        amended |= _figures(fact.get("amendment", {}), size, dice)
        chosen.append(fact)
    terms = first | amended
    changes = [{"fact": fact["id"]} | fact["amendment"] for fact in chosen if "amendment" in fact]
    ledger = {"facts": [_worded(one, first) for one in chosen], "amendments": [_worded(one, terms) for one in changes]}
    return Drawn(ledger, first, terms)


def recipe_facts(recipe: Recipe, size: Size, seed: int) -> Drawn:
    manifest = recipe.manifest()
    return drawn(
        facts_of(recipe.problem, manifest.get("facts")), size, f"{seed} {recipe.name}", manifest.get("denied", 0)
    )


def phrases(problem: Problem) -> Iterator[Phrase]:
    """Every wording that states a term, with the values that each of its terms may have."""
    for fact in written(problem).values():
        for entry in fact, *(fact | variant for variant in fact.get("variants", [])), fact.get("amendment", {}):
            if terms := entry.get("terms"):
                sizes = {term: some.values() if isinstance(some, dict) else [some] for term, some in terms.items()}
                choices = {term: [value for some in lists for value in some] for term, lists in sizes.items()}
                yield Phrase(_one_line(entry["text"]), choices)


def _figures(entry: Table, size: Size, dice: Random) -> Table:
    options = entry.get("terms", {}).items()
    return {term: dice.choice(some[size] if isinstance(some, dict) else some) for term, some in options}


def _worded(entry: Table, terms: Table) -> Table:
    def filled(text: str) -> str:
        return Template(_one_line(text)).substitute(terms)

    worded = _without(entry, "terms", "amendment", "denial", "variants") | {"text": filled(entry["text"])}
    return worded | ({"cue": {key: filled(text) for key, text in entry["cue"].items()}} if "cue" in entry else {})


def _without(entry: Table, *keys: str) -> Table:
    return {key: value for key, value in entry.items() if key not in keys}


def _one_line(text: str) -> str:
    return " ".join(text.split())
