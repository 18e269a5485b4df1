"""Plans sessions that go on from a step of an earlier one. Each begins with a copy of the events up to that step."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256

from msgspec import Struct, structs

from arena.errors import UsageError
from arena.models import resolve
from arena.runs.logged_tasks import reload_tasks, require_same_judging
from arena.runs.plan import Plan
from replays import events as e
from replays.log import Log
from replays.settings import Entrant, Model
from replays.state.run import RunState
from replays.state.workspace import files_after
from replays.views.replay.session import Replay

# The log does not follow processes or files outside /workspace and /output, so commands are the only evidence.
SIGNS = {
    "any background jobs": re.compile(r"(?<![&>|])&\s*($|[;)]|disown|sleep|echo)|\b(nohup|setsid)\b", re.MULTILINE),
    "files outside /workspace and /output": re.compile(r"/tmp\b|/dev/shm|\bmktemp\b|~/|\$\{?(HOME|TMPDIR)\b"),
}


class Change(Struct, frozen=True):
    """What a fork does otherwise than its parent."""

    model: str | None = None
    say: str | None = None
    tell: Sequence[str] = ()


def plan_fork(parent: Log, session: str, step: int, change: Change, repeats: int, places: Sequence[str]) -> Plan:
    logged, replay = RunState(parent.verified()), Replay(parent, session)
    state = logged.sessions[session]
    entrant, was = logged.entrant(state.entrant), logged.tasks[state.task]
    if entrant.agent != "shell" or not entrant.model:
        raise UsageError(
            f"only a session of the `shell` agent can be forked, and session {session} is {entrant.agent}'s"
        )
    past = _through(replay, step)
    [task] = reload_tasks(logged, [was.name], places, logged.settings)
    require_same_judging(task, was)
    model = resolve(Model(change.model)) if change.model not in (None, entrant.model.name) else None
    limits = logged.settings.limits
    if model and not model.price and (limits.max_cost or limits.max_run_cost):
        raise UsageError(f"the session has a cost limit, which needs a price for {model.name}, and none is listed")
    told = tuple(sorted({*change.tell}))
    forked = e.Forked(
        parent_head=parent.head,
        parent_log=parent.identity,
        session=session,
        step=step,
        model=model.name if model else None,
        message="\n\n".join([*_facts(was, past, told), *([change.say] if change.say else [])]),
        told=told,
        not_restored=tuple(_not_restored(past)),
    )
    entrant = structs.replace(entrant, name=_name(entrant, forked), model=model or entrant.model)
    ids = [str(repeat) for repeat in range(1, repeats + 1)]
    return Plan(
        settings=structs.replace(logged.settings, tasks=(task.source,), entrants=(entrant,), repeats=repeats),
        tasks=[task],
        entrants=[entrant],
        sessions=ids,
        additions=[
            (None, structs.replace(was, source=task.source)),
            *((id, e.SessionPlanned(was.name, entrant.name, int(id))) for id in ids),
        ],
        copied=[
            structs.replace(one, session=id) for id in ids for one in (*past, structs.replace(past[-1], event=forked))
        ],
    )


def _through(replay: Replay, number: int) -> list[e.Record]:
    """A step within a command, such as a question, takes in the rest of that command."""
    replay.step(number)
    steps, records = replay.steps[:number], replay.steps.records[1:]
    if ending := next((step for step in steps if isinstance(step.event, e.Submitted)), None):
        raise UsageError(f"the session ended at step {ending.number}, so the last to fork from is {ending.number - 1}")
    end = max(step.last.seq for step in steps)
    past = [record for record in records if record.seq <= end]
    following = records[len(past) : len(past) + 1]  # What a command changed may be a step of its own.
    return past + [record for record in following if isinstance(record.event, e.FilesChanged)]


def _facts(task: e.TaskLoaded, past: Sequence[e.Record], told: Sequence[str]) -> Iterator[str]:
    """Each as it stood at that step."""
    ledger = task.ledger.amended({one.event.fact for one in past if isinstance(one.event, e.FactAmended)})
    hidden = {fact.id: fact.text for fact in ledger.facts if fact.hidden}
    for fact in told:
        if fact not in hidden:
            raise UsageError(f"{task.name} has no hidden fact {fact!r}; it has {', '.join(hidden) or 'none'}")
        yield f"A message from the client: {hidden[fact]}"


def _not_restored(past: Sequence[e.Record]) -> Iterator[str]:
    commands = [one.event.command for one in past if isinstance(one.event, e.CommandStarted)]
    yield from (what for what, sign in SIGNS.items() if any(map(sign.search, commands)))
    yield from (f"{path}, which was too large" for path, file in files_after(past).items() if not file.content)


def _name(parent: Entrant, forked: e.Forked) -> str:
    """Only forks that are alike share a name, and so pool. A name is public, so it holds no fact and no message."""
    mark = sha256(repr((forked.parent_log, forked.message)).encode()).hexdigest()[:8]
    return f"{forked.model or parent.name_without_arm} (fork {mark} of session {forked.session} at step {forked.step})"
