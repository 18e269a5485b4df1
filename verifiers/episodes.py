"""The one mechanism behind rolling and as-of tasks: an episode, stepped in a jail by decisions from outside it."""

from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from copy import copy
from typing import Literal

import trio
from msgspec import Struct, convert, field, structs

from sandboxes.sandbox import environment
from sandboxes.spec import MIB, Jail, Spec
from verifiers.finding import MAX_PLAN, Finding, malformed
from verifiers.inside.findings import DEATH
from verifiers.verifier import Verifier
from verifiers.worker import START_SECONDS, TaskFault, Worker, WorkerDied, open_worker

Window = Literal["future", "development"]


class Commit(Struct, frozen=True):
    plan: bytes
    sources: dict[str, str] = {}  # The agent's code at the time, where the task has a source review.


class Turn(Finding):
    """An episode's reply to a decision. Its last is also the finding."""

    state: str = ""  # JSON.
    files: Mapping[str, bytes] = field(default_factory=dict)  # What it reveals, by path in the reader's sandbox.
    over: bool = False
    refused: bool = False  # The episode could not take the decision, and cannot go on.

    @property
    def last(self) -> bool:
        return self.over or self.refused

    @property
    def excuse(self) -> str:
        """What an agent is told of a refusal. The episode's own words could give a hidden fact away."""
        return "took too long to apply" if self.timed_out else "does not have the form that the client expects"


class Performance(Struct):
    """What a program made of one case."""

    finding: Finding = field(default_factory=Finding)
    decisions: list[bytes] = []
    failure: str | None = None  # Why it stopped short. This says nothing of the task's rules.
    printed: str = ""  # The end of its output.

    @property
    def plan(self) -> bytes:
        return join(self.decisions)


class _Answer(Struct):
    decision: str = ""
    failure: str | None = None
    printed: str = ""


def join(decisions: Sequence[bytes]) -> bytes:
    """A rolling task's plan for one case."""
    return b"[" + b", ".join(decisions) + b"]"


class Episode:
    def __init__(self, worker: Worker, verifier: Verifier, seconds: float) -> None:
        self._worker = worker
        self._verifier = verifier
        self._seconds = seconds

    async def begin(self, case: str, window: Window = "future") -> Turn:
        verifier = self._verifier
        future = (verifier.futures if window == "future" else verifier.development).get(case)
        how = {"protocol": verifier.protocol, "entry": verifier.entry, "terms": verifier.terms}
        with trio.move_on_after(START_SECONDS + self._seconds):
            return await self._call("begin", **how, case=case, path=verifier.cases[case], future=future)
        raise TaskFault(f"the episode of case {case} did not begin in time")

    async def step(self, decision: bytes) -> Turn:
        return await self._on_plan("step", decision=decision.removeprefix(BOM_UTF8))

    async def finalize(self) -> Turn:
        """The state is the plan that a public task makes of its commits."""
        return await self._on_plan("finalize")

    async def replay(self, case: str, decisions: Sequence[bytes]) -> AsyncIterator[Turn]:
        """The first turn, and one for each decision for as long as the episode goes on."""
        yield (turn := await self.begin(case))
        for decision in decisions:
            if not turn.last:
                yield (turn := await self.step(decision))

    async def _on_plan(self, operation: str, **arguments: object) -> Turn:
        with trio.move_on_after(self._seconds):
            try:
                return await self._call(operation, **arguments)
            except WorkerDied:
                return convert(DEATH | {"refused": True}, Turn)
        return Turn(timed_out=True, refused=True)

    async def _call(self, operation: str, **arguments: object) -> Turn:
        turn = await self._worker.call(operation, Turn, **arguments)
        if turn.fault:
            raise TaskFault(turn.fault)
        return turn


class Episodes:
    def __init__(self, jail: Jail, spec: Spec, seconds: float) -> None:
        self._jail = jail
        self._spec = self._program_spec = spec
        self._program_cores: Sequence[int] = ()
        self._seconds = seconds

    def running_programs(self, spec: Spec, cores: Sequence[int]) -> "Episodes":
        other = copy(self)
        other._program_spec, other._program_cores = spec, cores
        return other

    def allowing(self, seconds: float) -> "Episodes":
        """The same, with another limit on the task's code."""
        other = copy(self)
        other._seconds = seconds
        return other

    @asynccontextmanager
    async def open(self, verifier: Verifier) -> AsyncIterator[Episode]:
        async with open_worker(self._jail, self._spec, "episodes", verifier.files) as worker:
            yield Episode(worker, verifier, self._seconds)

    async def perform(self, verifier: Verifier, case: str, source: str, window: Window = "future") -> Performance:
        """Let the `decide` in `source` play a case, in a jail of its own that gets one state at a time."""
        known = {
            f"/input/{path.removeprefix('cases/')}": data
            for path, data in verifier.files.items()
            if path.startswith("cases/")
        }
        known["program.py"] = source.encode()
        async with (
            self.open(verifier) as episode,
            open_worker(self._jail, self._program_spec, "deciding", known, MAX_PLAN) as worker,
        ):
            program = _Program(worker, verifier.decision_seconds)
            turn = await episode.begin(case, window)
            await program.ask("load", {}, env=environment(self._program_spec), cores=self._program_cores)
            while not turn.last and (decision := await program.decide(turn)):
                turn = await episode.step(decision)
        if turn.refused:
            failure = f"decision {len(program.done.decisions)} {turn.excuse}"
            return structs.replace(program.done, finding=turn, failure=failure)
        return structs.replace(program.done, finding=turn) if turn.over else program.done


class _Program:
    """Whatever goes wrong in here is the program's own failure."""

    def __init__(self, worker: Worker, seconds: float) -> None:
        self.done = Performance()
        self._worker = worker
        self._seconds = seconds
        self._room = MAX_PLAN

    async def decide(self, turn: Turn) -> bytes | None:
        decision = None if self.done.failure else await self.ask("decide", turn.files, state=turn.state)
        if decision is None:
            return None
        self._room -= len(decision)
        if self._room < 0 or not decision:
            return self._fail(f"its decisions are empty, or come to more than {MAX_PLAN // MIB} MiB")
        self.done.decisions.append(decision)
        return decision

    async def ask(self, operation: str, files: Mapping[str, bytes], **arguments: object) -> bytes | None:
        with trio.move_on_after(self._seconds):
            try:
                if files:
                    await self._worker.stage(files)
                answer = await self._worker.call(operation, _Answer, **arguments)
            except WorkerDied:
                cause = f"it ended its process, or gave a decision of more than {MAX_PLAN // MIB} MiB"
                return self._fail(cause, crowded=True)
            self.done.printed = (self.done.printed + answer.printed)[-4000:]
            return answer.decision.encode() if answer.failure is None else self._fail(answer.failure[:1000])
        return self._fail(f"it took more than {self._seconds:g} s", crowded=True)

    def _fail(self, cause: str, crowded: bool = False) -> bytes | None:
        """If a `crowded` host could be the cause, the judge tries once more, alone."""
        self.done.failure = f"the program failed before decision {len(self.done.decisions) + 1}: {cause}"
        self.done.finding = structs.replace(malformed(self.done.failure), timed_out=crowded)
        return None
