"""How `run` and `resume` end."""

import shlex
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NoReturn

import trio

from arena.cli._shared import print_scores
from arena.display import Display
from arena.errors import WriteFailed
from arena.runner import Result


def see_through(log: Path, work: Callable[[Display], Awaitable[Result]], as_json: bool) -> NoReturn:
    display, name = Display(), shlex.quote(str(log))
    try:
        result = trio.run(work, display)
    except WriteFailed as error:
        raise WriteFailed(f"{error}. When that is mended: arena resume {name}") from None
    print_scores(result.scores, as_json)
    if result.ended.reason == "interrupted":
        display.say(f"\nInterrupted. To go on: arena resume {name}")
        sys.exit(130)
    if result.ended.reason == "run_cost":
        display.say(f"\nThe run's budget is spent. To go on: arena resume {name} --max-run-cost USD")
        sys.exit(1)
    display.say(f"\nNext:\n  arena replay {name} 1\n  arena audit {name}\n  arena report {name} --out report.html")
    if unscored := [one for one in result.scores.sessions if one.trial is None]:
        more = " --max-attempts N" if result.capped else ""
        display.say(f"  arena resume {name}{more}    # runs again the {len(unscored)} not scored")
    sys.exit(1 if unscored else 0)
