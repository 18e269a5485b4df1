"""What the package keeps of a bundled task: not its data, but the plans that took long to find."""

import gzip
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from scenarios.suite.catalog import Recipe
from scenarios.suite.draft import Draft, Reference, draft
from scenarios.suite.facts import recipe_facts
from scenarios.task import Size, TaskError, Witness

BUNDLED_SEED = 0


class Stored(Struct, frozen=True):
    digest: str = ""  # Of the terms and data that were solved.
    references: dict[str, Reference] = {}
    witnesses: dict[str, Witness] = {}


class Summary(Struct, frozen=True):
    name: str
    scenario: str
    type: str
    cases: int
    problem_class: str
    facts: int
    bound_gap: float | None  # The widest of its cases' at full size, as a share of the reference.


def bundled_draft(recipe: Recipe, size: Size, stale: bool = False) -> Draft:
    """The task as it is bundled. With `stale`, its plans may be for other data."""
    made, kept = draft(recipe, size, BUNDLED_SEED), _read(recipe, size)
    if kept.digest != made.digest and not stale:
        remedy = f"arena task refresh {recipe.name} --size {size}"
        raise TaskError(f"{_path(recipe, size)}: these references are for other data; run `{remedy}`")
    references = {case: one for case, one in kept.references.items() if case in recipe.manifest()["cases"]}
    if len(references) < len(recipe.manifest()["cases"]):
        return made
    # An episode's old decisions would break some rule on any other data, which would pass for evidence.
    trusted = kept.digest == made.digest or made.manifest["type"] == "static"
    return structs.replace(made, references=references, witnesses=kept.witnesses if trusted else {})


def store(recipe: Recipe, solved: Draft) -> None:
    kept = msgspec.json.encode(Stored(solved.digest, dict(solved.references), dict(solved.witnesses)))
    _path(recipe, solved.manifest["size"]).write_bytes(gzip.compress(kept, mtime=0))


def summary(recipe: Recipe) -> Summary:
    said, references = recipe.manifest(), _read(recipe, "full").references.values()
    facts = recipe_facts(recipe, "full", BUNDLED_SEED).ledger["facts"]
    gaps = [abs(1 - one.bound / one.objective) for one in references if one.bound is not None]
    gap = max(gaps) if len(gaps) == len(said["cases"]) else None
    kind = recipe.problem.scenario, said["type"], len(said["cases"]), said["problem_class"]
    return Summary(recipe.name, *kind, len(facts), gap)


def _read(recipe: Recipe, size: Size) -> Stored:
    path = _path(recipe, size)
    return msgspec.json.decode(gzip.decompress(path.read_bytes()), type=Stored) if path.exists() else Stored()


def _path(recipe: Recipe, size: Size) -> Path:
    return recipe.folder / f"{size}.json.gz"
