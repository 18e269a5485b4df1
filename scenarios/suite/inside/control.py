"""Learns a task's terms as its role allows, solves with those alone, and delivers."""

import json
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from scenarios.suite.inside.interview import Interview

INPUT, OUTPUT, WORKSPACE = Path("/input"), Path("/output"), Path("/workspace")
MAX_REPEATS = 4

Solve = Callable[[Path], Any]
"""Gives a plan for the case in this folder, under the terms as they stand at that moment."""


def main(package: str, type: str, method: str, asks: bool, effort: int, seed: int, terms: Any) -> None:
    """`terms` is None for a control, which has only what it reads and is told."""
    solver = import_module(f"{package}.solver")
    interview = Interview(Path(str(solver.__file__)).parent)
    notes, bounds = WORKSPACE / "replies.md", {}
    if asks and not notes.exists():  # A notice makes the program run again.
        notes.write_text("\n".join(map(ask, interview.questions)))

    def solve(case: Path) -> Any:
        sources = (INPUT / "brief.md", notes, INPUT / "notices.md")
        known = interview.hear(*(path.read_text() for path in sources if path.exists())) if terms is None else terms
        print(f"{case.name}: solving with {json.dumps(known)}")
        if method == "greedy":
            return solver.greedy(case, known)
        plan, bounds[case.name] = solver.solve(case, known, effort, seed)
        return plan

    PLAYS[type](solve)
    (WORKSPACE / "bounds.json").write_text(json.dumps(bounds))


def ask(question: str) -> str:
    replies = []
    for _ in range(MAX_REPEATS):
        replies.append(subprocess.run(["ask", question], capture_output=True, text=True).stdout)
        print(f"> {question}\n{replies[-1]}")
        if "ask again" not in replies[-1]:
            break
    return "".join(replies)


def play_static(solve: Solve) -> None:
    for case in sorted(filter(Path.is_dir, INPUT.iterdir())):
        (OUTPUT / f"{case.name}.json").write_text(json.dumps(solve(case)))


PLAYS = {"static": play_static}

if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
