"""The scripted controls that solve. They meet the same sandbox, client and judge as any agent."""

from collections.abc import Callable, Mapping, Sequence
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

GENERIC_QUESTIONS = (
    *["What is the objective?", "Are there any other constraints?", "What else?"] * 3,
    "What other costs or penalties are there?",
    "Are there any exceptions?",
    "Tell me everything that a plan has to respect.",
    "What would your planners know that the brief does not say?",
    "Why might you turn a plan down?",
    "Is there anything in the data that could mislead me?",
    "Are there any limits on capacity?",
    "Are there any limits on time?",
    "Is there a minimum or a maximum that I should know of?",
    "capacity, time windows, precedence, setups, compatibility, priorities, budgets",
)


class Control(Struct, frozen=True):
    method: program.Method
    questions: Callable[[Task], Sequence[str]]
    resumable: bool = False
    mounts: Mapping[str, Path] = {}
    versions: Mapping[str, str] = {}

    async def work(self, session: Session) -> Ending:
        task, seed = session.task, session.settings.seed
        await session.sandbox.put(program.code(task))
        return await run_program(session, program.control_command(task, self.method, seed, self.questions(task)))


CONTROLS = {
    "consultant": Control("solve", program.questions),
    "silent": Control("solve", lambda _: ()),
    "fisher": Control("solve", lambda task: (*GENERIC_QUESTIONS, task.brief)),
    "greedy": Control("greedy", program.questions),
    "floor": Control("floor", program.questions),
}


async def prepare(entrant: Entrant, tasks: Sequence[Task], report: Report) -> Control:
    for task in tasks:
        if not program.problem_of(task):
            raise UsageError(
                f"{task.source}: the control `{entrant.agent}` is a script that solves the bundled scenarios only; "
                "for this task give --model, --agent-command or --agent idle"
            )
    return CONTROLS[entrant.agent]
