"""The milestones of a session, and so the stage of anything that happens in it."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice

from msgspec import Struct, structs

from replays import events as e
from replays.analysis import signs
from replays.analysis.actions import Action, Codebase, calls_of
from replays.analysis.causes import notices
from replays.analysis.results import MILESTONES, STAGES, Milestone, MilestoneName, Stage
from replays.shell import Call, name_of
from replays.state.attempt import exchanges, results
from replays.state.workspace import plan_path

LOGS = (".log", ".out", ".output")
# Their exit status says nothing of the code before them.
TESTS = {"grep", "test", "diff", "cmp", "pgrep", "which", "break", "continue"}
SMALL = 256  # Bytes. A larger file is no placeholder.
_HOLLOW = re.compile(rb'("[^"]*"\s*:|null|[\s{}\[\],])*')  # Keys with no values, as in `{"routes": []}`.
_VARIABLE = re.compile(r"\$\{?\w+\}?")  # In a file's name it is taken for the round's number.


class _Command(Struct):
    seq: int
    result: e.Record | None
    calls: deque[Call]  # Those yet to be accounted for.
    ends_in_test: bool


def milestones(records: Sequence[e.Record], task: e.TaskLoaded) -> list[Milestone]:
    tracker = _Tracker(records, task)
    for record in _files_first(records):
        tracker.apply(record)
    return tracker.reached


def stage_at(reached: Sequence[Milestone], seq: int) -> Stage:
    return STAGES[min(sum(milestone.seq <= seq for milestone in reached), len(STAGES) - 1)]


def _files_first(records: Sequence[e.Record]) -> Iterator[e.Record]:
    """The log has the results of a turn's commands and then the files that they changed, which changed first."""
    held: list[e.Record] = []
    for record in records:
        if isinstance(record.event, e.CommandFinished):
            held.append(record)
        else:
            yield from (record, *held) if isinstance(record.event, e.FilesChanged) else (*held, record)
            held = []
    yield from held


def _is_plan(file: e.FileChange) -> bool:
    return file.size > SMALL or not (file.content and _HOLLOW.fullmatch(file.content.read()))


def _committed_names(records: Sequence[e.Record]) -> set[str]:
    """Patterns for the files that the agent hands to `commit_period`, which are plans whatever they are called."""
    commands = (record.event for record in records if isinstance(record.event, e.CommandStarted))
    calls = (call for one in commands if "commit_period" in one.command for call in calls_of(one))
    names = (name_of(word) for call in calls if call.program == "commit_period" for word in call.arguments)
    return {_VARIABLE.sub("[0-9]*", name) for name in names}


class _Tracker:
    def __init__(self, records: Sequence[e.Record], task: e.TaskLoaded) -> None:
        self.reached: list[Milestone] = []
        self._rolling = task.type == "rolling"
        self._paths = {plan_path(case) for case in task.references}
        self._committed = _committed_names(records) if self._rolling else set()
        self._results = results(records)
        self._last_round = max((r.event.round for r in records if isinstance(r.event, e.RoundOpened)), default=None)
        self._last_notice = max(notices(records).values(), default=0)  # A check from before it is out of date.
        self._exchanges = exchanges(records)
        self._code = Codebase()
        self._running: dict[int, _Command] = {}  # By the `seq` of the result, or failing that of the start.
        self._plans: set[str] = set()
        self._jobs: dict[str, tuple[int, Action]] = {}  # Runs whose outcome is yet to be seen, by their log's name.
        self._now = 0

    def apply(self, record: e.Record) -> None:
        self._now = max(self._now, record.seq)
        match event := record.event:
            case e.Submitted(ending="submitted" | "exited"):
                self._reach("submitted", record.seq)
            case _ if self._has("checked"):
                pass
            case e.SessionStarted():
                self._running.clear()
            case e.CommandStarted():
                result, calls = self._results.get(record.seq), deque(calls_of(event))
                ends_in_test = bool(calls) and calls[-1].program in TESTS
                self._running[(result or record).seq] = _Command(record.seq, result, calls, ends_in_test)
            case e.CommandFinished() if command := self._running.pop(record.seq, None):
                self._perform(command, len(command.calls))
            case e.FilesChanged():
                self._see_files(record.seq, event)
            case e.Answered(exchange):
                self._catch_up(exchange.question)
            case e.Committed():
                self._reach("complete_candidate" if event.round == self._last_round else "first_candidate", record.seq)

    def _has(self, name: MilestoneName) -> bool:
        return len(self.reached) > MILESTONES.index(name)

    def _reach(self, name: MilestoneName, *events: int) -> None:
        place = MILESTONES.index(name)
        if self._has(name) and self.reached[place].implied and self.reached[place].seq > events[-1]:
            # The command's files implied it, and now the command itself shows it.
            self.reached[place] = structs.replace(self.reached[place], implied=False)
        for passed in MILESTONES[len(self.reached) : place + 1]:
            self.reached.append(Milestone(passed, self._now, events, implied=passed != name))

    def _see_files(self, seq: int, event: e.FilesChanged) -> None:
        self._plans.difference_update(event.removed)
        for file in event.changed:
            if file.path in self._paths and not self._rolling:
                (self._plans.add if _is_plan(file) else self._plans.discard)(file.path)
            elif self._rolling and self._is_for_a_round(file.path) and _is_plan(file):
                self._reach("first_candidate", seq)
            elif file.content and signs.SOURCE.search(file.path):
                self._code.learn(file.path, file.content)
                if not self.reached and self._code.purpose(file.path) == "solver":
                    self._reach("code_written", seq)
        if self._plans:
            self._reach("complete_candidate" if self._plans == self._paths else "first_candidate", seq)

    def _is_for_a_round(self, path: str) -> bool:
        return bool(signs.ROUND_PLAN.search(path)) or any(fnmatchcase(name_of(path), one) for one in self._committed)

    def _catch_up(self, question: str) -> None:
        """What stands before an `ask` in the same command has happened by the time that it is answered."""
        for command in self._running.values():
            asks = {
                place: " ".join(call.arguments) for place, call in enumerate(command.calls) if call.program == "ask"
            }
            literal = [place for place, text in asks.items() if text.strip() == question]
            computed = [place for place, text in asks.items() if "$" in text or not text]  # As in a loop.
            if literal or computed:
                self._perform(command, literal[0] + 1 if literal else computed[0])
                return

    def _perform(self, command: _Command, count: int) -> None:
        for _ in range(count):
            for action in self._code.actions(command.calls.popleft()):
                self._act(command, action)

    def _act(self, command: _Command, action: Action) -> None:
        if action.purpose == "solver":
            self._reach("code_written", command.seq)
        result = command.result.event if command.result else None
        if not isinstance(result, e.CommandFinished) or action.verb == "write":
            return
        if action.verb in ("read", "poll"):
            if (jobs := self._jobs_seen(action)) and signs.has_news(self._printed(command, result)[0]):
                for started, run in jobs:
                    self._hear(run, command, result, started, command.seq)
        elif action.background or signs.detached(result.output.text()):
            self._jobs |= {name_of(log): (command.seq, action) for log in action.files or ["nohup.out"]}
        else:
            self._hear(action, command, result, command.seq)

    def _jobs_seen(self, look: Action) -> list[tuple[int, Action]]:
        """A log's name may be a pattern, or one that a CLI chose. Then it is taken for the latest job's."""
        named = [self._jobs[log] for log in map(name_of, look.files) if log in self._jobs]
        unnamed = look.verb == "poll" or any(path.endswith(LOGS) for path in look.files)
        return named or list(islice(reversed(self._jobs.values()), unnamed))

    def _printed(self, command: _Command, result: e.CommandFinished) -> tuple[str, bool]:
        """The output of the agent's own code, and whether that code is what made the command fail."""
        whole = result.output.text()
        for seq, exchange in self._exchanges.items():
            if command.result and command.seq < seq < command.result.seq:
                whole = whole.replace(exchange.reply, "").replace(exchange.question, "")
        own = signs.without_bystanders(whole)
        return own, bool(result.stopped or (result.exit_code and own == whole and not command.ends_in_test))

    def _hear(self, run: Action, command: _Command, result: e.CommandFinished, *events: int) -> None:
        """The agent sees how a run went."""
        output, failed = self._printed(command, result)
        if run.purpose == "solver" and (self._has("solver_run") or signs.gave_feedback(output)):
            self._reach("solver_run", *events)
        if self._has("complete_candidate") and events[0] > self._last_notice and not failed and _passes(run, output):
            self._reach("checked", *events)


def _passes(run: Action, output: str) -> bool:
    """Whether this was a check that found nothing. A solver's log may speak of failures while its assertions hold."""
    if run.purpose == "solver" and run.self_check == "asserts":
        return not signs.crashed(output)
    is_check = run.purpose == "check" or run.verb == "backtest" or run.self_check or signs.reports_check(output)
    return bool(is_check) and not signs.finds_fault(output)
