"""Decides whether a request may leave the sandbox. Nothing may have the provider reach the web, or another model."""

import re
from collections.abc import Iterator

import msgspec

from arena.models.apis.shapes import Api, Json, user
from arena.models.wire import decode, encode

# Providers name their switches for web search in many ways.
BARRED_FIELD = re.compile("search|^(mcp_servers|plugins|models|fallbacks|container|prompt|conversation|background)$")
CLIENT_TOOL = re.compile(r"function|custom|namespace|local_shell|apply_patch|(bash|text_editor|memory)_\d+")
WEB_BLOCK = re.compile("web_search|web_fetch|mcp")  # A tool may also be added within a conversation.
FREE_FORM = ("input", "arguments", "parameters", "input_schema", "schema", "metadata")  # Nothing in these is acted on.
LINKS = ("url", "image_url", "file_url", "video_url", "audio_url", "file_data", "server_url")


class Barred(Exception):
    pass


class Screen:
    def __init__(self, model: str | None) -> None:
        self._model = model
        self._passed: set[int] = set()  # Hashes of messages, each of which comes again with every later request.

    def admit(self, api: Api, body: bytes) -> tuple[Json, list[bytes]]:
        """A request's fields and its messages. Raises `Barred`."""
        try:
            fields, messages = _split(api, body)
            fresh = [message for message in messages if hash(message) not in self._passed]
            objections = [*self._objections(fields), *_reaches(fields), *_reaches(list(map(decode, fresh)))]
        except (ValueError, RecursionError) as error:
            raise Barred(f"the request is malformed: {error}") from None
        if objections:
            raise Barred(objections[0])
        self._passed.update(map(hash, fresh))
        return fields, messages

    def _objections(self, fields: Json) -> Iterator[str]:
        if self._model and fields.get("model") != self._model:
            yield f"this gateway serves only the model {self._model}"
        for name, value in fields.items():
            if BARRED_FIELD.search(name) and value is not False and value not in (None, []):
                yield f"the field {name} is not allowed here"


def _split(api: Api, body: bytes) -> tuple[Json, list[bytes]]:
    parts = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
    history = msgspec.json.decode(parts.pop(api.HISTORY, b"[]"), type=str | list[msgspec.Raw])
    fields = {name: msgspec.json.decode(value) for name, value in parts.items()}
    if isinstance(labels := fields.get("client_metadata"), dict):  # Codex shuffles them, which would defeat sharing.
        fields["client_metadata"] = dict(sorted(labels.items()))
    return fields, [encode(user(history))] if isinstance(history, str) else list(map(bytes, history))


def _reaches(value: object) -> Iterator[str]:
    """The ways in which `value` asks the provider to act beyond the sandbox."""
    if isinstance(value, list):
        for item in value:
            yield from _reaches(item)
    elif isinstance(value, dict):
        for name, inner in value.items():
            if name == "tools" and isinstance(inner, list):
                for tool in inner:
                    if isinstance(tool, dict) and not _runs_in_the_sandbox(tool):
                        yield f"the provider-side tool {tool.get('type') or ', '.join(tool)} is not allowed here"
            if name == "type" and isinstance(inner, str) and WEB_BLOCK.match(inner):
                yield f"{inner} is not allowed here"
            if name in LINKS and isinstance(inner, str) and ":" in inner and not inner.startswith("data:"):
                yield "a link for the provider to fetch is not allowed here"
            if name not in FREE_FORM:
                yield from _reaches(inner)


def _runs_in_the_sandbox(tool: Json) -> bool:
    if not (kind := str(tool.get("type") or "")):  # Gemini's own tools have neither type nor name: {"urlContext": {}}.
        return "name" in tool or tool.keys() <= {"type", "function"}
    local_shell = kind == "shell" and tool.get("environment") == {"type": "local"}
    return local_shell or kind.startswith("tool_search") or bool(CLIENT_TOOL.fullmatch(kind))
