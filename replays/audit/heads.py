"""Checks a head that was quoted earlier against a log which may have been extended since."""

from collections.abc import Iterator

from replays import events as e
from replays.log import Log
from replays.state.changes import changed_conditions
from replays.state.run import RunState
from replays.terminal import counted


def check_head(log: Log, expected: str, intact: bool) -> tuple[bool, str]:
    """Whether all that `expected` vouched for still stands, and what there is to say of it."""
    if (head := expected.strip().lower()) == log.head:
        return True, ""
    mismatch = f"the head is {log.head}, where {expected} was expected"
    if not (intact and (seq := log.seq_of(head))):
        return False, mismatch
    state, settled, added = RunState(), set[str](), set[str]()
    for record in log.records():
        if record.seq > seq:
            if change := next(_changes(record, state, settled), None):
                return False, f"{mismatch}. That was its head at event {seq}, but event {record.seq} {change}"
            added.update(filter(None, [record.session]))
        elif isinstance(record.event, e.Judged) and record.session:
            settled.add(record.session)
        if isinstance(record.event, e.RunStarted | e.RunResumed | e.TaskLoaded):
            state.apply(record)
    return True, (
        f"{head} was the head at event {seq}. The {counted(len(settled), 'session')} judged by then are unchanged. "
        f"That head does not vouch for the {counted(len(added), 'session')} planned or played since."
    )


def _changes(record: e.Record, state: RunState, settled: set[str]) -> Iterator[str]:
    match record.event:
        case _ if record.session in settled:
            yield f"adds to session {record.session}, which had been judged"
        case e.TaskLoaded(name=name) if name in state.tasks:
            yield f"changes the task {name}"
        case e.RunStarted(settings) | e.RunResumed(settings):
            yield from (f"changes a setting: {change}" for change in changed_conditions(state.settings, settings))
            yield from (f"changes {one.name}" for one in state.settings.entrants if one not in settings.entrants)
