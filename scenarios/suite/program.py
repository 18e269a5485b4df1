"""What a sandbox needs to run a scenario's solver: its code and its interview, and nothing that knows an answer."""

import json
import shlex
from collections.abc import Mapping
from typing import Any, Literal

from sandboxes.sandbox import File
from sandboxes.spec import SCRATCH
from scenarios.suite.catalog import SUITE, Scenario, scenarios
from scenarios.suite.inside.control import Job
from scenarios.suite.inside.interview import Interview
from scenarios.suite.inside.policy import ROOT, solver_files, source
from scenarios.task import Size, Task

Method = Literal["solve", "greedy"]

FOLDER = f"{SCRATCH}/control"
# A unit of effort is a fixed amount of work, worth about one CPU-second for a case. Imported tasks have no size.
EFFORT: Mapping[Size | None, int] = {"demo": 1, "full": 40, None: 10}
REFERENCE_EFFORT: Mapping[Size | None, int] = {**EFFORT, "demo": 3}


def scenario_of(task: Task) -> Scenario | None:
    """The bundled scenario whose solver can play this task, if there is one."""
    scenario = scenarios().get(task.scenario)
    ours = scenario and task.verifier.entry == f"verifiers.rules.{scenario.folder.name}"
    return scenario if ours else None


def code(task: Task) -> dict[str, File]:
    scenario = scenarios()[task.scenario]
    paths = [*sorted(SUITE.glob("inside/*.py")), *solver_files(scenario.package), scenario.folder / "interview.toml"]
    return {f"{FOLDER}/{path.relative_to(ROOT)}": File(path.read_bytes()) for path in paths}


def command(
    task: Task, method: Method, effort: int, seed: int = 0, asks: bool = False, terms: dict[str, Any] | None = None
) -> str:
    job = Job(scenarios()[task.scenario].package, task.type, [*task.cases], method, asks, effort, seed % 2**31, terms)
    environment = f"PYTHONPATH={FOLDER} PYTHONHASHSEED=0 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1"
    return f"{environment} python -m {Job.__module__} {shlex.quote(json.dumps(job))}"


def policy_of(task: Task, case: str, method: Method, effort: int, terms: Mapping[str, Any]) -> str:
    """The solver as a program that believes `terms`, but learns of an amendment only in its round."""
    scenario, amendments = scenarios()[task.scenario], task.ledger.amendments
    interview, earlier = Interview(scenario.folder), list[Mapping[str, Any]]()
    for round in range(1, max((one.round or 0 for one in amendments), default=0)):
        notices = (one.text for one in amendments if (one.round or 0) <= round)
        heard = interview.hear(task.brief, *(fact.text for fact in task.ledger.facts if fact.hidden), *notices)
        earlier.append({term: value for term, value in heard.items() if term in terms})
    return source(scenario.package, method, effort, 0, case, [*earlier, terms])
