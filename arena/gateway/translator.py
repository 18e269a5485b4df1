"""Lets a program that speaks Anthropic Messages use a model that speaks an OpenAI API.

The model's own turns are never translated back. Each is remembered as the provider gave it, and put in the place of
the program's copy, so whatever the provider attached to it returns unchanged.
"""

from collections.abc import Iterator, Sequence
from uuid import uuid4

from arena.models.apis.shapes import Api, Json, ModelTurn, Tool, ToolCall, parsed, user
from arena.models.wire import decode, encode
from replays.events import Usage

STOP_REASONS = {"cut_short": "max_tokens", "filter": "refusal"}


class Translator:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._turns: dict[
            str, ModelTurn
        ] = {}  # By the id that the program knows a tool call by, or else by their text.
        self._calls: dict[str, ToolCall] = {}

    def request(self, fields: Json, history: Sequence[bytes]) -> tuple[Json, list[bytes]]:
        """Sampling and reasoning settings are left out: they are the entrant's, not those that suit a Claude."""
        tools = [Tool(one["name"], one.get("description", ""), one["input_schema"]) for one in fields.get("tools", ())]
        theirs, opening = self._api.opening(_text(fields.get("system")), "", tools)
        messages = [message for one in map(decode, history) for message in self._translated(one)]
        return theirs, [encode(message) for message in [*opening[:-1], *messages]]

    def reply(self, turn: ModelTurn, model: str) -> Json:
        """The program gets ids of its own for tool calls, since some providers repeat theirs from turn to turn."""
        name = uuid4().hex
        calls = {f"toolu_{name}_{number}": call for number, call in enumerate(turn.calls)}
        self._calls |= calls
        self._turns |= dict.fromkeys(calls or [turn.text.strip()], turn)
        content: list[Json] = [{"type": "text", "text": turn.text}] if turn.text.strip() else []
        for id, call in calls.items():
            content.append({"type": "tool_use", "id": id, "name": call.name, "input": parsed(call.arguments) or {}})
        stop = STOP_REASONS.get(turn.stop, "tool_use" if calls else "end_turn")
        usage = turn.usage or Usage()
        tokens = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
        head = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": model}
        return head | {"content": content, "stop_reason": stop, "stop_sequence": None, "usage": tokens}

    def providers_id(self, id: str) -> str:
        return self._calls[id].id if id in self._calls else id

    def _translated(self, message: Json) -> Iterator[Json]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        text = _text([block for block in blocks if block["type"] not in ("tool_use", "tool_result")])
        if message["role"] == "assistant":
            keys = [block["id"] for block in blocks if block["type"] == "tool_use"] or [text.strip()]
            turns = {id(turn): turn for key in keys if (turn := self._turns.get(key))}
            own = [one for turn in turns.values() for one in turn.messages]
            yield from own or [{"role": "assistant", "content": text}]
        else:
            results = [block for block in blocks if block["type"] == "tool_result"]
            results.sort(
                key=lambda one: int(one["tool_use_id"].rpartition("_")[2])
            )  # Not in the order that they ended.
            yield from self._api.answer((self._calls[one["tool_use_id"]], _text(one.get("content"))) for one in results)
            if text:
                yield user(text)


def _text(content: str | list[Json] | None) -> str:
    """Many models take nothing but text, and would refuse every later request of a conversation with an image."""
    if isinstance(content, list):
        return "\n\n".join(block.get("text", f"[{block['type']} left out: this model reads text]") for block in content)
    return content or ""
