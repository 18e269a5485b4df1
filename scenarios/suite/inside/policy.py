"""A problem's solver as one self-contained program with `decide(state)`, for rolling and as-of tasks."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from verifiers.rules.imports import ROOT as ROOT
from verifiers.rules.imports import with_imports

PROGRAM = """\
import importlib, itertools, json, os, pathlib, sys, tempfile

job, root, rounds = json.loads({job!r}), pathlib.Path(tempfile.mkdtemp()), itertools.count(1)
for path, text in job["code"].items():
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text)
sys.path.insert(0, str(root))
os.environ["SOLVER_EFFORT"] = str(job["effort"])
solver, policy = map(importlib.import_module, [job["package"] + ".solver", "scenarios.suite.inside.policy"])


def decide(state):
    case, terms = pathlib.Path("/input", job["case"]), job["terms"][min(next(rounds), len(job["terms"])) - 1]
    return policy.decision(solver, job["method"], case, state, terms, job["effort"], job["seed"])
"""


def decision(solver: Any, method: str, case: Path, state: Any, terms: Any, effort: int, seed: int) -> Any:
    if method == "solve":
        return solver.decide(case, state, terms, effort, seed)
    return (solver.decide_greedily if method == "greedy" else solver.decide_least)(case, state, terms)


def source(package: str, method: str, effort: int, seed: int, case: str, terms: list[Mapping[str, Any]]) -> str:
    """`terms` are those known in each round from the first. The last hold from then on."""
    code = {path: content.decode() for path, content in with_imports(f"{package}.solver", __name__).items()}
    job = {"package": package, "method": method, "effort": effort, "seed": seed, "case": case, "terms": terms}
    return PROGRAM.format(job=json.dumps(job | {"code": code}))
