"""OpenAI's chat completions, which most other providers and local servers speak too."""

from collections.abc import Iterable, Sequence

import msgspec

from arena.models.apis import shapes
from arena.models.apis.shapes import Json, ModelTurn, Tool, ToolCall

SDK = "openai"
PATH = "/chat/completions"
HISTORY = "messages"
RESULT_ID = "tool_call_id"
RESULT_TEXT = "content"

# Providers that return reasoning in these fields need it back beside the tool calls that it led to.
REASONING = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
IN_PIECES = {"content", "refusal", "arguments", "reasoning_content", "reasoning", "text", "summary"}


def opening(system: str, user: str, tools: Sequence[Tool]) -> tuple[Json, list[Json]]:
    fields: Json = {"stream": True, "stream_options": {"include_usage": True}}
    if tools:
        fields["tools"] = [{"type": "function", "function": tool} for tool in tools]
    return fields, [{"role": "system", "content": system}, shapes.user(user)]


def assemble(events: Iterable[Json]) -> Json | None:
    reply: Json = {}
    done = False
    for chunk in events:
        if chunk.get("error"):
            return chunk
        if done := chunk is shapes.DONE:
            break
        reply["usage"] = chunk.pop("usage", None) or reply.get("usage")  # Some servers send running totals.
        _merge(reply, chunk)
    choices = reply.get("choices", [])
    reasons = {choice.get("finish_reason") for choice in choices}
    if not choices or "error" in reasons or not (done or (reply["usage"] and None not in reasons)):
        return None
    for choice in choices:
        choice["message"] = choice.pop("delta", {})
    return reply | {"object": "chat.completion"}


def _merge(whole: Json, piece: Json) -> None:
    for key, value in piece.items():
        if isinstance(value, dict):
            _merge(whole.setdefault(key, {}), value)
        elif isinstance(value, list):
            for item in value:
                _merge_item(whole.setdefault(key, []), item)
        elif key in IN_PIECES and isinstance(value, str):
            whole[key] = whole.get(key, "") + value
        elif value not in (None, ""):
            whole[key] = value


def _merge_item(items: list[Json], piece: Json) -> None:
    """A piece goes on from the last item with its index, unless it has another id or type."""
    if isinstance(piece, dict) and ("index" in piece or "delta" in piece or "function" in piece):
        item = next((item for item in reversed(items) if item.get("index") == piece.get("index")), None)
        if item is None or any(item.get(key) and piece.get(key) not in (None, "", item[key]) for key in ("id", "type")):
            items.append(item := {})
        _merge(item, piece)
    else:
        items.append(piece)


def read(reply: Json) -> ModelTurn:
    choice = reply["choices"][0]
    said = choice["message"]
    text = shapes.plain(said.get("content") or said.get("refusal"))
    message: Json = {"role": "assistant", "content": text} | {key: said[key] for key in REASONING if said.get(key)}
    calls = []
    for number, entry in enumerate(said.get("tool_calls") or ()):
        function = entry.get("function") or {}
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
        call = ToolCall(str(entry.get("id") or f"call_{number}"), function.get("name") or "none", arguments)
        calls.append(call)
        function = {"name": call.name, "arguments": shapes.sendable(arguments)}
        kept = {key: entry[key] for key in REASONING if entry.get(key)}
        message.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function, **kept})
        message["content"] = text or None
    usage = shapes.openai_usage(reply.get("usage"), "prompt_tokens", "completion_tokens")
    return ModelTurn(text, calls, [message] if text or calls else [], choice.get("finish_reason") == "length", usage)


def answer(outputs: Iterable[tuple[str, str]]) -> list[Json]:
    return [{"role": "tool", RESULT_ID: call, RESULT_TEXT: output} for call, output in outputs]


def results(message: Json) -> list[Json]:
    return [message] if message.get("role") == "tool" else []
