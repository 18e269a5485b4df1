"""A session's events, gathered into the steps that the replay, the report and ATIF all show."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, Final, TypeVar

from msgspec import Struct, structs, to_builtins

from replays import events as e
from replays.analysis.results import Candidate, Milestone
from replays.analysis.stages import stage_at
from replays.blob import Blob
from replays.replies import parts_of
from replays.state.attempt import counted
from replays.state.workspace import Files, apply, files_after
from replays.views.replay.diffs import Edit, edits

E = TypeVar("E", bound=e.Event)

KINDS: Final[dict[type[e.Event], str]] = {
    e.SessionStarted: "start",
    e.Forked: "fork",
    e.ModelCalled: "model",
    e.HistoryShortened: "shortened",
    e.CommandStarted: "command",
    e.FilesChanged: "files",
    e.Answered: "question",
    e.QuestionRefused: "refused",
    e.FactAmended: "notice",
    e.RoundOpened: "round",
    e.Committed: "commit",
    e.Submitted: "submission",
    e.Judged: "verdict",
    e.Faulted: "fault",
    e.Annotated: "label",
}


class Step(Struct):
    """An event, with the later ones that complete it: a command's result, say, or a call's reply."""

    number: int
    attempt: int
    first: e.Record
    last: e.Record  # Where it ends, or has got to.
    sequels: list[e.Event] = []
    seqs: list[int] = []  # Of all its events. Labels cite these.
    edits: list[Edit] = []
    stage: str | None = None  # The stage in which it begins.
    milestones: list[str] = []  # Those that it reaches.
    superseded: bool = False  # Its plan fails only by a rule that was changed later.

    @property
    def event(self) -> e.Event:
        return self.first.event

    @property
    def kind(self) -> str:
        return KINDS.get(type(self.event), type(self.event).__name__)

    @property
    def seconds(self) -> float:
        return (self.last.at - self.first.at) / 1000

    def all(self, kind: type[E]) -> list[E]:
        return [event for event in self.sequels if isinstance(event, kind)]

    def one(self, kind: type[E]) -> E | None:
        return next((event for event in self.sequels if isinstance(event, kind)), None)

    @property
    def marks(self) -> list[str]:
        """What a reader may jump to."""
        asked = isinstance(self.event, e.Answered | e.QuestionRefused)
        marks = {"question": asked, "failure": self.failed, "stage": self.milestones, "diff": self.edits}
        return [mark for mark, applies in marks.items() if applies]

    @property
    def failed(self) -> bool:
        match event := self.event:
            case e.CommandStarted():
                return bool((result := self.one(e.CommandFinished)) and (result.exit_code or result.stopped))
            case e.Judged():
                return event.verdict.outcome != "feasible"
        return isinstance(event, e.Faulted | e.QuestionRefused) or bool(self.one(e.ModelFailed))


class Steps(list[Step]):
    """A step keeps its number as events arrive, so one that is still under way can be followed."""

    def __init__(self, records: Iterable[e.Record] = ()) -> None:
        self.records: list[e.Record] = []
        self._holders: dict[int, Step] = {}  # By `seq`.
        self._calls: dict[int, Step] = {}
        self._running: dict[str | None, list[Step]] = {}  # A program's commands run inside the program's own.
        self._files: Files = {}
        self._start: Step | None = None  # Of the present attempt.
        for record in records:
            self.apply(record)

    def apply(self, record: e.Record) -> None:
        event = record.event
        if not isinstance(event, e.SessionPlanned):
            step = self._holders[record.seq] = self._annotate(event) or self._complete(record) or self._begin(record)
            step.seqs.append(record.seq)
            if isinstance(event, e.FilesChanged):
                step.edits += edits(self._files, event)
                apply(self._files, event)
        self.records.append(record)

    def counted(self) -> list[Step]:
        """The steps of the attempts that the verdict rests on."""
        since = counted(self.records)[0].seq if self else 0
        return [step for step in self if step.first.seq >= since]

    def mark_stages(self, milestones: Sequence[Milestone]) -> None:
        for step in self:
            step.stage, step.milestones = None, []
        for step in self.counted():
            step.stage = stage_at(milestones, step.first.seq - 1)
            if isinstance(step.event, e.Submitted):
                break
        place = 1
        for milestone in milestones:
            if not milestone.implied and (holder := self._holders.get(milestone.seq)):
                place = max(place, holder.number)  # A command's step stands before those that began while it ran.
                self[place - 1].milestones.append(milestone.name)

    def mark_candidates(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            self._holders[candidate.seq].superseded = candidate.outcome == "superseded"

    def files_after(self, step: Step | None) -> Files:
        """The files as this step left them or, given None, as the last event did."""
        end = bisect(self.records, step.last.seq, key=attrgetter("seq")) if step else len(self.records)
        if step and isinstance(step.last.event, e.CommandFinished):  # What it changed may be a step of its own.
            later = (record for record in self.records[end:] if not isinstance(record.event, e.CommandFinished))
            if (changes := next(later, None)) and isinstance(changes.event, e.FilesChanged):
                return files_after([*self.records[:end], changes])
        return files_after(self.records[:end])

    def _annotate(self, event: e.Event) -> Step | None:
        """The step on which this event is a footnote, if it is one."""
        step = None
        if isinstance(event, e.CandidateJudged):
            step = self._holders.get(event.seq)
        elif isinstance(event, e.Waited | e.ResourcesUsed):
            step = self._start
        if step:
            step.sequels.append(event)
        return step

    def _complete(self, record: e.Record) -> Step | None:
        """The step that this event carries on, if any."""
        step = None
        match event := record.event:
            case e.ModelReplied() | e.ModelFailed():
                step = self._calls.get(event.call)
            case e.CommandFinished() if self._running.get(event.call_id):
                step = self._running[event.call_id].pop()
            case e.FilesChanged() if self and isinstance(self.records[-1].event, e.CommandFinished):
                # Behind steps that began while the command ran, its changes would be out of order.
                step = self[-1] if self[-1].last is self.records[-1] else None
        if step:
            step.sequels.append(event)
            step.last = record
        return step

    def _begin(self, record: e.Record) -> Step:
        event = record.event
        self.append(step := Step(len(self) + 1, self._start.attempt if self._start else 0, record, record))
        if isinstance(event, e.SessionStarted):
            step.attempt, self._start, self._running = event.attempt, step, {}
            self._files = self._files if event.continued else {}
        elif isinstance(event, e.ModelCalled):
            self._calls[event.call] = step
        elif isinstance(event, e.CommandStarted):
            self._running.setdefault(event.call_id, []).append(step)
        return step


def document(step: Step) -> dict[str, Any]:
    """The step as one flat JSON object, with its payloads as text."""
    place = {"step": step.number, "kind": step.kind, "attempt": step.attempt, "stage": step.stage}
    when = {"seq": step.first.seq, "seqs": step.seqs, "at": step.first.at, "seconds": step.seconds}
    fields: dict[str, Any] = to_builtins(dict(_fields(step)), enc_hook=Blob.text)
    return place | when | fields


def _fields(step: Step) -> Iterator[tuple[str, Any]]:
    match event := step.event:
        case e.CommandStarted():
            yield from _merged(event, step.one(e.CommandFinished), e.CommandFinished)
        case e.ModelCalled():
            fields = _merged(event, step.one(e.ModelReplied), e.ModelReplied)
            yield from ((name, value) for name, value in fields if name != "frame")  # Large, and the same each time.
            parts = parts_of(reply) if (reply := step.one(e.ModelReplied)) else None
            yield from {"reasoning": parts and parts.reasoning, "tool_calls": parts and parts.calls}.items()
        case e.Answered(exchange):
            yield from structs.asdict(exchange).items()
        case e.Judged(verdict):
            yield from ({"outcome": verdict.outcome, "objective": verdict.objective} | structs.asdict(verdict)).items()
        case e.FilesChanged():
            pass
        case _:
            yield from structs.asdict(event).items()
    extras = {
        "files": [{"path": edit.path, "change": edit.change, "diff": edit.diff()} for edit in step.edits],
        "milestones": step.milestones,
        "failures": step.all(e.ModelFailed),
        "candidates": [event.verdict for event in step.all(e.CandidateJudged)],
        "superseded": step.superseded,
        "waited": sum(event.seconds for event in step.all(e.Waited)),
        "resources": step.one(e.ResourcesUsed),
    }
    yield from ((name, value) for name, value in extras.items() if value)


def _merged(opening: e.Event, closing: E | None, kind: type[E]) -> Iterable[tuple[str, Any]]:
    """What has yet to come back is null."""
    fields = structs.asdict(opening)
    for name in kind.__struct_fields__:
        fields.setdefault(name, getattr(closing, name, None))
    return fields.items()
