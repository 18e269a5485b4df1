"""The arena's own layout: task.toml, brief.md, facts.toml and cases/. docs/tasks.md describes it."""

import json
import re
from codecs import BOM_UTF8
from pathlib import PurePosixPath
from typing import Annotated, Any

from msgspec import Meta, Struct

from orsim.ledger import Ledger
from scenarios.files import Files
from scenarios.references import Finite, mismatch
from scenarios.task import Direction, Size, Task, TaskType, Witness
from verifiers.verifier import Verifier, bundled_rules, digest_of

RESERVED = ("brief.md", "instructions.md", "notices.md", "state.json", "rounds")  # The arena's own, in /input.
PRIVATE = {"static": (), "rolling": ("future",), "asof": ("future", "development")}


class Manifest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    name: str | None = None  # By default, the folder's.
    scenario: str = "custom"
    problem_class: str = ""
    type: TaskType = "static"
    direction: Direction
    size: Size | None = None
    verifier: str  # A bundled verifier's name, or a Python file beside task.toml.
    common: tuple[str, ...] = ()  # The files and folders in cases/ that are no case, but go with all of them.
    terms: dict[str, Any] = {}
    decision_seconds: Annotated[float, Meta(gt=0, lt=1e6)] = 60  # An as-of program's time at each date.
    references: dict[str, Finite] = {}
    bounds: dict[str, Finite] = {}  # What no plan can beat, where that is proven.
    sources: dict[str, str] = {}  # Where each reference came from.
    guessable: bool = False  # Set by `task generate` when it is given a small seed.


def load_native(files: Files, source: str) -> Task:
    manifest = files.parse("task.toml", Manifest)
    data = {folder: _data(files, folder) for folder in ("cases", *PRIVATE[manifest.type])}
    if absent := sorted({*manifest.common} - {path.partition("/")[0] for path in data["cases"]}):
        raise files.error("task.toml", f"`common` names {absent[0]!r}, which is not in cases/")
    paths = {folder: _cases(files, folder, contents, manifest.common) for folder, contents in data.items()}
    data["truth"] = _data(files, "truth")
    cases = paths["cases"]
    for folder, own in paths.items():
        if odd := sorted(own.keys() ^ cases.keys()):
            raise files.error(folder, f"case {odd[0]!r} must be in both cases/ and {folder}/")
    if manifest.references and (cause := mismatch(manifest.references, cases)):
        raise files.error("task.toml", cause)
    staged = {f"{folder}/{path}": content for folder in data for path, content in data[folder].items()}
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
        ledger=_ledger(files, manifest.type),
        inputs=data["cases"],
        other_data=digest_of(None, staged) if PRIVATE[manifest.type] else "",
        references={case: manifest.references.get(case) for case in cases},
        verifier=Verifier(
            protocol="arena",
            type=manifest.type,
            files=code | staged,
            cases=cases,
            futures=paths.get("future", {}),
            development=paths.get("development", {}),
            decision_seconds=manifest.decision_seconds,
            entry=entry,
            terms=manifest.terms,
            reference_plans={case: plans[f"{case}.json"] for case in cases if f"{case}.json" in plans},
        ),
        witnesses={
            path.removesuffix(".json"): files.parse(f"witnesses/{path}", Witness, json.loads)
            for path in files.under("witnesses")
        },
        guessable=manifest.guessable,
    )


def _data(files: Files, folder: str) -> dict[str, bytes]:
    return {path: data.removeprefix(BOM_UTF8) for path, data in files.under(folder).items()}


def _cases(files: Files, folder: str, contents: dict[str, bytes], common: tuple[str, ...]) -> dict[str, str]:
    """Each file or folder in `folder` is a case. Gives its path, by the case's id."""
    cases: dict[str, str] = {}
    for name, _, within in (path.partition("/") for path in sorted(contents)):
        case, path = name if within else PurePosixPath(name).stem, f"{folder}/{name}"
        if name in RESERVED or not case.isprintable():
            raise files.error(path, "a case cannot have this name")
        if name not in common and cases.setdefault(case, path) != path:
            raise files.error(folder, f"{cases[case]} and {path} are both case {case!r}; put them in a folder")
    if not cases:
        raise files.error(folder, "a task of this type needs at least one case here")
    return cases


def _ledger(files: Files, type: TaskType) -> Ledger:
    """An amendment that could never take effect is refused: the verifier would hold agents to it all the same."""
    ledger = files.parse("facts.toml", Ledger)
    for amendment in ledger.amendments:
        if type == "rolling" and (amendment.round or 0) < 2:
            raise files.error(
                "facts.toml", f"the amendment of {amendment.fact!r} needs a round, the second or a later one"
            )
        if type != "rolling" and amendment.round is not None:
            raise files.error("facts.toml", f"the amendment of {amendment.fact!r} has a round, but this task has none")
    return ledger


def _verifier_code(files: Files, name: str) -> tuple[str, dict[str, bytes]]:
    if re.fullmatch(r"[^./]+\.py", name) and name in files.contents:
        beside = {path: data for path, data in files.contents.items() if re.fullmatch(r"[^/]+\.py", path)}
        return name.removesuffix(".py"), beside
    if code := bundled_rules(name):
        return f"verifiers.rules.{name}", code
    raise files.error("task.toml", f"verifier {name!r} is neither a bundled one nor a Python file in this folder")
