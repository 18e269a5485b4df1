"""The part of a session's record that the analyses read."""

from collections.abc import Iterable, Sequence

from orsim.exchange import Exchange
from replays import events as e
from verifiers.verdict import Verdict


def counted(records: Iterable[e.Record]) -> list[e.Record]:
    """From the last fresh start on. What an abandoned attempt learnt or made never reached the verdict."""
    kept: list[e.Record] = []
    for record in records:
        if isinstance(record.event, e.SessionStarted) and not record.event.continued:
            kept.clear()
        kept.append(record)
    return kept


def final_verdict(records: Sequence[e.Record]) -> Verdict | None:
    return next((record.event.verdict for record in reversed(records) if isinstance(record.event, e.Judged)), None)


def exchanges(records: Iterable[e.Record]) -> dict[int, Exchange]:
    return {record.seq: record.event.exchange for record in records if isinstance(record.event, e.Answered)}


def results(records: Iterable[e.Record]) -> dict[int, e.Record]:
    """Each command's result, by the `seq` of its start. A program's commands run inside the program's own."""
    running: dict[str | None, list[int]] = {}
    paired = {}
    for record in records:
        match event := record.event:
            case e.SessionStarted():
                running.clear()
            case e.CommandStarted():
                running.setdefault(event.call_id, []).append(record.seq)
            case e.CommandFinished() if running.get(event.call_id):
                paired[running[event.call_id].pop()] = record
    return paired
