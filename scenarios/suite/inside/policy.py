"""A scenario's solver as one self-contained program with `decide(state)`, for rolling and as-of tasks."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[3]
PROGRAM = """\
import importlib, itertools, json, pathlib, sys, tempfile

job, root, rounds = json.loads({job!r}), pathlib.Path(tempfile.mkdtemp()), itertools.count(1)
for path, text in job["code"].items():
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text)
sys.path.insert(0, str(root))
solver = importlib.import_module(job["package"] + ".solver")


def decide(state):
    case, terms = pathlib.Path("/input", job["case"]), job["terms"][min(next(rounds), len(job["terms"])) - 1]
    if job["method"] == "greedy":
        return solver.decide_greedily(case, state, terms)
    return solver.decide(case, state, terms, job["effort"], job["seed"])
"""


def solver_files(package: str) -> list[Path]:
    shared = ROOT / "verifiers" / "rules" / "kit.py", Path(__file__).with_name("mip.py")
    return [*sorted(ROOT.joinpath(*package.split(".")).glob("solver*.py")), *shared]


def source(package: str, method: str, effort: int, seed: int, case: str, terms: list[Mapping[str, Any]]) -> str:
    """`terms` are those known in each round from the first. The last hold from then on."""
    code = {str(path.relative_to(ROOT)): path.read_text("utf-8") for path in solver_files(package)}
    job = {"package": package, "method": method, "effort": effort, "seed": seed, "case": case, "terms": terms}
    return PROGRAM.format(job=json.dumps(job | {"code": code}))
