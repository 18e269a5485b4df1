"""What a provider's reply holds besides its text: the model's reasoning, and the tools that it called.

The log keeps a reply as it came, from any of the three APIs. Their field names do not clash, so one walk reads all.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from replays.events import ModelReplied

Json = dict[str, Any]
THOUGHTS = {"thinking", "reasoning", "reasoning.text", "reasoning.summary"}  # The types of the parts that hold it.
CALLS = {"tool_use", "function_call", "custom_tool_call"}


class ToolCall(Struct, frozen=True):
    id: str | None
    name: str
    arguments: str  # As the model wrote them, which may not be JSON.


class ReplyParts(Struct, frozen=True):
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()


def parts_of(event: ModelReplied) -> ReplyParts:
    try:
        return parts_in(msgspec.json.decode(event.reply.read(), type=Json))
    except (ValueError, RecursionError):
        return ReplyParts()


def parts_in(reply: Json) -> ReplyParts:
    """Of a whole reply, or of a model's message in a conversation."""
    message = next((choice.get("message") for choice in _objects(reply.get("choices"))), reply)
    message = message if isinstance(message, dict) else {}
    fields = ("content", "output", "reasoning_details", "tool_calls")
    parts = [part for field in fields for part in _objects(message.get(field))]
    plain = (text for field in ("reasoning_content", "reasoning") if isinstance(text := message.get(field), str))
    thoughts = (text for part in parts if str(part.get("type")) in THOUGHTS for text in _texts(part))
    calls = (_call(part) for part in parts if str(part.get("type")) in CALLS or "function" in part)
    # Some providers send the same reasoning in two fields.
    return ReplyParts(next(filter(None, plain), "") or "\n\n".join(thoughts), tuple(calls))


def _objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _texts(part: Json) -> Iterator[str]:
    """Signed and encrypted reasoning is in other fields, and means nothing to a reader."""
    for field in "thinking", "text", "summary", "content":
        value = part.get(field)
        texts = [value, *(inner.get("text") for inner in _objects(value))]
        yield from (text for text in texts if text and isinstance(text, str))


def _call(part: Json) -> ToolCall:
    function = part["function"] if isinstance(part.get("function"), dict) else part
    arguments = function.get("arguments") or function.get("input") or "{}"
    name = part.get("call_id") or part.get("id")
    text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return ToolCall(str(name) if name else None, str(function.get("name") or "none"), text)
