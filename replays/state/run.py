"""The state of a run, as a fold over its events. Scores, the live display and `resume` all start from it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct, field

from replays import events as e
from replays.settings import Entrant, Settings
from replays.state.attempt import Attempts
from verifiers.verdict import Verdict

Outcome = Literal["feasible", "infeasible", "not_submitted", "error", "unfinished"]
Phase = Literal["waiting", "working", "judging", "done"]
_SIGNS_OF_LIFE = e.ModelCalled, e.Answered, e.QuestionRefused, e.Committed
_METERED = e.ModelCalled, e.ModelReplied, e.ModelFailed
# Half of a log, and no concern here.
_IN_THE_SANDBOX = frozenset({e.CommandStarted, e.CommandFinished, e.FilesChanged})


class Spend(Struct):
    calls: int = 0
    replies: int = 0
    refused: int = 0  # Calls that failed for good, and cost nothing.
    misspent: int = 0  # Those of them that were refused for what they held.
    unmetered: int = 0  # Tries that the provider began to answer, but for which it gave no usage.
    unpriced: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0

    @property
    def steps(self) -> int:
        """A refusal takes no working time, so nothing else would stop an agent that repeats it."""
        return self.replies + self.misspent

    @property
    def lost(self) -> int:
        """Calls that were sent and never came back."""
        return self.calls - self.replies - self.refused

    @property
    def cost(self) -> float | None:
        """None if no reply had a price. Where only some had, it is a lower bound."""
        return None if 0 < self.replies == self.unpriced else self.dollars

    def apply(self, event: e.ModelCalled | e.ModelReplied | e.ModelFailed) -> None:
        if isinstance(event, e.ModelCalled):
            self.calls += 1
        elif isinstance(event, e.ModelFailed):
            self.refused += not event.retried
            self.misspent += event.refusal is not None
            self.unmetered += event.maybe_billed
        else:
            usage = event.usage or e.Usage()
            self.replies += 1
            self.unmetered += event.usage is None
            self.unpriced += event.cost is None
            self.input_tokens += usage.input_tokens
            self.output_tokens += usage.output_tokens
            self.dollars += event.cost or 0.0

    @classmethod
    def total(cls, spends: Iterable["Spend"]) -> "Spend":
        spends = list(spends)
        return cls(*(sum(getattr(spend, name) for spend in spends) for name in cls.__struct_fields__))


class SessionState(Struct):
    """Where one session stands."""

    id: str
    task: str
    entrant: str
    repeat: int
    phase: Phase = "waiting"
    attempts: int = 0
    wasted: int = 0  # Attempts that faulted or were begun again from nothing. These are capped.
    starts: Attempts = field(default_factory=Attempts)
    questions: int = 0  # In the attempt that counts.
    started: bool = False  # Whether the agent has called its model, asked a question or committed a round.
    submitted: e.Submitted | None = None
    fault: e.Faulted | None = None
    verdicts: list[Verdict] = []
    objective: float | None = None
    spend: dict[e.Role, Spend] = field(default_factory=lambda: defaultdict(Spend))  # Over every attempt.
    budgeted: Spend = field(default_factory=Spend)  # The agent's, since `began_at`.
    resources: e.ResourcesUsed | None = None
    fork: e.Forked | None = None
    last_call: int = 0
    open_calls: dict[int, e.Role] = {}

    @property
    def began_at(self) -> int:
        return self.starts.began_at

    @property
    def outcome(self) -> Outcome:
        if self.verdicts:
            return self.verdicts[-1].outcome
        return "error" if self.fault else "unfinished"

    def due(self, max_attempts: int) -> bool:
        """Whether a run should play it. Judging what was submitted costs nothing, so that is never capped."""
        return not self.verdicts and (self.submitted is not None or self.wasted < max_attempts)

    def worth_retrying(self, max_attempts: int) -> bool:
        """A lost sandbox is replaced at once, twice at most. Other faults need mending, and wait for `resume`."""
        lost = self.fault is not None and self.fault.source == "sandbox" and self.submitted is None
        return lost and self.due(min(max_attempts, 3))

    def apply(self, record: e.Record) -> None:
        self.started |= isinstance(record.event, _SIGNS_OF_LIFE)
        match event := record.event:
            case _ if isinstance(event, _METERED):
                self._meter(event)
            case e.Answered():
                self.questions += 1
            case e.SessionStarted():
                self.wasted += self.attempts > 0 and not event.continued and self.fault is None
                self.phase, self.attempts, self.fault = "working", event.attempt, None
                self.started &= not event.continued
                self.starts.apply(record)
                if record.seq == self.starts.began_at:
                    self.budgeted = Spend()
                if record.seq == self.starts.counts_from:
                    self.questions = 0
            case e.Committed():
                self.starts.apply(record)
            case e.Forked():  # The parent paid for the calls so far, though they still count against the budgets.
                self.phase, self.fork, self.fault, self.wasted = "waiting", event, None, 0
                self.spend.clear()
            case e.ResourcesUsed():
                self.resources = event
            case e.Submitted():
                self.phase, self.submitted = "judging", event
            case e.Judged():
                self.phase, self.fault, self.objective = "done", None, event.verdict.objective
                self.verdicts.append(event.verdict)
            case e.Faulted():
                self.phase, self.fault = "done", event
                self.wasted += self.submitted is None

    def _meter(self, event: e.ModelCalled | e.ModelReplied | e.ModelFailed) -> None:
        if isinstance(event, e.ModelCalled):
            self.last_call, self.open_calls[event.call] = event.call, event.role
        role = self.open_calls[event.call]
        self.spend[role].apply(event)
        if role == "agent":
            self.budgeted.apply(event)
        if isinstance(event, e.ModelReplied):
            del self.open_calls[event.call]


class RunState:
    def __init__(self, records: Iterable[e.Record] = ()) -> None:
        self.settings = Settings()
        self.conditions: dict[str, Settings] = {}  # By entrant. They differ only where logs are combined.
        self.versions: dict[str, set[tuple[str, str]]] = defaultdict(set)  # By entrant, all that its sessions ran on.
        self.tasks: dict[str, e.TaskLoaded] = {}
        self.kept_apart: list[str] = []  # Why, where logs are combined.
        self.skipped: list[e.TaskSkipped] = []
        self.sessions: dict[str, SessionState] = {}
        self.dollars = dict.fromkeys(get_args(e.Role), 0.0)
        for record in records:
            self.apply(record)

    def entrant(self, name: str) -> Entrant:
        return next(entrant for entrant in self.settings.entrants if entrant.name == name)

    def false_starts(self, among: Iterable[SessionState]) -> list[SessionState]:
        """Those in which a user's program did nothing, while in another session it got going."""
        programs = {one.name for one in self.settings.entrants if one.command}
        sound = {
            one.entrant for one in self.sessions.values() if (one.started or one.submitted) and one.entrant in programs
        }
        return [one for one in among if one.fault and one.fault.source == "setup" and one.entrant in sound]

    def apply(self, record: e.Record) -> None:
        event = record.event
        if type(event) in _IN_THE_SANDBOX:
            return
        if record.session in self.sessions:
            state = self.sessions[record.session]
            if isinstance(event, e.ModelReplied):
                self.dollars[state.open_calls[event.call]] += event.cost or 0.0
            elif isinstance(event, e.Forked):
                for role, spend in state.spend.items():
                    self.dollars[role] -= spend.dollars
            state.apply(record)
        elif isinstance(event, e.SessionPlanned) and record.session:
            self.sessions[record.session] = SessionState(record.session, event.task, event.entrant, event.repeat)
        elif isinstance(event, e.RunStarted | e.RunResumed):
            self.settings = event.settings
            self.conditions = {entrant.name: event.settings for entrant in event.settings.entrants}
            for entrant in event.settings.entrants:
                self.versions[entrant.name].update(_own_versions(entrant, event))
        elif isinstance(event, e.TaskLoaded):
            self.tasks[event.name] = event
            self.skipped = [skip for skip in self.skipped if skip.name != event.name]  # An extension could run it.
        elif isinstance(event, e.TaskSkipped):
            self.skipped.append(event)


def _own_versions(entrant: Entrant, event: e.RunStarted | e.RunResumed) -> list[tuple[str, str]]:
    """Those that bear on an entrant's scores: the arena's, the solvers', its agent's and the offline client's."""
    names = [
        f"code of {entrant.function or entrant.name}",
        entrant.agent,
        f"tools of {entrant.name}",
        "or-arena",
        *(name for name in event.versions if name.startswith("toolbox ")),
        *([] if event.settings.client_model else ["selector"]),
    ]
    return [(name, event.versions[name]) for name in names if name in event.versions]
