"""A request as it is sent, and what the provider's answer to it amounts to."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime

import msgspec
from msgspec import Struct

from arena.models.apis.shapes import DONE, Api, Json, ModelTurn

PATIENCE = 1800  # Seconds of silence. A model may reason for this long before its first word.
EVENT_STREAM = "text/event-stream"
OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input) is too long|maximum (prompt length|number of tokens)"
    r"|exceeded model token limit|range of input length",
    re.IGNORECASE,
)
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
    patience: float = PATIENCE

    @property
    def body(self) -> bytes:
        return b'%b,"%b":[%b]}' % (self.frame[:-1], self.api.HISTORY.encode(), b",".join(self.messages))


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


class CallFailure(Struct, frozen=True):
    cause: str
    status: int | None = None
    answer: Answer | None = None
    maybe_billed: bool = False
    hung: bool = False

    @property
    def overflow(self) -> bool:
        return self.status == 413 or (self.status != 429 and bool(OVERFLOW.search(self.cause)))

    @property
    def key_rejected(self) -> bool:
        return self.status in (401, 402) or bool(OUT_OF_CREDIT.search(self.cause))

    @property
    def passing(self) -> bool:
        """Whether another try may succeed, by the SDKs' rule."""
        if self.overflow or self.key_rejected:
            return False
        advice = self.answer.headers.get("x-should-retry") if self.answer else None
        by_status = self.status in (None, 408, 409, 429) or (self.status or 0) >= 500
        return advice == "true" or (by_status and advice != "false")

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
        return CallFailure(f"HTTP {answer.status}: {_excerpt(answer.body)}", answer.status, answer)
    try:
        whole = api.assemble(events(answer.body)) if answer.streamed else decode(answer.body)
        if whole is None:
            return CallFailure("the stream ended before the reply did", None, answer, maybe_billed=True)
        if error := whole.get("error"):
            return CallFailure(_excerpt(encode(error)), _status(error), answer, maybe_billed=_status(error) != 400)
        return ModelReply(answer, whole, api.read(whole))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return CallFailure(f"not a reply of this API: {_excerpt(answer.body)}", None, answer, maybe_billed=True)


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
