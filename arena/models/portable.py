"""Conversations from any API as plain chat messages, and back. Signatures and cache marks do not carry over."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import structs

from arena.models.apis.shapes import Api, Json, ModelTurn, ToolCall, parsed, sendable_name, user
from arena.models.history import by_model
from arena.models.vendors import APIS
from arena.models.wire import decode, encode
from replays.replies import parts_in

TEXTS = ("text", "input_text", "output_text")


def as_chat(api: Api, messages: Sequence[Json]) -> list[Json]:
    """A model's turn is one message, and a call's arguments are an object, as chat templates expect."""
    chat: list[Json] = []
    for own, some in groupby(messages, lambda message: by_model(api, message)):
        run = list(some)
        chat += [_turn(run)] if own else (one for message in run for one in _heard(api, message))
    return chat


def rewritten(messages: Sequence[bytes], source: Api, target: Api) -> list[bytes]:
    """For another model, which gets neither the first one's reasoning nor its system message."""
    written: list[Json] = []
    for role, some in groupby(as_chat(source, list(map(decode, messages))), lambda message: message["role"]):
        if role == "tool":
            written += target.answer(
                (ToolCall(sendable_name(one["tool_call_id"]), "", ""), one["content"]) for one in some
            )
        elif role == "user":
            written += (user(one["content"]) for one in some)
        elif role == "assistant":
            written += (message for one in some for message in _spoken(target, one))
    return list(map(encode, written))


def rewritten_turn(turn: ModelTurn, source: Api, target: Api) -> ModelTurn:
    messages = rewritten(list(map(encode, turn.messages)), source, target)
    calls = [ToolCall(sendable_name(call.id), call.name, call.arguments) for call in turn.calls]
    return structs.replace(turn, messages=list(map(decode, messages)), calls=calls)


def text_of(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(part.get("text") or "" for part in content if part.get("type") in TEXTS)
    return content if isinstance(content, str) else ""


def _turn(messages: Sequence[Json]) -> Json:
    parts = [parts_in({"output": [one]} if one.get("type", "message") != "message" else one) for one in messages]
    turn: Json = {
        "role": "assistant",
        "content": "\n".join(filter(None, (text_of(m.get("content")) for m in messages))),
    }
    if reasoning := "\n\n".join(part.reasoning for part in parts if part.reasoning):
        turn["reasoning_content"] = reasoning
    if calls := [call for part in parts for call in part.calls]:
        turn["tool_calls"] = [chat_call(one.id or "", one.name, _arguments(one.arguments)) for one in calls]
    return turn


def chat_call(id: str, name: str, arguments: Json) -> Json:
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _arguments(text: str) -> Json:
    return {"input": text} if (arguments := parsed(text)) is None else arguments


def _heard(api: Api, message: Json) -> Iterator[Json]:
    results = api.results(message)
    for result in results:
        yield {
            "role": "tool",
            "tool_call_id": result.get(api.RESULT_ID),
            "content": text_of(result.get(api.RESULT_TEXT)),
        }
    if message not in results and (text := text_of(message.get("content"))):
        yield {"role": "user" if message.get("role") == "user" else "system", "content": text}


def _spoken(api: Api, turn: Json) -> list[Json]:
    text = turn["content"]
    calls = [
        (sendable_name(one["id"]), one["function"]["name"], one["function"]["arguments"])
        for one in turn.get("tool_calls", ())
    ]
    if api is APIS["anthropic"]:
        blocks = [{"type": "text", "text": text}] if text.strip() else []
        blocks += [{"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given in calls]
        return [{"role": "assistant", "content": blocks}] if blocks else []
    functions = {id: {"name": name, "arguments": encode(given).decode()} for id, name, given in calls}
    said = [{"role": "assistant", "content": text}] if text else []
    if api is APIS["openai-responses"]:
        return said + [{"type": "function_call", "call_id": id, **function} for id, function in functions.items()]
    entries = [{"id": id, "type": "function", "function": function} for id, function in functions.items()]
    return [{"role": "assistant", "content": text or None, "tool_calls": entries}] if entries else said
