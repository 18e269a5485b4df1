"""The audit: checks the chain, runs the controller again over every question, and lists who was told what."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import TypeVar

from msgspec import Struct, structs

from orsim.audit import reply_flaws
from orsim.controller import Decision, Withheld, decide
from orsim.exchange import Exchange
from replays import events as e
from replays.audit.heads import check_head
from replays.log import Log, Tampered
from replays.settings import Arm, Settings
from replays.state.experiment import Experiment
from replays.state.run import RunState, SessionState

FOLLOWED = (e.RunStarted, e.RunResumed, e.TaskLoaded, e.SessionPlanned, e.SessionStarted, e.Committed)


class Problem(Struct, frozen=True):
    seq: int | None
    session: str | None
    message: str


class Question(Exchange, frozen=True, kw_only=True):
    seq: int
    session: str
    entrant: str
    task: str
    attempt: int

    @classmethod
    def of(cls, exchange: Exchange, seq: int, state: SessionState) -> "Question":
        return cls(
            *structs.astuple(exchange),
            seq=seq,
            session=state.id,
            entrant=state.entrant,
            task=state.task,
            attempt=state.attempts,
        )

    def concerns(self, fact: str) -> bool:
        return fact in self.selected or fact in self.disclosed


class Notice(Struct, frozen=True):
    seq: int
    session: str
    task: str
    fact: str
    notice: str


Entry = TypeVar("Entry", Question, Notice)


class Coverage(Struct, frozen=True):
    """How much one entrant learnt of the facts that one task's brief leaves out."""

    task: str
    entrant: str
    sessions: int
    required: int
    share: float | None  # The mean over sessions, each in the attempt that counts.
    never_obtained: tuple[str, ...]


class Audit(Struct, frozen=True):
    ok: bool
    head: str
    problems: list[Problem]
    questions: list[Question]
    notices: list[Notice]
    tasks: list[Coverage]
    notes: list[str]


class Filter(Struct, frozen=True):
    """Narrows what an audit lists. The whole log is checked all the same."""

    session: str | None = None
    task: str | None = None
    fact: str | None = None

    def admits(self, session: str, task: str) -> bool:
        return self.session in (None, session) and self.task in (None, task)


EVERYTHING = Filter()


class NoMatch(Exception):
    """A filter names something that the log does not hold."""


class Dialogue:
    """One attempt at a session, and those that continue it, as the controller should have seen it."""

    def __init__(self, task: e.TaskLoaded, arm: Arm, earlier: "Dialogue | None") -> None:
        self._earlier = earlier  # That of an attempt which the client has forgotten, but which still counts.
        self.task, self.arm, self.ledger = task, arm, task.ledger
        self.asked = 0
        self.told = {fact.id for fact in task.ledger.facts if fact.hidden and arm == "told"}

    def obtained(self, fact: str) -> bool:
        return fact in self.told or bool(self._earlier and self._earlier.obtained(fact))

    def amend(self, event: e.FactAmended) -> Iterator[str]:
        if not any(one.fact == event.fact and one.text in event.notice for one in self.ledger.amendments):
            yield f"the notice about {event.fact} matches no amendment in the ledger"
        self.ledger = self.ledger.amended({event.fact})
        self.told.add(event.fact)

    def hand_over(self, event: e.Forked) -> Iterator[str]:
        texts = {fact.id: fact.text for fact in self.ledger.facts if fact.hidden}
        for fact in event.told:
            if fact not in texts or texts[fact] not in event.message:
                yield f"the fork's message does not hold the hidden fact {fact}"
        self.told.update(event.told)

    def answer(self, exchange: Exchange, settings: Settings) -> Iterator[str]:
        if self.arm == "no-ask":
            yield "a question was answered in the no-ask arm"
        if not settings.policy.admits(self.asked):
            yield "a question was answered past the budget"
        due = decide(settings.policy, self.ledger, self.told, self.asked, exchange.selected)
        recorded = Decision(exchange.disclosed, exchange.withheld)
        if recorded != due:
            yield f"the recorded decision ({_describe(recorded)}) is not the controller's ({_describe(due)})"
        for flaw in reply_flaws(exchange, due, self.ledger, self.task.brief):
            yield f"the reply {flaw}"
        self.asked += 1
        self.told.update(exchange.disclosed)


class Auditor:
    def __init__(self) -> None:
        self.state = RunState()
        self.dialogues: dict[str, Dialogue] = {}
        self.problems: list[Problem] = []
        self.questions: list[Question] = []
        self.notices: list[Notice] = []

    def apply(self, record: e.Record) -> None:
        if isinstance(record.event, FOLLOWED):
            self.state.apply(record)
        for found in self._check(record.seq, record.session or "", record.event):
            self.problems.append(Problem(record.seq, record.session, f"event {record.seq}: {found}"))

    def _check(self, seq: int, session: str, event: e.Event) -> Iterator[str]:
        state, dialogue = self.state.sessions.get(session), self.dialogues.get(session)
        match event:
            case e.SessionStarted() if state and (seq == state.began_at or not dialogue):
                arms = [entrant.arm for entrant in self.state.settings.entrants if entrant.name == state.entrant]
                if arms and (task := self.state.tasks.get(state.task)):
                    still_counts = dialogue if seq > state.starts.counts_from else None
                    self.dialogues[session] = Dialogue(task, arms[0], still_counts)
            case e.FactAmended() if state and dialogue:
                self.notices.append(Notice(seq, session, state.task, event.fact, event.notice))
                yield from dialogue.amend(event)
            case e.Forked() if state and dialogue:
                self.notices += [Notice(seq, session, state.task, fact, event.message) for fact in event.told]
                yield from dialogue.hand_over(event)
            case e.Answered(exchange) if state and dialogue:
                self.questions.append(Question.of(exchange, seq, state))
                yield from dialogue.answer(exchange, self.state.settings)
            case e.Answered() | e.FactAmended():
                yield "the client spoke outside any session that the run had started"


def audit(logs: Sequence[Log], expect: Sequence[str] = (), only: Filter = EVERYTHING) -> Audit:
    """`expect` has a head for each log, or the one head of them all."""
    auditors = [_read(log) for log in logs]
    experiment = Experiment(logs, Settings().quality_cap, [auditor.state for auditor in auditors])
    problems, notes = list[Problem](), list[str]()
    questions, notices, dialogues = list[Question](), list[Notice](), dict[str, Dialogue]()
    for number, (log, auditor) in enumerate(zip(logs, auditors, strict=True)):
        where = f"{log.path}: " if len(logs) > 1 else ""
        if len(expect) == len(logs):
            sound, remark = check_head(log, expect[number], intact=not auditor.problems)
            if not sound:
                auditor.problems.append(Problem(None, None, remark))
            elif remark:
                notes.append(where + remark)
        named = partial(experiment.session_id, log)
        for problem in auditor.problems:
            problems.append(Problem(problem.seq, problem.session and named(problem.session), where + problem.message))
        sessions = {own: experiment.state.sessions[named(own)] for own in auditor.dialogues}
        questions += [_renamed(one, sessions[one.session]) for one in auditor.questions]
        notices += [_renamed(one, sessions[one.session]) for one in auditor.notices]
        dialogues |= {named(own): dialogue for own, dialogue in auditor.dialogues.items()}
    if expect and len(expect) != len(logs) and [head.strip().lower() for head in expect] != [experiment.head]:
        problems.append(Problem(None, None, f"the head is {experiment.head}, where {', '.join(expect)} was expected"))
    if not problems:
        _check_filter(only, experiment.state)
    questions = [one for one in questions if only.admits(one.session, one.task)]
    questions = [one for one in questions if not only.fact or one.concerns(only.fact)]
    notices = [one for one in notices if only.admits(one.session, one.task) and only.fact in (None, one.fact)]
    coverage = list(_coverage(dialogues, experiment.state, only))
    return Audit(not problems, experiment.head, problems, questions, notices, coverage, notes)


def _read(log: Log) -> Auditor:
    """Past a break in the chain nothing can be trusted, so the listing ends there."""
    auditor = Auditor()
    try:
        for record in log.verified():
            auditor.apply(record)
    except Tampered as error:
        auditor.problems.append(Problem(error.seq, None, error.problem))
    if log.missing:
        auditor.problems.append(Problem(None, None, log.missing))
    return auditor


def _renamed(entry: Entry, session: SessionState) -> Entry:
    """With the names that its session has among several logs."""
    names = {"session": session.id, "task": session.task, "entrant": session.entrant}
    return structs.replace(entry, **{key: name for key, name in names.items() if hasattr(entry, key)})


def _coverage(dialogues: Mapping[str, Dialogue], run_state: RunState, only: Filter) -> Iterator[Coverage]:
    groups: dict[tuple[str, str], list[Dialogue]] = defaultdict(list)
    for session, dialogue in dialogues.items():
        state = run_state.sessions[session]
        if only.admits(session, state.task):
            groups[state.task, state.entrant].append(dialogue)
    for (task, entrant), group in sorted(groups.items()):
        required = [fact.id for fact in group[0].ledger.facts if fact.required and only.fact in (None, fact.id)]
        share = fmean(one.obtained(fact) for one in group for fact in required) if required else None
        never = tuple(fact for fact in required if not any(one.obtained(fact) for one in group))
        if required or only.fact is None:
            yield Coverage(task, entrant, len(group), len(required), share, never)


def _check_filter(only: Filter, run_state: RunState) -> None:
    facts = {fact.id for task in run_state.tasks.values() for fact in task.ledger.facts}
    for kind, known in ("session", set(run_state.sessions)), ("task", set(run_state.tasks)), ("fact", facts):
        if (name := getattr(only, kind)) is not None and name not in known:
            raise NoMatch(f"no {kind} is called {name!r}")


def _describe(decision: Decision) -> str:
    return f"disclose {', '.join(decision.disclosed) or 'nothing'}; withhold {held_back(decision.withheld)}"


def held_back(withheld: tuple[Withheld, ...]) -> str:
    return ", ".join(f"{one.fact} [{one.reason}]" for one in withheld) or "nothing"
