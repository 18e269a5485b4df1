"""Turns a recipe and a seed into the files of the own layout."""

from collections.abc import Mapping
from pathlib import Path
from random import Random
from string import Template
from typing import Any

import msgspec
import tomli_w
from msgspec import Struct

from scenarios.files import Files
from scenarios.native import load_native
from scenarios.suite.catalog import Problem, Recipe
from scenarios.suite.facts import Table, recipe_facts, with_examples
from scenarios.suite.kit import Draw
from scenarios.task import Size, Task, Witness
from verifiers.verifier import digest_of

OUTSIDE_THE_CASE = ("future", "development", "truth")


class Reference(Struct, frozen=True, omit_defaults=True):
    objective: float
    plan: Any = None
    bound: float | None = None
    source: str = ""


class Draft(Struct, frozen=True):
    manifest: Table
    brief: str
    ledger: Table
    data: dict[str, bytes]
    references: Mapping[str, Reference] = {}
    witnesses: Mapping[str, Witness] = {}

    @property
    def digest(self) -> str:
        return digest_of(self.manifest["terms"], self.data)

    def files(self) -> dict[str, bytes]:
        known = self.references.items()
        manifest = self.manifest | {
            "references": {case: one.objective for case, one in known},
            "bounds": {case: one.bound for case, one in known if one.bound is not None},
            "sources": {case: one.source for case, one in known if one.source},
        }
        texts = {"task.toml": tomli_w.dumps(manifest), "facts.toml": tomli_w.dumps(self.ledger), "brief.md": self.brief}
        plans = {f"reference/{case}.json": one.plan for case, one in known if one.plan is not None}
        plans |= {f"witnesses/{fact}.json": witness for fact, witness in self.witnesses.items()}
        encoded = {path: msgspec.json.encode(plan) for path, plan in plans.items()}
        return {path: text.encode() for path, text in texts.items()} | self.data | encoded

    def task(self) -> Task:
        return load_native(Files(Path(self.manifest["name"]), self.files()), self.manifest["name"])


def draft(recipe: Recipe, size: Size, seed: int) -> Draft:
    """The task as this seed makes it, with no references yet."""
    manifest, generator, key = recipe.manifest(), recipe.problem.module("generator"), f"{seed} {recipe.name}"
    facts = recipe_facts(recipe, size, seed)
    manifest = {name: value for name, value in manifest.items() if name not in ("facts", "denied")}
    papers = Files.read(recipe.folder, *(path.name for path in recipe.folder.glob("*.md")))
    texts = {path: Template(papers.text(path)).substitute(facts.first_terms) for path in papers.contents}
    brief = texts.pop("brief.md")

    def draw(case: str) -> Draw:
        dice = Random(f"{key} {size} {case}"), Random(f"{key} {size}")
        return Draw(recipe.name, case, size == "full", facts.terms, *dice)

    common = {path: text.encode() for path, text in texts.items()}
    common |= generator.common(draw("")) if hasattr(generator, "common") else {}
    data = {f"cases/{path}": content for path, content in common.items()}
    for case in manifest.pop("cases"):
        data |= {_placed(path, case): made for path, made in generator.generate(draw(case)).items()}
    ledger = {"persona": manifest.pop("persona")} | with_examples(recipe, facts.ledger)
    manifest |= {"size": size, "common": sorted({path.partition("/")[0] for path in common}), "terms": facts.terms}
    return Draft(heading(recipe.problem, recipe.name) | manifest, brief, ledger, data)


def heading(problem: Problem, name: str) -> Table:
    return {"name": name, "scenario": problem.scenario, "verifier": problem.name}


def _placed(path: str, case: str) -> str:
    folder, _, rest = path.partition("/")
    return f"{folder}/{case}/{rest}" if folder in OUTSIDE_THE_CASE else f"cases/{case}/{path}"
