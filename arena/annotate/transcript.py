"""A session as the annotator reads it: JSON, so that nothing which an agent wrote can pass for an event."""

import re
from collections.abc import Iterable, Iterator, Mapping

import msgspec

from arena.annotate.subject import Subject
from replays import events as e
from replays.replies import parts_of
from replays.views.replay.cards import blocks
from replays.views.replay.steps import Step

MAX_ENTRY = 8000  # Characters.


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def clipped(text: str, most: int) -> str:
    half = most // 2
    return text if len(text) <= most else f"{text[:half]} [{len(text) - 2 * half:,} characters cut] {text[-half:]}"


def background(subject: Subject, room: int) -> str:
    """What the agent could not see, and an annotator must."""
    amended = {record.event.fact for record in subject.records if isinstance(record.event, e.FactAmended)}
    facts = (f"{fact.id}: {fact.text}" for fact in subject.task.ledger.amended(amended).facts if fact.owner == "client")
    broken = (f"{one.rule or 'no rule'} ({one.cause}): {one.message}" for one in subject.analysis.violations)
    parts = {"brief": subject.task.brief, "all of the client's facts": "\n".join(facts), "broken": "\n".join(broken)}
    return as_json(_fitted(parts, room))


def entries(subject: Subject, after: int, room: int) -> Iterator[tuple[int, str]]:
    calls = (step.event for step in subject.steps.values())
    models = sorted({call.model for call in calls if isinstance(call, e.ModelCalled)})
    for seq, step in subject.steps.items():
        if seq > after and (parts := {label: _unnamed(text, models) for label, text in _parts(step).items()}):
            yield seq, as_json({"event": seq, "kind": step.kind, **_fitted(parts, min(room, MAX_ENTRY))})


def window(lines: Iterator[tuple[int, str]], room: int) -> dict[int, str]:
    """As many of the lines as fit, and at least one."""
    taken: dict[int, str] = {}
    for seq, line in lines:
        if (room := room - len(line)) < 0 and taken:
            break
        taken[seq] = line
    return taken


def _unnamed(text: str, models: Iterable[str]) -> str:
    """The model's name could sway the grades. A fault gives it, and so does a CLI's banner."""
    for model in models:
        protocol, _, name = map(re.escape, model.rpartition("/"))
        text = re.sub(rf"\b({protocol}/)?{name}(?!\w)", "[the model]", text)
    return text


def _parts(step: Step) -> dict[str, str]:
    if isinstance(step.event, e.ModelCalled):
        reply = step.one(e.ModelReplied)
        said = {"Reasoning": parts_of(reply).reasoning, "Said": reply.text} if reply else {}
        return {label: text for label, text in said.items() if text}
    if isinstance(step.event, e.SessionStarted):  # The background has the brief.
        return {}
    return {block.label: block.text for block in blocks(step)[:20]}


def _fitted(parts: Mapping[str, str], room: int) -> dict[str, str]:
    """Short parts stay whole, and the long ones share what is left."""
    fitted = dict(parts)
    for done, label in enumerate(sorted(parts, key=lambda label: len(parts[label]))):
        fitted[label] = clipped(parts[label], max(20, room // (len(parts) - done)))
        room -= len(fitted[label])
    return fitted
