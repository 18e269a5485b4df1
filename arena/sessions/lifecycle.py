"""One session, from its start to its verdict."""

from collections.abc import Mapping
from typing import Final

from arena.errors import ModelFault, RunBudgetSpent, SetupFault
from arena.scopes import background
from arena.sessions import instructions
from arena.sessions.agent import Agent
from arena.sessions.assignment import Assignment
from arena.sessions.candidates import judge_candidates
from arena.sessions.delivery import Delivery, delivery_for
from arena.sessions.judging import judge_submission
from arena.sessions.machine import session_sandbox
from arena.sessions.session import Session
from orsim.client import ClientFault
from replays import events as e
from replays.blob import Blob
from sandboxes import commands
from sandboxes.sandbox import File
from sandboxes.spec import SandboxLost, SandboxWrecked
from verifiers.worker import TaskFault

FAULTS: Final[Mapping[type[Exception], e.FaultSource]] = {
    ModelFault: "model",
    ClientFault: "client",
    TaskFault: "task",
    SetupFault: "setup",
    SandboxLost: "sandbox",
}


async def run_session(assignment: Assignment, agent: Agent) -> None:
    log = assignment.log
    try:
        if log.state.submitted is None:
            await _attempt(assignment, agent)
        await log.record(await judge_submission(assignment))
        await judge_candidates(assignment)
    except RunBudgetSpent:
        return
    except Exception as error:  # Even a bug in the arena ends this session alone.
        source = next((source for kind, source in FAULTS.items() if isinstance(error, kind)), None)
        await log.record(e.Faulted(source, str(error)) if source else e.Faulted("arena", repr(error)))


async def judge_false_start(assignment: Assignment, agent: Agent) -> None:
    """For a program that ended before it did anything, though its other sessions show that its set-up is sound."""
    assignment.log.note(e.Submitted("crashed", {}))
    await run_session(assignment, agent)


async def _attempt(assignment: Assignment, agent: Agent) -> None:
    task, log, state = assignment.task, assignment.log, assignment.log.state
    delivery = delivery_for(task)
    text = instructions.instructions(task, assignment.entrant, assignment.settings, delivery.instructions)
    continued = agent.resumable and state.attempts > 0
    history = log.read(after=state.began_at - 1) if continued else []
    log.note(e.SessionStarted(state.attempts + 1, continued, Blob.of(text)))

    async with session_sandbox(assignment, agent.mounts) as sandbox:
        session = Session(assignment, sandbox, text, history)
        try:
            ending = await _work(session, agent, delivery)
            log.note(*await session.workspace.changes())
            usage = await sandbox.usage()
            log.note(e.ResourcesUsed(usage.cpu_seconds, usage.crowding))
            plans = await delivery.collect(session, wrecked=False)
        except SandboxWrecked:  # An agent must not be able to turn a zero into another try.
            ending, plans = "sandbox_wrecked", await delivery.collect(session, wrecked=True)
        taken = {case: Blob.of(plan) for case, plan in plans.items() if isinstance(plan, bytes)}
        log.note(e.Submitted(ending, taken, oversized=tuple(case for case in plans if case not in taken)))


async def _work(session: Session, agent: Agent, delivery: Delivery) -> e.Ending:
    await session.sandbox.put(_inputs(session))
    await session.workspace.restore()
    async with delivery.open(session) as own_commands, background() as tasks:
        handlers = {"ask": session.ask, **own_commands}
        await tasks.start(commands.serve, session.sandbox, handlers)
        tasks.start_soon(session.cores.watch)
        await session.amend_if_due()
        ending = await _against_the_clock(session, agent)
        if ending in ("time", "cost") and await _notice_missed(session, agent):
            await session.allow_overtime()
            ending = await _against_the_clock(session, agent)
    return ending


async def _against_the_clock(session: Session, agent: Agent) -> e.Ending:
    with session.clock.running():
        return await agent.work(session)
    return "time"


async def _notice_missed(session: Session, agent: Agent) -> bool:
    """Whether a plan would be held to a rule that was not sent. A user's program can read the file of notices."""
    unwritten = session.notices.pending()
    if not unwritten and not (agent.resumable and session.notices.unsent):
        return False
    await session.snapshot(finishing=True)
    return session.has_a_plan


def _inputs(session: Session) -> dict[str, File]:
    texts = {
        "/input/brief.md": instructions.brief(session.task, session.entrant),
        instructions.PATH: session.instructions,
    }
    files = {f"/input/{path}": data for path, data in session.task.inputs.items()}
    files |= {path: text.encode() for path, text in texts.items()}
    return {path: File(data, 0o444) for path, data in files.items()} | session.notices.file()
