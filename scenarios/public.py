"""The public OR-License benchmark's layout. docs/public-benchmark.md describes it."""

import json
import re
from codecs import BOM_UTF8
from pathlib import Path

from msgspec import Struct, field

from scenarios.files import Files
from scenarios.native import Finite
from scenarios.public_ledger import read_ledger
from scenarios.task import Direction, Skipped, Task, TaskType
from verifiers.verifier import Verifier

PROGRAM = "problem/input/program"
CASES = "problem/input/testdata"
GROUPS = "problem/evaluation_groups.json"
PARTS = ("task.toml", "problem/brief.md", PROGRAM, CASES, GROUPS, "simulator", "scenario")


class _Heading(Struct):
    objective_direction: Direction
    type: TaskType = "static"


class _Metadata(Struct):
    industry: str = "public"
    problem_class: str = ""


class _Reference(Struct):
    objectives: dict[str, Finite] = {}


class _Manifest(Struct):
    task: _Heading
    metadata: _Metadata = field(default_factory=_Metadata)
    reference: _Reference = field(default_factory=_Reference)


class _Groups(Struct):
    groups: dict[str, tuple[str, ...]] = {}


def is_public(folder: Path) -> bool:
    return (folder / "problem").is_dir()


def load_public(folder: Path) -> Task | Skipped:
    files = Files.read(folder, *PARTS)
    manifest = files.parse("task.toml", _Manifest)
    if manifest.task.type != "static":
        return Skipped(folder.name, f"{manifest.task.type} tasks in the public layout are not read yet")
    cases = _cases(files)
    ledger = read_ledger(files)
    for module in "verifier", "evaluator":
        files.text(f"{PROGRAM}/{module}.py")
    staged = {f"private/program/{path}": data for path, data in files.under(PROGRAM).items()}
    staged |= {f"private/inputs/{case}.json": data for case, data in cases.items()}
    return Task(
        name=folder.name,
        source=str(folder),
        scenario=manifest.metadata.industry,
        problem_class=manifest.metadata.problem_class,
        direction=manifest.task.objective_direction,
        brief=files.text("problem/brief.md"),
        ledger=ledger,
        inputs={f"{case}.json": data for case, data in cases.items()},
        references={case: manifest.reference.objectives.get(case) for case in cases},
        groups=files.parse(GROUPS, _Groups, json.loads).groups if GROUPS in files.contents else {},
        verifier=Verifier(
            protocol="public",
            files=staged,
            cases={case: f"private/inputs/{case}.json" for case in cases},
            entry="private/program",
            anchors=frozenset(rule for fact in ledger.facts for rule in fact.rules),
        ),
    )


def _cases(files: Files) -> dict[str, bytes]:
    found = {name: data for name, data in files.under(CASES).items() if re.fullmatch(r"[^/]+\.json", name)}
    if not found:
        raise files.error(CASES, "a task needs at least one case")
    return {name.removesuffix(".json"): found[name].removeprefix(BOM_UTF8) for name in sorted(found)}
