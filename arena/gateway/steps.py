"""Reads a program's steps off its traffic: a reply's tool calls start commands, and a later request finishes them."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from arena.models.apis.shapes import Api, ToolCall, parsed, plain
from arena.models.wire import decode
from replays.blob import Blob
from replays.events import CommandFinished, CommandStarted

SHELLS = ("bash", "exec_command", "shell_command", "shell")
# As Claude Code and Codex report it.
EXIT_CODE = re.compile(r"Exit code:? (-?\d+)|(?:Chunk ID: .*\n)?Wall time: .*\nProcess exited with code (-?\d+)")
REMINDERS = 8  # The most messages that a client is taken to put after its results.


class Steps:
    def __init__(self) -> None:
        self._open: dict[str, None] = {}

    def start(self, calls: Sequence[ToolCall]) -> list[CommandStarted]:
        self._open |= dict.fromkeys(call.id for call in calls)
        return list(map(_started, calls))

    def finish(self, api: Api, messages: Sequence[bytes], known_as: Callable[[str], str]) -> list[CommandFinished]:
        """`known_as` gives the provider's id for one of the program's."""
        tail = messages[-len(self._open) - REMINDERS :] if self._open else ()
        latest = {event.call_id: event for message in tail for event in _finished(api, message, known_as)}
        done = [call for call in self._open if call in latest]
        for call in done:
            del self._open[call]
        return [latest[call] for call in done]

    def abandon(self) -> list[CommandFinished]:
        """Finish the commands whose results the model was never shown."""
        unanswered, self._open = self._open, {}
        return [CommandFinished(Blob.of(b""), 0, None, call_id=call) for call in unanswered]


def _started(call: ToolCall) -> CommandStarted:
    arguments = parsed(call.arguments) or {}
    command = arguments.get("command") or arguments.get("cmd")
    if call.name.lower() in SHELLS and isinstance(command, str):
        return CommandStarted(command, call_id=call.id)
    return CommandStarted(call.arguments, call.name, call.id)


def _finished(api: Api, message: bytes, known_as: Callable[[str], str]) -> Iterator[CommandFinished]:
    with suppress(AttributeError, TypeError, KeyError):  # A malformed message is for the provider to refuse.
        for result in api.results(decode(message)):
            text = plain(result.get(api.RESULT_TEXT))
            if result.get("is_error") is False:
                code: int | None = 0
            else:
                code = int((match[1] or match[2])[:4]) if (match := EXIT_CODE.match(text)) else None
            yield CommandFinished(Blob.of(text), len(text.encode()), code, call_id=known_as(str(result[api.RESULT_ID])))
