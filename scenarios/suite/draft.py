"""Turns a recipe and a seed into the files of the own layout."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from random import Random
from string import Template
from typing import Any

import msgspec
import tomli_w
from msgspec import Struct, structs

from scenarios.files import Files
from scenarios.native import PRIVATE, load_native
from scenarios.suite.catalog import Recipe, Scenario
from scenarios.suite.kit import Draw
from scenarios.task import Size, Task, TaskError
from verifiers.verifier import digest_of

BUNDLED_SEED = 0
Table = dict[str, Any]


class Reference(Struct, frozen=True, omit_defaults=True):
    objective: float
    plan: Any = None
    bound: float | None = None


class Stored(Struct, frozen=True):
    digest: str  # Of the terms and data that were solved.
    references: dict[str, Reference]


class Draft(Struct, frozen=True):
    manifest: Table
    brief: str
    ledger: Table
    data: dict[str, bytes]
    references: Mapping[str, Reference] = {}

    @property
    def digest(self) -> str:
        return digest_of(self.manifest["terms"], self.data)

    def files(self) -> dict[str, bytes]:
        known = self.references.items()
        manifest = self.manifest | {
            "references": {case: one.objective for case, one in known},
            "bounds": {case: one.bound for case, one in known if one.bound is not None},
        }
        texts = {"task.toml": tomli_w.dumps(manifest), "facts.toml": tomli_w.dumps(self.ledger), "brief.md": self.brief}
        plans = {f"reference/{case}.json": msgspec.json.encode(one.plan) for case, one in known if one.plan is not None}
        return {path: text.encode() for path, text in texts.items()} | self.data | plans

    def task(self) -> Task:
        return load_native(Files(Path(self.manifest["name"]), self.files()), self.manifest["name"])


def draft(recipe: Recipe, size: Size, seed: int) -> Draft:
    """The task as this seed makes it, with no references yet."""
    manifest, scenario = recipe.manifest(), recipe.scenario
    first: Table = {}
    amended: Table = {}
    facts = facts_of(scenario, manifest.pop("facts"))
    for fact in facts:
        dice = Random(f"{seed} {recipe.name} {fact['id']}")
        first |= choose(fact, size, dice)
        amended |= choose(fact.get("amendment", {}), size, dice)
    terms, data = first | amended, dict[str, bytes]()
    for case in manifest.pop("cases"):
        draw = Draw(recipe.name, case, size == "full", terms, Random(f"{seed} {recipe.name} {size} {case}"))
        data |= {_placed(path, case): made for path, made in scenario.module("generator").generate(draw).items()}
    ledger = {"persona": manifest.pop("persona")} | ledger_of(facts, first, terms)
    brief = Template(Files.read(recipe.folder, "brief.md").text("brief.md")).substitute(first)
    return Draft(heading(scenario, recipe.name) | {"size": size} | manifest | {"terms": terms}, brief, ledger, data)


def stored(recipe: Recipe, size: Size) -> Draft:
    """The task as it is bundled."""
    made, name = draft(recipe, size, BUNDLED_SEED), f"{size}.json"
    kept = Files.read(recipe.folder, name).parse(name, Stored, msgspec.json.decode)
    if kept.digest != made.digest:
        remedy = f"arena task refresh {recipe.name} --size {size}"
        raise TaskError(f"{recipe.folder / name}: these references are for other data; run `{remedy}`")
    return structs.replace(made, references=kept.references)


def store(recipe: Recipe, solved: Draft) -> None:
    kept = Stored(solved.digest, dict(solved.references))
    (recipe.folder / f"{solved.manifest['size']}.json").write_bytes(msgspec.json.encode(kept) + b"\n")


def heading(scenario: Scenario, name: str) -> Table:
    return {"name": name, "scenario": scenario.name, "verifier": scenario.folder.name}


def facts_of(scenario: Scenario, ids: Iterable[str]) -> list[Table]:
    written = Files.read(scenario.folder, "facts.toml").parse("facts.toml", dict[str, Table])
    return [{"id": name} | written[name] for name in ids]


def ledger_of(facts: list[Table], first: Table, final: Table) -> Table:
    """The facts with their figures as first told, and their amendments with the final ones."""
    changes = [{"fact": fact["id"]} | fact["amendment"] for fact in facts if "amendment" in fact]
    return {"facts": [_worded(fact, first) for fact in facts], "amendments": [_worded(one, final) for one in changes]}


def _placed(path: str, case: str) -> str:
    folder, _, rest = path.partition("/")
    return f"{folder}/{case}/{rest}" if folder in PRIVATE["asof"] else f"cases/{case}/{path}"


def _worded(entry: Table, terms: Table) -> Table:
    kept = {key: value for key, value in entry.items() if key not in ("terms", "amendment")}
    return kept | {"text": Template(" ".join(entry["text"].split())).substitute(terms)}


def choose(entry: Table, size: Size, dice: Random) -> Table:
    """A value for each of the terms that a fact or an amendment states."""
    options = entry.get("terms", {}).items()
    return {term: dice.choice(some[size] if isinstance(some, dict) else some) for term, some in options}
