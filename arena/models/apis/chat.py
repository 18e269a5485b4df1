"""OpenAI's chat completions, which most other providers and local servers speak too."""

from collections.abc import Iterable, Sequence
from zlib import crc32

import msgspec

from arena.models.apis import shapes
from arena.models.apis.shapes import Json, ModelTurn, Stop, Tool, ToolCall

SDK = "openai"
PATH = "/chat/completions"
HISTORY = "messages"
RESULT_ID = "tool_call_id"
RESULT_TEXT = "content"
TEXT_PART = "text"

IN_PIECES = {"content", "refusal", "arguments", "reasoning_content", "reasoning", "text", "summary"}
NOT_SENT_BACK = ("refusal", "annotations", "tool_calls", "index")
STOPS: dict[str, Stop] = {
    **dict.fromkeys(("stop", "tool_calls", "function_call", "end_turn", "eos", "eos_token", "stop_sequence"), "done"),
    **dict.fromkeys(("length", "max_tokens", "model_length", "repetition"), "cut_short"),
    **dict.fromkeys(("content_filter", "sensitive", "safety", "recitation", "prohibited_content"), "filter"),
    "model_context_window_exceeded": "overflow",
    "malformed_function_call": "garbled",
}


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
    if not reply.get("choices") or not (done or reply["usage"]):
        return None
    for choice in reply["choices"]:
        choice["message"] = choice.pop("delta", {})
    return reply | {"object": "chat.completion"}


def _merge(whole: Json, piece: Json) -> None:
    for key, value in piece.items():
        if isinstance(value, dict):
            _merge(whole.setdefault(key, {}), value)
        elif key == "content" and list in (type(value), type(whole.get(key))):
            whole[key] = _parts(whole.get(key)) + _parts(value)
        elif isinstance(value, list):
            items, continued = whole.setdefault(key, []), _call_continued if key == "tool_calls" else _item_continued
            for item in value:
                if not (isinstance(item, dict) and item.keys() & {"index", "delta", "function"}):
                    items.append(item)
                elif (earlier := continued(items, item)) is None:
                    items.append({})
                    _merge(items[-1], item)
                else:
                    _merge(earlier, item | {name: earlier[name] for name in ("id", "index") if name in earlier})
        elif key in IN_PIECES and isinstance(value, str):
            whole[key] = whole.get(key, "") + value
        elif value not in (None, ""):
            whole[key] = value


def _parts(content: str | list[Json] | None) -> list[Json]:
    return content if isinstance(content, list) else [{"type": TEXT_PART, "text": content}] if content else []


def _item_continued(items: list[Json], piece: Json) -> Json | None:
    """A piece goes on from the last item with its index, unless it has another id or type."""
    item = next((item for item in reversed(items) if item.get("index") == piece.get("index")), None)
    other = item and any(item.get(key) and piece.get(key) not in (None, "", item[key]) for key in ("id", "type"))
    return None if other else item


def _call_continued(calls: list[Json], piece: Json) -> Json | None:
    """Ids and indexes are often wrong, so a call begins at a piece with a name that cannot be more of another."""
    index, id, function = piece.get("index"), piece.get("id"), piece.get("function") or {}
    at_index = [call for call in calls if call.get("index") == index]
    if not function.get("name"):
        known = [call for call in calls if id and call.get("id") == id] or at_index
        return next(reversed(known or ([] if id else calls)), None)
    if not at_index:
        return None
    call = at_index[-1]
    begun = call.get("function", {})
    if begun.get("name") and (begun["name"] != function["name"] or (id and call.get("id") not in (None, id))):
        return None
    finished = begun.get("arguments") and shapes.parsed(begun["arguments"]) is not None
    return None if finished and (function.get("arguments") or not id) else call


def read(reply: Json) -> ModelTurn:
    choice = reply["choices"][0]
    said = choice["message"]
    content = said.get("content") or said.get("refusal") or ""
    text = "".join(part.get("text", "") for part in content) if isinstance(content, list) else content
    message: Json = _attached(said) | {"role": "assistant", "content": content}
    calls: list[ToolCall] = []
    for number, entry in enumerate(said.get("tool_calls") or ()):
        function, id = entry.get("function") or {}, str(entry.get("id") or "")
        if not id or any(call.id == id for call in calls):
            id = f"call_{crc32(msgspec.json.encode(reply)):08x}_{number}"
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
        calls.append(call := ToolCall(id, function.get("name") or "none", arguments))
        function = _attached(function) | {
            "name": shapes.sendable_name(call.name),
            "arguments": shapes.sendable(arguments),
        }
        entry = _attached(entry) | {"id": id, "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(entry)
        message["content"] = content or None
    reason = str(choice.get("finish_reason")).lower().rpartition(" ")[2]  # Gemini may put a label in front.
    stop = "filter" if said.get("refusal") else STOPS.get(reason, "interrupted")
    usage = shapes.openai_usage(reply.get("usage"), "prompt_tokens", "completion_tokens")
    return ModelTurn(text, calls, [message] if text or calls else [], stop, usage)


def _attached(said: Json) -> Json:
    """Providers need their reasoning and signatures back, under whatever names they chose, and even when empty."""
    return {key: value for key, value in said.items() if value is not None and key not in NOT_SENT_BACK}


def spell(reply: Json) -> list[Json]:
    chunk = reply | {"object": "chat.completion.chunk", "usage": None}
    choices = []
    for choice in reply["choices"]:
        delta = (choice := dict(choice)).pop("message")
        calls = [call | {"index": index} for index, call in enumerate(delta.get("tool_calls") or ())]
        choices.append(choice | {"delta": delta | ({"tool_calls": calls} if calls else {})})
    return [chunk | {"choices": choices}, chunk | {"choices": [], "usage": reply.get("usage")}, shapes.DONE]


def answer(outputs: Iterable[tuple[ToolCall, str]]) -> list[Json]:
    return [{"role": "tool", RESULT_ID: call.id, RESULT_TEXT: output} for call, output in outputs]


def results(message: Json) -> list[Json]:
    return [message] if message.get("role") == "tool" else []


def unbound(message: Json) -> Json:
    return message
