"""OpenAI's Responses API, with nothing stored at the provider."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from arena.models.apis import shapes
from arena.models.apis.shapes import Json, ModelTurn, Tool, ToolCall

SDK = "openai"
PATH = "/responses"
HISTORY = "input"
RESULT_ID = "call_id"
RESULT_TEXT = "output"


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
                return reply | {"output": items or reply.get("output") or []}
            case "response.failed":
                return {"error": event["response"].get("error") or event}
            case "error":
                return {"error": event.get("error") or event}
    return None


def read(reply: Json) -> ModelTurn:
    items = list(reply["output"])
    text = "\n".join(shapes.plain(item["content"]) for item in items if item["type"] == "message")
    calls = [
        ToolCall(item["call_id"], item["name"], item.get("arguments") or item.get("input") or "")
        for item in items
        if item["type"] in ("function_call", "custom_tool_call")
    ]
    while items and items[-1]["type"] == "reasoning":  # The API refuses reasoning without the item that it led to.
        items.pop()
    messages = [
        item | {"arguments": shapes.sendable(item["arguments"])} if item["type"] == "function_call" else item
        for item in items
    ]
    cut_short = reply.get("status") == "incomplete" and reply.get("incomplete_details") != {"reason": "content_filter"}
    usage = shapes.openai_usage(reply.get("usage"), "input_tokens", "output_tokens")
    return ModelTurn(text, calls, messages, cut_short, usage)


def answer(outputs: Iterable[tuple[str, str]]) -> list[Json]:
    return [{"type": "function_call_output", RESULT_ID: call, RESULT_TEXT: output} for call, output in outputs]


def results(message: Json) -> list[Json]:
    return [message] if message.get("type") in ("function_call_output", "custom_tool_call_output") else []
