"""Runs a public task's expert command, as the benchmark's linter does."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from .episodes import encoded

OUTPUT = "/output/expert"  # Not yet created, as the command may expect.


def solve(folder: str, command: list[str], cases: list[str]) -> dict[str, Any]:
    os.chdir(folder)
    os.environ["PATH"] = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    if os.path.isfile(command[0]) and not os.path.isabs(command[0]):
        os.chmod(command[0], 0o755)
    for case in cases if any("{case}" in word for word in command) else cases[:1]:
        argv = [word.replace("{output_dir}", OUTPUT).replace("{case}", case) for word in command]
        done = subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][-1000:]
            return {"fault": f"the expert command ended with status {done.returncode}: {complaint}"}
    return {"plans": {case: encoded(path.read_bytes()) for case in cases if (path := _plan(case, len(cases) == 1))}}


def _plan(case: str, alone: bool) -> Path | None:
    """The network experts write into a folder of the task's name, and the bike experts call their plan a candidate."""
    names = [f"{case}.json", f"{Path.cwd().name}/{case}.json", *["candidate.json"] * alone]
    return next(filter(Path.is_file, (Path(OUTPUT, name) for name in names)), None)
