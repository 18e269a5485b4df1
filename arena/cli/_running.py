"""How `run` and `resume` end."""

import shlex
import sys
from pathlib import Path
from typing import NoReturn

import trio

from arena.cli._shared import next_steps, print_scores, program
from arena.errors import WriteFailed
from arena.runs.display import Display
from arena.runs.plan import Planner
from arena.runs.runner import play


def run_and_exit(log: Path, planner: Planner, as_json: bool, new: bool = False) -> NoReturn:
    display, arena, name = Display(), program(), shlex.quote(str(log))
    try:
        result = trio.run(play, log, planner, display, new)
    except WriteFailed as error:
        raise WriteFailed(f"{error}. When that is mended: {arena} resume {name}") from None
    print_scores(result.scores, as_json)
    if result.ended.reason == "interrupted":
        display.say(f"\nInterrupted. To go on: {arena} resume {name}")
        sys.exit(130)
    if result.ended.reason == "run_cost":
        display.say(f"\nThe run's budget cannot pay for more. To go on: {arena} resume {name} --max-run-cost USD")
        sys.exit(1)
    sessions = result.scores.sessions
    if not sessions:  # A server that no client used.
        sys.exit(0)
    shown = next((one for one in sessions if one.outcome != "feasible"), sessions[0])
    hints = {
        f"report {name} --out report.html": "everything, in one page",
        f"analyze {name}": "why sessions failed",
        f"replay {name} {shown.id}": f"one session ({shown.outcome}), step by step",
        f"audit {name}": "who was told what",
    }
    if unscored := [one for one in sessions if one.trial is None]:
        more = " --max-attempts N" if result.capped else ""
        hints[f"resume {name}{more}"] = f"runs again the {len(unscored)} not scored"
    display.say(f"\n{next_steps(hints)}")
    sys.exit(1 if unscored else 0)
