"""What the model APIs have in common."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Protocol

import msgspec
from msgspec import Struct

from replays.events import Usage

Json = dict[str, Any]
DONE: Json = {}  # Stands for the last event of a stream of chat completions, which is not JSON.
# How a turn ended. Any ending that is not known is an interruption, and the provider's doing.
Stop = Literal["done", "cut_short", "filter", "overflow", "garbled", "interrupted"]


class Tool(Struct, frozen=True):
    name: str
    description: str
    parameters: Json


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: str  # As the model wrote them, which may not be JSON.
    free_text: bool = False

    def __post_init__(self) -> None:
        _require_text(self.id, self.name, self.arguments)


class ModelTurn(Struct, frozen=True):
    """What a model said in one reply."""

    text: str
    calls: list[ToolCall]
    messages: list[Json]  # What joins the conversation, with reasoning kept as the API wants it back.
    stop: Stop
    usage: Usage | None

    def __post_init__(self) -> None:
        _require_text(self.text)


def _require_text(*values: object) -> None:
    """These go from a provider's JSON into events, and one of another type would make the log unreadable."""
    if not all(isinstance(value, str) for value in values):
        raise TypeError("not text")


class Api(Protocol):
    SDK: str
    PATH: str  # Beneath the SDK's base URL.
    HISTORY: str  # The request's field that holds the conversation.
    RESULT_ID: str  # A tool result's field that names its call,
    RESULT_TEXT: str  # and the one that holds its output.
    TEXT_PART: str  # The type of a piece of text in that output.

    def opening(self, system: str, user: str, tools: Sequence[Tool]) -> tuple[Json, list[Json]]:
        """A first request's fields, and its messages."""

    def assemble(self, events: Iterable[Json]) -> Json | None:
        """The reply that a stream spells out, or None if the stream was cut. An error is under the key `error`."""

    def read(self, reply: Json) -> ModelTurn: ...

    def spell(self, reply: Json) -> list[Json]:
        """The events of a stream that gives this reply."""

    def answer(self, outputs: Iterable[tuple[ToolCall, str]]) -> list[Json]:
        """The messages that give tool calls their outputs."""

    def unbound(self, message: Json) -> Json:
        """A message without what ties it to the messages before it, for a conversation that has been edited."""

    def results(self, message: Json) -> list[Json]:
        """The tool results within a message."""


def user(text: str) -> Json:
    return {"role": "user", "content": text}


def plain(content: str | list[Json] | None) -> str:
    """The text of content that is a string or a list of parts."""
    if isinstance(content, list):
        return "\n".join(text for part in content if (text := part.get("text") or part.get("refusal")))
    return content or ""


def parsed(arguments: str) -> Json | None:
    """A tool call's arguments, or None if they are garbled."""
    try:
        return msgspec.json.decode(arguments or "{}", type=Json)
    except (ValueError, RecursionError):
        return None


def sendable_name(name: str) -> str:
    """As for `sendable`, where a model has made up a tool's name."""
    return re.sub(r"[^\w-]", "_", name[:64], flags=re.ASCII)


def sendable(arguments: str) -> str:
    """Servers that parse the history refuse every later call once it holds garbled arguments."""
    return arguments if parsed(arguments) else "{}"


def openai_usage(usage: Json | None, inward: str, outward: str) -> Usage | None:
    if not usage or usage.get(inward) is None:
        return None
    cache = usage.get(f"{inward}_details") or {}
    # Several providers leave reasoning out of the output, and bill it all the same.
    output = max(int(usage.get(outward) or 0), int(usage.get("total_tokens") or 0) - int(usage[inward]))
    cached = cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
    return Usage(*(int(count or 0) for count in (usage[inward], output, cached, cache.get("cache_write_tokens"))))
