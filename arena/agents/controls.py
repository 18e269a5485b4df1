"""The scripted controls that solve. They meet the same sandbox, client and judge as any agent."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from arena.agents.program import run_program
from arena.errors import UsageError
from arena.sessions.session import Session
from replays.events import Ending
from replays.settings import Entrant
from sandboxes.spec import Report
from scenarios.suite import program
from scenarios.task import Task


class Control(Struct, frozen=True):
    method: program.Method
    asks: bool
    resumable: bool = False
    mounts: Mapping[str, Path] = {}
    versions: Mapping[str, str] = {}

    async def work(self, session: Session) -> Ending:
        task, seed = session.task, session.settings.seed
        await session.sandbox.put(program.code(task))
        questions = program.questions(task) if self.asks else []
        return await run_program(session, program.control_command(task, self.method, seed, questions))


CONTROLS = {
    "consultant": Control("solve", asks=True),
    "silent": Control("solve", asks=False),
    "greedy": Control("greedy", asks=True),
    "floor": Control("floor", asks=True),
}


async def prepare(entrant: Entrant, tasks: Sequence[Task], report: Report) -> Control:
    for task in tasks:
        if not program.problem_of(task):
            raise UsageError(
                f"{task.source}: the control `{entrant.agent}` is a script that solves the bundled scenarios only; "
                "for this task give --model, --agent-command or --agent idle"
            )
    return CONTROLS[entrant.agent]
