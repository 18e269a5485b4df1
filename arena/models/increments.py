"""Conversations as the log stores them: each request as what it adds to an earlier one."""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct

from arena.models.apis.shapes import Json
from arena.models.wire import decode
from replays.blob import Blob
from replays.events import CommandFinished, ModelCalled, ModelReplied, Record

THREADS = 16  # A CLI agent may hold several conversations at once.


class Increments:
    def __init__(self) -> None:
        self._threads: dict[int, list[bytes]] = {}  # By the number of their last call.

    def add(self, call: int, messages: Sequence[bytes], keep_base: bool = False) -> tuple[int | None, int, Blob]:
        """The `base`, `kept` and `added` of this call."""
        kept, base = max(((_shared(old, messages), last) for last, old in self._threads.items()), default=(0, 0))
        # Clients move a cache mark along their last messages.
        if kept and kept >= len(self._threads[base]) - 2 and not keep_base:
            del self._threads[base]
        self._threads[call] = list(messages)
        if len(self._threads) > THREADS:
            del self._threads[min(self._threads)]
        return base if kept else None, kept, Blob.of(b"[%b]" % b",".join(messages[kept:]))


def _shared(old: list[bytes], new: Sequence[bytes]) -> int:
    if new[: len(old)] == old:
        return len(old)
    return next((index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def messages_of(call: ModelCalled, earlier: Iterable[ModelCalled]) -> list[bytes]:
    """The whole conversation that `call` sent."""
    calls = {one.call: one for one in earlier}
    chain = [call]
    while (base := chain[-1].base) is not None:
        chain.append(calls[base])
    messages: list[bytes] = []
    for one in reversed(chain):
        messages[one.kept :] = map(bytes, msgspec.json.decode(one.added.read(), type=list[msgspec.Raw]))
    return messages


class LastStep(Struct, frozen=True):
    call: int
    model: str
    messages: list[bytes]
    reply: Json | None
    finished: list[CommandFinished]  # Since the call.


def last_step(history: Sequence[Record]) -> LastStep | None:
    """Where the agent's main conversation stood when these events ended."""
    events = [record.event for record in history]
    calls = [event for event in events if isinstance(event, ModelCalled)]
    if not (last := next((one for one in reversed(calls) if one.role == "agent" and not one.subagent), None)):
        return None
    since = events[events.index(last) :]
    replies = (decode(one.reply.read()) for one in since if isinstance(one, ModelReplied) and one.call == last.call)
    finished = [event for event in since if isinstance(event, CommandFinished)]
    return LastStep(last.call, last.model, messages_of(last, calls), next(replies, None), finished)
