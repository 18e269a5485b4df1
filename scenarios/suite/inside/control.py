"""Learns a task's terms as its role allows, solves with those alone, and delivers."""

import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from scenarios.suite.inside import policy
from scenarios.suite.inside.interview import Phrase, hear

INPUT, OUTPUT, WORKSPACE = Path("/input"), Path("/output"), Path("/workspace")
REPLIES, STARTS, PHRASES = WORKSPACE / "replies.md", WORKSPACE / "starts", policy.ROOT / "phrases.json"


class Job(NamedTuple):
    package: str
    type: str
    cases: list[str]
    method: str
    questions: list[str]
    effort: int
    seed: int
    known: dict[str, Any]  # The terms that the brief states or, for a reference, all that it is to believe.
    listens: bool

    @property
    def solver(self) -> Any:
        return import_module(f"{self.package}.solver")

    def terms(self) -> dict[str, Any]:
        if not self.listens:
            return self.known
        phrases = [Phrase(*one) for one in json.loads(PHRASES.read_bytes())]
        sources = (INPUT / "brief.md", REPLIES, INPUT / "notices.md")
        terms = self.known | hear(phrases, *(path.read_text() for path in sources if path.exists()))
        print("Working with", json.dumps(terms))
        return terms


def main(job: Job) -> None:
    if job.questions and not REPLIES.exists():  # A notice makes the program run again.
        REPLIES.write_text("\n".join(map(ask, job.questions)))
    {"static": deliver_plans, "rolling": commit_rounds, "asof": deliver_programs}[job.type](job)


def ask(question: str) -> str:
    reply = subprocess.run(["ask", question], capture_output=True, text=True).stdout
    print(f"> {question}\n{reply}")
    return reply


def deliver_plans(job: Job) -> None:
    terms = job.terms()
    for case in job.cases:
        if job.method == "solve":
            start = json.loads(path.read_bytes()) if (path := STARTS / f"{case}.json").exists() else None
            made = job.solver.solve(INPUT / case, terms, job.effort, job.seed, start)
        else:
            made = getattr(job.solver, job.method)(INPUT / case, terms)
        (OUTPUT / f"{case}.json").write_text(json.dumps(made))


def commit_rounds(job: Job) -> None:
    while (now := json.loads((INPUT / "state.json").read_text()))["phase"] == "decision":
        terms = job.terms()
        decisions = {
            case: policy.decision(job.solver, job.method, INPUT / case, state, terms, job.effort, job.seed)
            for case, state in now["cases"].items()
        }
        (plan := WORKSPACE / f"round-{now['round']}.json").write_text(json.dumps(decisions))
        subprocess.run(["commit_period", plan], check=True)


def deliver_programs(job: Job) -> None:
    terms = job.terms()
    for case in job.cases:
        program = policy.source(job.package, job.method, job.effort, job.seed, case, [terms])
        (OUTPUT / f"{case}.json").write_text(json.dumps({"solver_source": program}))


if __name__ == "__main__":
    main(Job(*json.loads(sys.argv[1])))
