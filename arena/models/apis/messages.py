"""Anthropic's Messages API."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from arena.models.apis import shapes
from arena.models.apis.shapes import Json, ModelTurn, Stop, Tool, ToolCall
from replays.events import Usage

SDK = "anthropic"
PATH = "/v1/messages"
HISTORY = "messages"
RESULT_ID = "tool_use_id"
RESULT_TEXT = "content"
TEXT_PART = "text"

MAX_TOKENS = 32_000  # The API has no default.
STOPS: dict[str, Stop] = {
    **dict.fromkeys(("end_turn", "tool_use", "stop_sequence"), "done"),
    **dict.fromkeys(("max_tokens", "pause_turn", "compaction", "schema_enforcement_failed"), "cut_short"),
    "refusal": "filter",
    "model_context_window_exceeded": "overflow",
}


def opening(system: str, user: str, tools: Sequence[Tool]) -> tuple[Json, list[Json]]:
    fields: Json = {"stream": True, "max_tokens": MAX_TOKENS, "system": system}
    if tools:
        fields["tools"] = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in tools]
        fields["cache_control"] = {"type": "ephemeral"}  # Caches up to the last block, with no mark in the history.
    return fields, [shapes.user(user)]


def assemble(events: Iterable[Json]) -> Json | None:
    reply: Json = {}
    blocks: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    for event in events:
        match event.get("type"):
            case "message_start":
                reply = event["message"]
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                for key in event["delta"].keys() & {"text", "thinking", "signature", "partial_json"}:
                    pieces[event["index"], key].append(event["delta"][key])
            case "message_delta":
                totals = {key: count for key, count in (event.get("usage") or {}).items() if count is not None}
                reply |= event["delta"] | {"usage": (reply.get("usage") or {}) | totals}
            case "message_stop":
                for (index, key), parts in pieces.items():
                    _fill(blocks[index], key, "".join(parts))
                return reply | {"content": list(blocks.values())}
            case "error":
                return event
    return None


def _fill(block: Json, key: str, text: str) -> None:
    if key != "partial_json":
        block[key] = (block.get(key) or "") + text
    elif text:
        block["input"] = shapes.parsed(text) or {}


def read(reply: Json) -> ModelTurn:
    blocks = [block for block in reply["content"] if block["type"] != "text" or block["text"].strip()]
    calls = [
        ToolCall(block["id"], block["name"], msgspec.json.encode(block["input"]).decode())
        for block in blocks
        if block["type"] == "tool_use"
    ]
    text = shapes.plain(blocks)
    messages = [{"role": "assistant", "content": blocks}] if text or calls else []
    return ModelTurn(text, calls, messages, STOPS.get(reply["stop_reason"], "interrupted"), _usage(reply.get("usage")))


def _usage(usage: Json | None) -> Usage | None:
    if not usage:
        return None
    fields = "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
    fresh, output, read, written = (int(usage.get(field) or 0) for field in fields)
    for_an_hour = int((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0)
    return Usage(fresh + read + written, output, read, written, for_an_hour)


def spell(reply: Json) -> list[Json]:
    events: list[Json] = [{"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(reply["content"]):
        if block["type"] == "text":
            start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            arguments = msgspec.json.encode(block["input"]).decode()
            start, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": arguments}
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    end = {"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": reply.get("usage")}
    return [*events, end, {"type": "message_stop"}]


def answer(outputs: Iterable[tuple[ToolCall, str]]) -> list[Json]:
    blocks = [{"type": "tool_result", RESULT_ID: call.id, RESULT_TEXT: output} for call, output in outputs]
    return [{"role": "user", "content": blocks}]


def results(message: Json) -> list[Json]:
    content = message.get("content")
    return [block for block in content if block.get("type") == "tool_result"] if isinstance(content, list) else []


def unbound(message: Json) -> Json:
    """Thinking is signed together with all that came before it, and a request may have only four cache marks."""
    if not isinstance(content := message.get("content"), list):
        return message
    blocks = [block for block in content if block.get("type") not in ("thinking", "redacted_thinking")]
    unmarked = [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]
    return message | {"content": unmarked or "..."}
