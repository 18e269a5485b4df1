"""OpenAI's Responses API, with nothing stored at the provider."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from arena.models.apis import shapes
from arena.models.apis.shapes import Json, ModelTurn, Stop, Tool, ToolCall

SDK = "openai"
PATH = "/responses"
HISTORY = "input"
RESULT_ID = "call_id"
RESULT_TEXT = "output"
TEXT_PART = "input_text"

STOPS: dict[str, Stop] = {
    "completed": "done",
    **dict.fromkeys(("max_output_tokens", "max_tokens", "length"), "cut_short"),
    "content_filter": "filter",
}


def opening(system: str, user: str, tools: Sequence[Tool]) -> tuple[Json, list[Json]]:
    fields: Json = {"stream": True, "store": False, "instructions": system}
    if tools:
        fields["tools"] = [{"type": "function", **structs.asdict(tool), "strict": False} for tool in tools]
        fields["include"] = ["reasoning.encrypted_content"]
    return fields, [shapes.user(user)]


def assemble(events: Iterable[Json]) -> Json | None:
    items = []
    for event in events:
        match event.get("type"):
            case "response.output_item.done":
                items.append(event["item"])
            case "response.completed" | "response.incomplete":
                reply: Json = event["response"]
                return (
                    {"status": event["type"].removeprefix("response.")}
                    | reply
                    | {"output": items or reply.get("output") or []}
                )
            case "response.failed":
                return {"error": event["response"].get("error") or event}
            case "error":
                return {"error": event.get("error") or event}
    return None


def read(reply: Json) -> ModelTurn:
    items = list(reply["output"])
    text = "\n".join(shapes.plain(item["content"]) for item in items if item["type"] == "message")
    calls = [
        ToolCall(item["call_id"], item["name"], item.get("arguments") or item.get("input") or "", "input" in item)
        for item in items
        if item["type"] in ("function_call", "custom_tool_call")
    ]
    while items and items[-1]["type"] == "reasoning":  # The API refuses reasoning without the item that it led to.
        items.pop()
    messages = [
        item | {"arguments": shapes.sendable(item["arguments"])} if item["type"] == "function_call" else item
        for item in items
    ]
    refused = any(part.get("refusal") for item in items if item["type"] == "message" for part in item["content"])
    reason = (reply.get("incomplete_details") or {}).get("reason") or reply["status"]
    usage = shapes.openai_usage(reply.get("usage"), "input_tokens", "output_tokens")
    return ModelTurn(text, calls, messages, "filter" if refused else STOPS.get(reason, "interrupted"), usage)


def spell(reply: Json) -> list[Json]:
    items = [
        {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
        for index, item in enumerate(reply["output"])
        for stage in ("added", "done")
    ]
    begun = {"type": "response.created", "response": reply | {"status": "in_progress", "output": []}}
    return [begun, *items, {"type": f"response.{reply['status']}", "response": reply}]


def answer(outputs: Iterable[tuple[ToolCall, str]]) -> list[Json]:
    kinds = "function_call_output", "custom_tool_call_output"
    return [{"type": kinds[call.free_text], RESULT_ID: call.id, RESULT_TEXT: output} for call, output in outputs]


def unbound(message: Json) -> Json:
    return message


def results(message: Json) -> list[Json]:
    return [message] if message.get("type") in ("function_call_output", "custom_tool_call_output") else []
