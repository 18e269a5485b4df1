"""Has a model label a session, a part at a time. Each part is on record before the next, so a reading can resume."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import TypeVar

import msgspec
from msgspec import Struct

from arena.annotate import rubric
from arena.annotate.subject import BadLabel, Subject
from arena.annotate.transcript import as_json, background, clipped, entries, window
from arena.errors import ModelFault
from arena.models.caller import Caller
from arena.models.provider import Provider
from arena.models.wire import CallFailure
from arena.recording.session_log import SessionLog
from replays.events import Annotated
from replays.labels import LETTERS, Chain, Chains, Label, Miss, Misses, Mistake, Mistakes, Progress, Step

T = TypeVar("T")
TRIES = 3
SMALLEST_WINDOW = 2000


class _TooLong(Exception):
    pass


class _Chain(Struct):
    """Steps go by letter, so that one which is left out cannot shift the rest."""

    opportunity: int
    H: Step | None = None
    C: Step | None = None
    A: Step | None = None
    E: Step | None = None
    U: Step | None = None
    note: str = ""

    def unbroken(self) -> Chain:
        return Chain(self.opportunity, tuple(takewhile(bool, (getattr(self, one) for one in LETTERS))), self.note)


class _Reading(Struct):
    chains: list[_Chain]
    mistakes: list[Mistake]


class _Misses(Struct):
    misses: list[Miss]


class Annotator:
    def __init__(self, provider: Provider, source: str, room: int, before_call: Callable[[], None]) -> None:
        self._provider, self._source, self._before_call = provider, source, before_call
        self._room = room  # Characters in one request. All sessions learn from one that overflows.

    async def label(self, subject: Subject, log: SessionLog, again: bool) -> bool:
        """Whether anything was left to do."""
        read: list[Progress] = []
        finished = False
        for event in (record.event for record in subject.records):
            if isinstance(event, Annotated) and event.source == self._source:
                read = [*read, event.label] if isinstance(event.label, Progress) else []
                finished = not read
        if finished and not again:
            return False
        caller = Caller(self._provider, log, "annotator")
        while part := await self._read_on(subject, caller, read):
            read.append(part)
            await log.record(Annotated(self._source, True, part))
        labels: list[Label] = [*_gathered(read), Misses(await self._misses(subject, caller))]
        await log.record(*(Annotated(self._source, True, label) for label in labels))
        return True

    async def _read_on(self, subject: Subject, caller: Caller, read: Sequence[Progress]) -> Progress | None:
        room = self._room
        lines = window(entries(subject, read[-1].through if read else 0, room // 4), room * 5 // 8)
        if not lines:
            return None

        def checked(reply: bytes) -> Progress:
            found, through = msgspec.json.decode(reply, type=_Reading), max(lines)
            chains = tuple(subject.chain(chain.unbroken(), through) for chain in found.chains)
            return Progress(through, chains, tuple(subject.mistake(mistake, through) for mistake in found.mistakes))

        sections = {
            "Background": [background(subject, room // 4)],
            "Labels so far": window(_latest(read), room // 8).values(),
            "Transcript": lines.values(),
        }
        prompt = "\n\n".join("\n".join([f"# {heading}", *some]) for heading, some in sections.items())
        try:
            return await self._ask(caller, rubric.READING, prompt, checked)
        except _TooLong:
            return await self._read_on(subject, caller, read)

    async def _misses(self, subject: Subject, caller: Caller) -> tuple[Miss, ...]:
        def checked(reply: bytes) -> list[Miss]:
            return [subject.miss(miss) for miss in msgspec.json.decode(reply, type=_Misses).misses]

        found: list[Miss] = []
        waiting = dict(subject.questions) if subject.undisclosed else {}
        while waiting:
            half, facts = self._room // 2, subject.undisclosed.values()
            known = as_json({fact.id: clipped(fact.text, max(200, half // len(facts))) for fact in facts})
            asked = ((seq, as_json({"event": seq, "question": clipped(text, half)})) for seq, text in waiting.items())
            lines = window(asked, half)
            try:
                prompt = "\n".join(["# Facts", known, "", "# Questions", *lines.values()])
                found += await self._ask(caller, rubric.MISSES, prompt, checked)
            except _TooLong:
                continue
            waiting = {seq: question for seq, question in waiting.items() if seq not in lines}
        return tuple(found)

    async def _ask(self, caller: Caller, system: str, prompt: str, checked: Callable[[bytes], T]) -> T:
        room, complaint = self._room, ""
        for _ in range(TRIES):
            self._before_call()
            outcome = await caller.call(self._provider.opening(system, prompt + complaint))
            if isinstance(outcome, CallFailure):
                if outcome.refusal != "overflow" or (smaller := min(room, len(prompt)) // 2) < SMALLEST_WINDOW:
                    raise ModelFault(self._provider.complaint(outcome))
                self._room = min(self._room, smaller)
                raise _TooLong
            text = outcome.turn.text
            try:
                return checked(text[text.find("{") : text.rfind("}") + 1].encode())  # Models like to add a fence.
            except (msgspec.DecodeError, RecursionError, BadLabel) as error:
                problem = str(error)
                complaint = f"\n\n# Your last reply was refused\n{problem}"
        raise BadLabel(f"the model's labels were refused {TRIES} times, the last because: {problem}")


def _gathered(read: Sequence[Progress]) -> tuple[Chains, Mistakes]:
    chains = {chain.opportunity: chain for part in read for chain in part.chains}
    mistakes = {(mistake.category, mistake.events): mistake for part in read for mistake in part.mistakes}
    return Chains(tuple(chains[seq] for seq in sorted(chains))), Mistakes(tuple(mistakes.values()))


def _latest(read: Sequence[Progress]) -> Iterator[tuple[int, str]]:
    """The labels that the next part may build on, latest first."""
    chains, mistakes = _gathered(read)
    dated: list[tuple[int, object]] = [(max(one.events), one) for one in mistakes.found]
    for chain in chains.found:
        steps = dict(zip(LETTERS, chain.steps, strict=False))
        dated.append((chain.opportunity, {"opportunity": chain.opportunity, **steps, "note": chain.note}))
    return enumerate(as_json(label) for _, label in sorted(dated, key=lambda pair: -pair[0]))
