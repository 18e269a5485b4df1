"""Shortens a conversation that no longer fits its model."""

from collections.abc import Sequence

from arena.models.apis.shapes import Api, Json
from arena.models.wire import decode, encode

CUT_TO = 1200  # Characters. Enough for a client's answer or a notice.


def clip(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    half = (most - 60) // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half:,} characters left out ...]\n{text[-half:]}"


def by_model(api: Api, message: Json) -> bool:
    return message.get("role", "assistant") == "assistant" and not api.results(message)


def turn_starts(api: Api, messages: Sequence[bytes]) -> list[int]:
    """Where each of the model's turns begins."""
    theirs = [False, *(by_model(api, decode(message)) for message in messages)]
    return [index for index in range(len(messages)) if theirs[index + 1] and not theirs[index]]


def shorten(api: Api, messages: list[bytes], opening: int) -> int:
    """Cut the older half of the long outputs or, with none left, drop the older half of the turns.

    Says how many of the oldest messages that reached. The first `opening` stay, so 0 means that nothing can go.
    """
    long = [(index, short) for index, message in enumerate(messages) if (short := _cut(api, message))]
    if older := long[: (len(long) + 1) // 2]:
        for index, short in older:
            messages[index] = short
        end = older[-1][0] + 1
    elif len(messages) > opening:
        middle = (opening + len(messages) + 1) // 2
        end = next((start for start in turn_starts(api, messages) if start >= middle), len(messages))
        del messages[opening:end]
    else:
        return 0
    messages[opening:] = unbound(api, messages[opening:])
    return end


def shortest(api: Api, messages: Sequence[bytes]) -> list[bytes]:
    """The opening and the last turn. If that is accepted, the last turn is not why the whole was refused."""
    starts = turn_starts(api, messages) or [len(messages)]
    kept = [*messages[: starts[0]], *messages[starts[-1] :]]
    return unbound(api, [_cut(api, message) or message for message in kept])


def unbound(api: Api, messages: Sequence[bytes]) -> list[bytes]:
    return [encode(api.unbound(decode(message))) for message in messages]


def _cut(api: Api, encoded: bytes) -> bytes | None:
    message = decode(encoded)
    texts = [(result, result.get(api.RESULT_TEXT)) for result in api.results(message)]
    long = [(result, text) for result, text in texts if isinstance(text, str) and len(text) > CUT_TO]
    for result, text in long:
        result[api.RESULT_TEXT] = clip(text, CUT_TO)
    return encode(message) if long else None
