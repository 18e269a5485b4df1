"""What a sandbox needs to run a problem's solver: its code and the client's turns of phrase, but no answer."""

import json
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from sandboxes.sandbox import File
from sandboxes.spec import SCRATCH
from scenarios.suite.catalog import Problem, problems
from scenarios.suite.facts import phrases
from scenarios.suite.inside import policy
from scenarios.suite.inside.control import PHRASES, Job
from scenarios.suite.inside.interview import hear
from scenarios.task import Size, Task
from verifiers.rules.imports import with_imports

Method = Literal["solve", "greedy", "floor", "bound"]
Terms = Mapping[str, Any]

FOLDER = f"{SCRATCH}/control"
# A unit of effort is a fixed amount of work, worth about one CPU-second for a case. Imported tasks have no size.
EFFORT: Mapping[Size | None, int] = {"demo": 1, "full": 20, None: 10}
REFERENCE_EFFORT: Mapping[Size | None, int] = {**EFFORT, "demo": 2}


def problem_of(task: Task) -> Problem | None:
    """The bundled problem whose solver can play this task, if there is one."""
    problem = problems().get(task.verifier.entry.removeprefix("verifiers.rules."))
    return problem if problem and problem.scenario == task.scenario and "." in task.verifier.entry else None


def heard(task: Task, *texts: str) -> dict[str, Any]:
    """The terms known to one who has read the brief, and then these texts."""
    return hear(phrases(_problem(task)), *(fact.text for fact in task.ledger.facts if fact.in_brief), *texts)


def questions(task: Task) -> list[str]:
    """One on each subject that the client keeps to itself, whether or not there is a rule on it."""
    return [next(iter(fact.questions), fact.description) for fact in task.ledger.facts if fact.hidden]


def code(task: Task) -> dict[str, File]:
    problem = _problem(task)
    files = with_imports(Job.__module__, f"{problem.package}.solver")
    files[PHRASES.name] = json.dumps([*phrases(problem)]).encode()
    return {f"{FOLDER}/{path}": File(content) for path, content in files.items()}


def control_command(task: Task, method: Method, seed: int, questions: Sequence[str]) -> str:
    """Runs the solver with what the brief states, and what these questions and any notices bring."""
    package, effort = _problem(task).package, EFFORT[task.size]
    return _command(
        Job(package, task.type, [*task.cases], method, [*questions], effort, seed % 2**31, heard(task), True)
    )


def solver_command(task: Task, case: str, method: Method, effort: int, terms: Terms) -> str:
    return _command(Job(_problem(task).package, task.type, [case], method, [], effort, 0, {**terms}, False))


def policy_of(task: Task, case: str, method: Method, effort: int, terms: Terms) -> str:
    """The solver as a program that believes `terms`, but learns of an amendment only in its round."""
    amendments, earlier = task.ledger.amendments, list[Terms]()
    for round in range(1, max((one.round or 0 for one in amendments), default=0)):
        notices = (one.text for one in amendments if (one.round or 0) <= round)
        known = heard(task, *(fact.text for fact in task.ledger.facts if fact.hidden), *notices)
        earlier.append({term: value for term, value in known.items() if term in terms})
    return policy.source(_problem(task).package, method, effort, 0, case, [*earlier, terms])


def _command(job: Job) -> str:
    environment = f"PYTHONPATH={FOLDER} PYTHONHASHSEED=0 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1"
    return f"{environment} SOLVER_EFFORT={job.effort} python -m {Job.__module__} {shlex.quote(json.dumps(job))}"


def _problem(task: Task) -> Problem:
    if problem := problem_of(task):
        return problem
    raise ValueError(f"no bundled solver can play {task.name}")
