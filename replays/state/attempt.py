"""The attempt that counts, and the working time that it has used."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from msgspec import Struct

from orsim.exchange import Exchange
from replays import events as e
from verifiers.verdict import Verdict


class Attempts(Struct):
    """Where a session's attempts began. This is the one definition of the attempt that counts.

    A fresh start has a new sandbox and a client who remembers nothing, so nothing before it reaches the verdict. The
    exception is a committed round, which is final: the attempt that made it counts, with all that follow.
    """

    began_at: int = 0  # The `seq` of the last fresh start, from which the present attempt goes on.
    counts_from: int = 0  # The `seq` from which the session's events led to its verdict.
    committed: bool = False

    def apply(self, record: e.Record) -> None:
        if isinstance(record.event, e.Committed):
            self.committed = True
        elif isinstance(record.event, e.SessionStarted) and not record.event.continued:
            self.began_at = record.seq
            if not self.committed:
                self.counts_from = record.seq


def counted(records: Iterable[e.Record]) -> list[e.Record]:
    """The events of one session that led to its verdict."""
    attempts, kept = Attempts(), list(records)
    for record in kept:
        attempts.apply(record)
    return [record for record in kept if record.seq >= attempts.counts_from]


def working_times(records: Sequence[e.Record]) -> list[float]:
    """The seconds that the time limit had counted by each record."""
    times = [0.0] if records else []
    retrying = 0.0  # Counted only with the `Waited` that takes it off again, which a kill may have cut off.
    for before, after in pairwise(records):
        # Neither the wait for a sandbox, which may be hours in a queue, nor a step that was lost and is done again.
        excused = isinstance(before.event, e.SessionStarted) or isinstance(after.event, e.Faulted)
        span = 0.0 if excused else (after.at - before.at) / 1000
        match after.event:
            case e.SessionStarted():
                span = retrying = 0.0
            case e.ModelFailed():
                span, retrying = 0.0, retrying + span
            case e.Waited(waited):
                span, retrying = retrying + span - waited, 0.0
        times.append(times[-1] + span)
    # A wait is logged when it ends, so what happened during it must not seem later than what followed.
    return [max(0.0, time) for time in accumulate(reversed(times), min)][::-1]


def worked(records: Sequence[e.Record]) -> float:
    return max(working_times(records), default=0.0)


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
