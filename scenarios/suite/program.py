"""What a sandbox needs to run a scenario's solver: its code and its interview, and nothing that knows an answer."""

import json
import shlex
from collections.abc import Mapping
from typing import Any, Literal

from sandboxes.sandbox import File
from sandboxes.spec import SCRATCH
from scenarios.suite.catalog import SUITE, Scenario, scenarios
from scenarios.suite.inside.control import PLAYS
from scenarios.task import Size, Task
from verifiers.verifier import RULES

Method = Literal["solve", "greedy"]

FOLDER = f"{SCRATCH}/control"
# A unit of effort is a fixed amount of work, worth about one CPU-second for a case. Imported tasks have no size.
EFFORT: Mapping[Size | None, int] = {"demo": 1, "full": 40, None: 10}
REFERENCE_EFFORT: Mapping[Size | None, int] = {**EFFORT, "demo": 3}


def scenario_of(task: Task) -> Scenario | None:
    """The bundled scenario whose solver can play this task, if there is one."""
    scenario = scenarios().get(task.scenario)
    ours = scenario and task.verifier.entry == f"verifiers.rules.{scenario.folder.name}"
    return scenario if ours and task.type in PLAYS else None


def code(task: Task) -> dict[str, File]:
    folder = scenarios()[task.scenario].folder
    paths = [*SUITE.glob("inside/*.py"), *folder.glob("solver*.py"), folder / "interview.toml", RULES / "kit.py"]
    return {f"{FOLDER}/{path.relative_to(SUITE.parent.parent)}": File(path.read_bytes()) for path in sorted(paths)}


def command(
    task: Task, method: Method, effort: int, seed: int = 0, asks: bool = False, terms: Mapping[str, Any] | None = None
) -> str:
    what = {"package": scenarios()[task.scenario].package, "type": task.type, "terms": terms}
    how = {"method": method, "asks": asks, "effort": effort, "seed": seed % 2**31}
    environment = f"PYTHONPATH={FOLDER} PYTHONHASHSEED=0 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1"
    return f"{environment} python -m {__package__}.inside.control {shlex.quote(json.dumps(what | how))}"
