"""The arena's own layout: task.toml, brief.md, facts.toml and cases/. docs/tasks.md describes it."""

import re
from codecs import BOM_UTF8
from pathlib import PurePosixPath
from typing import Annotated, Any

from msgspec import Meta, Struct

from orsim.ledger import Ledger
from scenarios.files import Files
from scenarios.task import Direction, Size, Task, TaskType
from verifiers.verifier import Verifier, bundled_rules

Finite = Annotated[float, Meta(gt=-1e300, lt=1e300)]


class Manifest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    name: str | None = None  # By default, the folder's.
    scenario: str = "custom"
    problem_class: str = ""
    type: TaskType = "static"
    direction: Direction
    size: Size | None = None
    verifier: str  # A bundled verifier's name, or a Python file beside task.toml.
    terms: dict[str, Any] = {}
    references: dict[str, Finite] = {}
    bounds: dict[str, Finite] = {}  # What no plan can beat, where that is proven.


def load_native(files: Files, source: str) -> Task:
    manifest = files.parse("task.toml", Manifest)
    inputs = {path: data.removeprefix(BOM_UTF8) for path, data in files.under("cases").items()}
    cases = _cases(files, inputs)
    if strays := sorted(manifest.references.keys() - cases.keys()):
        raise files.error("task.toml", f"there is a reference for {strays[0]!r}, but no such case")
    if manifest.references and (bare := sorted(cases.keys() - manifest.references.keys())):
        raise files.error("task.toml", f"case {bare[0]!r} has no reference, though others have")
    entry, code = _verifier_code(files, manifest.verifier)
    plans = files.under("reference")
    return Task(
        name=manifest.name or files.origin.name,
        source=source,
        scenario=manifest.scenario,
        problem_class=manifest.problem_class,
        type=manifest.type,
        direction=manifest.direction,
        size=manifest.size,
        brief=files.text("brief.md"),
        ledger=files.parse("facts.toml", Ledger),
        inputs=inputs,
        references={case: manifest.references.get(case) for case in cases},
        verifier=Verifier(
            protocol="arena",
            files=code | {f"cases/{path}": data for path, data in inputs.items()},
            cases={case: f"cases/{name}" for case, name in cases.items()},
            entry=entry,
            terms=manifest.terms,
            reference_plans={case: plans[f"{case}.json"] for case in cases if f"{case}.json" in plans},
        ),
    )


def _cases(files: Files, inputs: dict[str, bytes]) -> dict[str, str]:
    """Each file or folder in cases/ is a case. Gives its name there, by the case's id."""
    cases: dict[str, str] = {}
    for path in sorted(inputs):
        name, _, within = path.partition("/")
        case = name if within else PurePosixPath(name).stem
        if cases.setdefault(case, name) != name:
            raise files.error("cases", f"{cases[case]} and {name} are both case {case!r}; put them in a folder")
        if name == "brief.md" or not case.isprintable():
            raise files.error(f"cases/{name}", "a case cannot have this name")
    if not cases:
        raise files.error("cases", "a task needs at least one case")
    return cases


def _verifier_code(files: Files, name: str) -> tuple[str, dict[str, bytes]]:
    if re.fullmatch(r"[^./]+\.py", name) and name in files.contents:
        beside = {path: data for path, data in files.contents.items() if re.fullmatch(r"[^/]+\.py", path)}
        return name.removesuffix(".py"), beside
    if code := bundled_rules(name):
        return f"verifiers.rules.{name}", code
    raise files.error("task.toml", f"verifier {name!r} is neither a bundled one nor a Python file in this folder")
