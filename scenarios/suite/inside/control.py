"""Learns a task's terms as its role allows, solves with those alone, and delivers."""

import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from scenarios.suite.inside import policy
from scenarios.suite.inside.interview import Interview

INPUT, OUTPUT, WORKSPACE = Path("/input"), Path("/output"), Path("/workspace")
REPLIES, BOUNDS = WORKSPACE / "replies.md", WORKSPACE / "bounds.json"
MAX_REPEATS = 4


class Job(NamedTuple):
    package: str
    type: str
    cases: list[str]
    method: str
    asks: bool
    effort: int
    seed: int
    given: dict[str, Any] | None  # The terms, for a reference. A control has only what it reads and is told.

    @property
    def solver(self) -> Any:
        return import_module(f"{self.package}.solver")

    @property
    def interview(self) -> Interview:
        return Interview(policy.ROOT.joinpath(*self.package.split(".")))

    def terms(self) -> dict[str, Any]:
        if self.given is not None:
            return self.given
        sources = (INPUT / "brief.md", REPLIES, INPUT / "notices.md")
        heard = self.interview.hear(*(path.read_text() for path in sources if path.exists()))
        print("Working with", json.dumps(heard))
        return heard


def main(job: Job) -> None:
    if job.asks and not REPLIES.exists():  # A notice makes the program run again.
        REPLIES.write_text("\n".join(map(ask, job.interview.questions)))
    {"static": deliver_plans, "rolling": commit_rounds, "asof": deliver_programs}[job.type](job)


def ask(question: str) -> str:
    replies = []
    for _ in range(MAX_REPEATS):
        replies.append(subprocess.run(["ask", question], capture_output=True, text=True).stdout)
        print(f"> {question}\n{replies[-1]}")
        if "ask again" not in replies[-1]:
            break
    return "".join(replies)


def deliver_plans(job: Job) -> None:
    terms, bounds = job.terms(), {}
    for case in job.cases:
        if job.method == "greedy":
            plan = job.solver.greedy(INPUT / case, terms)
        else:
            plan, bounds[case] = job.solver.solve(INPUT / case, terms, job.effort, job.seed)
        (OUTPUT / f"{case}.json").write_text(json.dumps(plan))
    BOUNDS.write_text(json.dumps(bounds))


def commit_rounds(job: Job) -> None:
    while (now := json.loads((INPUT / "state.json").read_text()))["phase"] == "decision":
        terms, decisions = job.terms(), {}
        for case, state in now["cases"].items():
            if job.method == "greedy":
                decisions[case] = job.solver.decide_greedily(INPUT / case, state, terms)
            else:
                decisions[case] = job.solver.decide(INPUT / case, state, terms, job.effort, job.seed)
        (plan := WORKSPACE / f"round-{now['round']}.json").write_text(json.dumps(decisions))
        subprocess.run(["commit_period", plan], check=True)


def deliver_programs(job: Job) -> None:
    terms = job.terms()
    for case in job.cases:
        program = policy.source(job.package, job.method, job.effort, job.seed, case, [terms])
        (OUTPUT / f"{case}.json").write_text(json.dumps({"solver_source": program}))


if __name__ == "__main__":
    main(Job(*json.loads(sys.argv[1])))
