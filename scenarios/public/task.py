"""Reads one public task's folder."""

import json
import math
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from scenarios.files import Files
from scenarios.public.data import digest_mounts, for_agent, for_judge
from scenarios.public.instructions import instructions
from scenarios.public.ledger import read_ledger
from scenarios.references import Finite, mismatch
from scenarios.task import Direction, Skipped, Task, TaskType
from verifiers.verifier import Verifier, digest_of

PROGRAM = "problem/input/program"
CASES = "problem/input/testdata"
GROUPS = "problem/evaluation_groups.json"
# The files that hold an expert's objective in each round, and the key that it has there.
EXPERT_VALUES = {"_expert_objective_reference.json": "primary_objective", "_expert_fixed_objectives.json": "objective"}
POLICY = "_model_review_policy.json"
# Only these are read: real tasks keep stray copies of their verifiers beside their cases.
PARTS = ("task.toml", "problem/brief.md", PROGRAM, CASES, GROUPS, "simulator", "scenario", "public/input")


class _Heading(Struct):
    objective_direction: Direction
    type: TaskType = "static"


class _Metadata(Struct):
    industry: str = "public"
    problem_class: str = ""


class _Environment(Struct):
    solvers: list[str] = []


class _Expert(Struct):
    command: list[str] = []


class _Reference(Struct):
    objectives: dict[str, Finite] = {}


class Manifest(Struct):
    task: _Heading
    metadata: _Metadata = field(default_factory=_Metadata)
    environment: _Environment = field(default_factory=_Environment)
    expert: _Expert = field(default_factory=_Expert)
    reference: _Reference = field(default_factory=_Reference)


class _Groups(Struct):
    groups: dict[str, tuple[str, ...]] = {}


class _ExpertValues(Struct):
    epochs: list[dict[str, Any]] | dict[str, dict[str, Any]]


def is_public(folder: Path) -> bool:
    return (folder / "problem").is_dir()


def load_public(folder: Path) -> Task | Skipped:
    manifest = Files.read(folder, "task.toml").parse("task.toml", Manifest)
    type = manifest.task.type
    if type == "asof":  # Its `evaluate` gives a constant, so judging it here would report a false score.
        solvers = " or ".join(manifest.environment.solvers).upper() or "a commercial solver"
        return Skipped(folder.name, f"it needs its authors' backtester and market data, and a licence for {solvers}")
    if isinstance(mounts := for_agent(folder, type), Skipped):
        return mounts
    files = Files.read(folder, *PARTS)
    cases, ledger = _cases(files, type), read_ledger(files)
    verifier = _verifier(files, type, cases, frozenset(rule for fact in ledger.facts for rule in fact.rules))
    revealed = {path: data for path, data in verifier.files.items() if type == "rolling" and not path.endswith(".py")}
    return Task(
        name=folder.name,
        source=str(folder),
        scenario=manifest.metadata.industry,
        problem_class=manifest.metadata.problem_class,
        type=type,
        direction=manifest.task.objective_direction,
        brief=files.text("problem/brief.md"),
        ledger=ledger,
        instructions=instructions(verifier, mounts),
        inputs={f"{case}.json": data for case, data in cases.items() if type == "static"},
        mounts=mounts,
        other_data=digest_of(digest_mounts(mounts), revealed) if mounts or revealed else "",
        references=_references(files, manifest, cases),
        groups=_groups(files, cases),
        verifier=verifier,
    )


def _cases(files: Files, type: TaskType) -> dict[str, bytes]:
    found = {name: data for name, data in files.under(CASES).items() if re.fullmatch(r"[^/]+\.json", name)}
    if not found or (type == "rolling" and len(found) > 1):
        raise files.error(CASES, "a static task needs at least one case, and a rolling one exactly one")
    return {name.removesuffix(".json"): found[name].removeprefix(BOM_UTF8) for name in sorted(found)}


def _verifier(files: Files, type: TaskType, cases: Mapping[str, bytes], anchors: frozenset[str]) -> Verifier:
    program = files.under(PROGRAM)
    if missing := sorted({"verifier.py", "evaluator.py"} - program.keys()):
        raise files.error(f"{PROGRAM}/{missing[0]}", "no such file")
    policy = files.parse(f"{PROGRAM}/{POLICY}", dict[str, Any], json.loads) if POLICY in program else {}
    if reviewed := bool(policy.get("enabled")):  # The judge turns it on again where it has a reviewer.
        program[POLICY] = json.dumps(policy | {"enabled": False}).encode()
    paths = {case: f"private/inputs/{case}.json" for case in cases}
    staged = {f"private/program/{path}": data for path, data in program.items()}
    staged |= {paths[case]: data for case, data in cases.items()} | for_judge(files)
    return Verifier(
        protocol="public",
        type=type,
        files=staged,
        cases=paths,
        entry="private/program",
        anchors=anchors,
        reviewed=reviewed,
    )


def _references(files: Files, manifest: Manifest, cases: Collection[str]) -> dict[str, float | None]:
    if stated := manifest.reference.objectives:
        if cause := mismatch(stated, {*cases} & stated.keys()):
            raise files.error("task.toml", cause)
        return {case: stated.get(case) for case in cases}
    for name, key in EXPERT_VALUES.items():
        if manifest.task.type == "rolling" and f"{PROGRAM}/{name}" in files.contents:
            values = files.parse(f"{PROGRAM}/{name}", list[Finite], partial(_by_round, key))
            return dict.fromkeys(cases, math.fsum(values))
    return dict.fromkeys(cases)


def _by_round(key: str, text: str) -> list[Any]:
    epochs = msgspec.convert(json.loads(text), _ExpertValues).epochs
    return [epoch.get(key) for epoch in (epochs.values() if isinstance(epochs, dict) else epochs)]


def _groups(files: Files, cases: Collection[str]) -> dict[str, tuple[str, ...]]:
    groups = files.parse(GROUPS, _Groups, json.loads).groups if GROUPS in files.contents else {}
    if strays := sorted({case for members in groups.values() for case in members} - {*cases}):
        raise files.error(GROUPS, f"a group names {strays[0]!r}, but there is no such case")
    return {name: members for name, members in groups.items() if members}
