"""An agent that is a Python function."""

from collections.abc import Sequence
from typing import NoReturn

from arena.errors import UsageError
from replays.settings import Entrant
from sandboxes.spec import Report
from scenarios.task import Task


async def prepare(entrant: Entrant, tasks: Sequence[Task], report: Report) -> NoReturn:
    """Reached only when the function was not handed in, since a log holds its name alone."""
    raise UsageError(
        f"{entrant.name} is a Python function, which only Python can hand in: "
        f"arena.run(agent={entrant.function}, log=..., extend=True)"
    )
