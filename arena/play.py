"""One session, from its start to its verdict."""

from collections.abc import Mapping
from typing import Final

from msgspec import structs

from arena import instructions
from arena.agents import Agent
from arena.candidates import judge_candidates
from arena.engagements import Engagement, engagement
from arena.errors import ModelFault, RunBudgetSpent
from arena.journal import Journal
from arena.judging import judge_submission
from arena.run import Run
from arena.scopes import background
from arena.session import Session
from orsim.client import ClientFault
from replays import events as e
from replays.blob import Blob
from replays.tally import Standing
from sandboxes import commands
from sandboxes.sandbox import File, open_sandbox
from sandboxes.spec import SandboxLost, SandboxWrecked
from verifiers.worker import TaskFault

FAULTS: Final[Mapping[type[Exception], e.FaultSource]] = {
    ModelFault: "model",
    ClientFault: "client",
    TaskFault: "task",
    SandboxLost: "sandbox",
}


async def play(run: Run, agent: Agent, standing: Standing) -> None:
    journal = Journal(run.recorder, standing)
    try:
        if standing.submitted is None:
            await _attempt(run, agent, journal)
        await journal.record(await judge_submission(run, journal))
        await judge_candidates(run, journal)
    except RunBudgetSpent:
        return
    except Exception as error:  # Even a bug in the arena ends this session alone.
        source = next((source for kind, source in FAULTS.items() if isinstance(error, kind)), None)
        await journal.record(e.Faulted(source, str(error)) if source else e.Faulted("arena", repr(error)))


async def _attempt(run: Run, agent: Agent, journal: Journal) -> None:
    standing = journal.standing
    task, entrant = run.tasks[standing.task], run.tally.entrant(standing.entrant)
    terms = engagement(task)
    text = instructions.instructions(task, entrant, run.settings, terms.delivery)
    continued = agent.resumable and standing.attempts > 0
    if standing.attempts:
        run.earlier.refresh()
    history = list(run.earlier.session(standing.id, after=standing.began_at - 1)) if continued else []
    journal.note(e.SessionStarted(standing.attempts + 1, continued, Blob.of(text)))

    spec = structs.replace(run.spec, mounts={**task.mounts, **agent.mounts})
    async with open_sandbox(run.launcher, spec) as sandbox:
        session = Session(run, journal, sandbox, text, history)
        try:
            ending = await _work(session, agent, terms)
            journal.note(*await session.workspace.changes())
            usage = await sandbox.usage()
            journal.note(e.ResourcesUsed(usage.cpu_seconds, usage.crowding))
            plans = await terms.collect(session, wrecked=False)
        except SandboxWrecked:  # An agent must not be able to turn a zero into another try.
            ending, plans = "sandbox_wrecked", await terms.collect(session, wrecked=True)
        taken = {case: Blob.of(plan) for case, plan in plans.items() if isinstance(plan, bytes)}
        journal.note(e.Submitted(ending, taken, oversized=tuple(case for case in plans if case not in taken)))


async def _work(session: Session, agent: Agent, terms: Engagement) -> e.Ending:
    await session.sandbox.put(_inputs(session))
    await session.workspace.restore()
    ending: e.Ending = "time"
    async with terms.open(session) as own_commands, background() as tasks:
        handlers = {"ask": session.ask, **own_commands}
        await tasks.start(commands.serve, session.sandbox, handlers)
        with session.clock.running():
            ending = await agent.work(session)
    return ending


def _inputs(session: Session) -> dict[str, File]:
    texts = {
        "/input/brief.md": instructions.brief(session.task, session.entrant),
        instructions.PATH: session.instructions,
    }
    files = {f"/input/{path}": data for path, data in session.task.inputs.items()}
    files |= {path: text.encode() for path, text in texts.items()}
    return {path: File(data, 0o444) for path, data in files.items()} | session.desk.board()
