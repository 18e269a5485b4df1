"""An audit, and a single exchange with the client, laid out for people."""

from collections.abc import Iterator
from itertools import groupby

from rich.table import Table

from orsim.exchange import Exchange
from replays.audit.auditor import Audit, Notice, Question, held_back
from replays.terminal import counted, percent, safe, table

LABEL = 12


def exchange_lines(exchange: Exchange) -> Iterator[str]:
    yield _field("Asked", exchange.question)
    yield _field("Selected", ", ".join(exchange.selected) or "nothing")
    yield _field("Disclosed", ", ".join(exchange.disclosed) or "nothing")
    if exchange.withheld:
        yield _field("Withheld", held_back(exchange.withheld))
    if exchange.rejected_draft is not None:
        yield _field("Rejected", exchange.rejected_draft)
        yield _field("Because it", "; ".join(exchange.ungrounded))
    yield _field("Said", exchange.reply)


def transcript(audit: Audit) -> Iterator[str]:
    """Session by session, in an order that does not depend on which ran first."""
    entries: list[Question | Notice] = [*audit.questions, *audit.notices]
    entries.sort(key=lambda one: ([(len(part), part) for part in one.session.split(":")], one.seq))
    for session, group in groupby(entries, key=lambda one: one.session):
        for one in group:
            heading = f"Session {session}, {one.task}, event {one.seq}"
            if isinstance(one, Notice):
                yield from (_line(heading), _field("Amended", one.fact), _field("Said", one.notice), "")
            else:
                attempt = f", attempt {one.attempt}" if one.attempt > 1 else ""
                yield from (_line(f"{heading}: {one.entrant}{attempt}"), *exchange_lines(one), "")


def coverage(audit: Audit) -> Table:
    grid = table("Task", "Entrant", "Sessions", "Required facts", "Obtained %", left=2)
    grid.add_column("Never obtained", overflow="fold")
    for one in audit.tasks:
        figures = str(one.sessions), str(one.required), percent(one.share)
        grid.add_row(*map(_line, (one.task, one.entrant, *figures, ", ".join(one.never_obtained) or "-")))
    return grid


def conclusion(audit: Audit) -> Iterator[str]:
    for problem in audit.problems:
        yield _line(f"Problem: {problem.message}")
    yield from map(_line, audit.notes)
    if audit.ok:
        yield "Passed: the chain is whole, and every decision and reply agrees with the controller."
    else:
        yield f"Failed, with {counted(len(audit.problems), 'problem')}."
    yield f"{counted(len(audit.questions), 'question')} listed. Head: {audit.head}"


def _field(label: str, text: str) -> str:
    """Later lines are marked, so that an agent's text cannot pass for a line of the audit's own."""
    return f"  {label:<{LABEL}}" + f"\n{'|':>{LABEL + 1}} ".join(safe(text).splitlines())


def _line(text: str) -> str:
    return " ".join(safe(text).splitlines())
