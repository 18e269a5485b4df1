"""A request as it is sent, and what the provider's answer to it amounts to."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime

import msgspec
from msgspec import Struct, structs

from arena.models.apis.shapes import DONE, Api, Json, ModelTurn
from replays.events import Refusal

PATIENCE = 1800  # Seconds of silence. A model may reason for this long before its first word.
EVENT_STREAM = "text/event-stream"
# What a provider may say of a refusal. Where it says none of this, `Caller` finds out by experiment.
STATED: dict[Refusal, str] = {
    "overflow": r"context[ _](length|window|size|limit)|(prompt|input) is too long|maximum (prompt|model) length",
    "garbled": r"tool_use_failed|output_parse_failed",
    "filter": r"content[ _]?(filter|policy|management|exists risk)|moderation|flagged|usage polic|invalid_prompt"
    r"|data_?inspection|(sensitive|inappropriate|prohibited|unsafe)[ _]?content|safety (system|filter|polic|reason)",
}
LONE_SURROGATE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
# For an error within a stream, which has no status of its own. Any other is taken for the provider's fault.
STATUSES = {"authentication_error": 401, "billing_error": 402, "rate_limit_error": 429, "rate_limit_exceeded": 429}
STATUSES |= {"overloaded_error": 529, "invalid_request_error": 400, "invalid_prompt": 400}
OUT_OF_CREDIT = re.compile("insufficient_quota|credit balance is too low")

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Json).decode


class Request(Struct, frozen=True):
    """Its parts are JSON already, so that a step encodes only what is new."""

    api: Api
    frame: bytes  # An object with every field but the conversation.
    messages: Sequence[bytes]
    headers: Mapping[str, str] = {}
    beta: bool = False
    subagent: bool = False
    patience: float = PATIENCE

    @property
    def body(self) -> bytes:
        parts = [*self.messages] or [b""]  # One join, since a long conversation is dear to copy.
        parts[0] = b'%b,"%b":[%b' % (self.frame[:-1], self.api.HISTORY.encode(), parts[0])
        parts[-1] += b"]}"
        return b",".join(parts)


class Answer(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def streamed(self) -> bool:
        return self.headers.get("content-type", "").startswith(EVENT_STREAM)


class ModelReply(Struct, frozen=True):
    answer: Answer
    whole: Json
    turn: ModelTurn

    @property
    def refusal(self) -> Refusal | None:
        """Some providers end a reply where others would refuse the request."""
        return self.turn.stop if self.turn.stop in ("filter", "overflow", "garbled") else None


class CallFailure(Struct, frozen=True):
    cause: str
    status: int | None = None
    answer: Answer | None = None
    maybe_billed: bool = False
    hung: bool = False
    refusal: Refusal | None = None

    @property
    def about_the_account(self) -> bool:
        return self.status in (401, 402, 403, 404) or bool(OUT_OF_CREDIT.search(self.cause))

    @property
    def about_the_request(self) -> bool:
        """Whether what the request held may be the cause. Otherwise the provider has failed."""
        by_status = 400 <= (self.status or 0) < 500 and self.status not in (401, 402, 408, 409, 429)
        return bool(self.refusal) or (by_status and self._advice != "true")

    @property
    def hopeless(self) -> bool:
        return self._advice == "false" and self.status != 429

    @property
    def _advice(self) -> str | None:
        return self.answer.headers.get("x-should-retry") if self.answer else None

    @property
    def retry_after(self) -> float | None:
        headers = self.answer.headers if self.answer else {}
        for name, unit in ("retry-after-ms", 0.001), ("retry-after", 1):
            with suppress(KeyError, ValueError):
                return max(0.0, float(headers[name]) * unit)
        with suppress(KeyError, ValueError):
            return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
        return None


def interpret(api: Api, answer: Answer) -> ModelReply | CallFailure:
    if answer.status != 200:
        return _error(f"HTTP {answer.status}: {_excerpt(answer.body)}", answer.status, answer)
    if b"\\ud" in answer.body or b"\\uD" in answer.body:
        answer = structs.replace(answer, body=LONE_SURROGATE.sub(lambda found: found[1] or b"\\ufffd", answer.body))
    try:
        whole = api.assemble(events(answer.body)) if answer.streamed else decode(answer.body)
        if whole is None:
            return CallFailure("the stream ended before the reply did", None, answer, maybe_billed=True)
        if error := whole.get("error"):
            return _error(_excerpt(encode(error)), _status(error), answer)
        if (turn := api.read(whole)).stop == "interrupted":
            return CallFailure(f"the reply was interrupted: {_excerpt(answer.body[-600:])}", None, answer, True)
        return ModelReply(answer, whole, turn)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return CallFailure(f"not a reply of this API: {_excerpt(answer.body)}", None, answer, maybe_billed=True)


def _error(cause: str, status: int | None, answer: Answer) -> CallFailure:
    stated = [kind for kind, words in STATED.items() if re.search(words, cause, re.IGNORECASE)]
    if status in (401, 402, 429) or ((status or 0) >= 500 and "overflow" not in stated):
        stated = []
    refusal = "overflow" if status == 413 else next(iter(stated), None)
    billed = refusal == "garbled" or (answer.status == 200 and status != 400)
    return CallFailure(cause, status, answer, billed, refusal=refusal)


def spelt(api: Api, whole: Json, streamed: bool) -> Answer:
    """A reply as a provider would send it."""
    if not streamed:
        return Answer(200, {"content-type": "application/json"}, encode(whole))
    return Answer(200, {"content-type": EVENT_STREAM}, stream_of(api.spell(whole)))


def replayed(api: Api, whole: Json) -> ModelReply:
    return ModelReply(spelt(api, whole, streamed=False), whole, api.read(whole))


def stream_of(events: Iterable[Json]) -> bytes:
    return b"".join(
        (b"event: %b\n" % event["type"].encode() if "type" in event else b"")
        + b"data: %b\n\n" % (b"[DONE]" if event is DONE else encode(event))
        for event in events
    )


def events(stream: bytes) -> Iterator[Json]:
    """The JSON in each server-sent event."""
    data: list[bytes] = []
    for line in [*stream.splitlines(), b""]:
        if line.startswith(b"data:"):
            data.append(line[5:].strip())
        elif data and not line:
            if text := b"\n".join(data):
                yield DONE if text == b"[DONE]" else decode(text)
            data = []


def _status(error: object) -> int | None:
    labels = [error.get("code"), error.get("type")] if isinstance(error, dict) else []
    known = (label if isinstance(label, int) else STATUSES.get(label or "", 0) for label in labels)
    return next((status for status in known if 400 <= status < 600), None)


def _excerpt(body: bytes) -> str:
    return " ".join(body[:1000].decode(errors="replace").split())
