"""Shortens a conversation that no longer fits its model."""

from arena.models.apis.shapes import Api
from arena.models.wire import decode, encode

CUT_TO = 1200  # Characters. Enough for a client's answer or a notice.


def clip(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    half = (most - 60) // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half:,} characters left out ...]\n{text[-half:]}"


def shorten(api: Api, messages: list[bytes], opening: int) -> int:
    """Cut the older half of the long outputs or, with none left, drop the older half of the turns.

    Says how many of the oldest messages that reached. The first `opening` stay, so 0 means that nothing can go.
    """
    long = [(index, short) for index, message in enumerate(messages) if (short := _cut(api, message))]
    if older := long[: (len(long) + 1) // 2]:
        for index, short in older:
            messages[index] = short
        return older[-1][0] + 1
    if len(messages) == opening:
        return 0
    theirs = [(one := decode(message)).get("role") != "user" and not api.results(one) for message in messages]
    middle = (opening + len(messages) + 1) // 2
    turns = (index for index in range(middle, len(messages)) if theirs[index] and not theirs[index - 1])
    end = next(turns, len(messages))
    del messages[opening:end]
    return end


def _cut(api: Api, encoded: bytes) -> bytes | None:
    message = decode(encoded)
    long = [result for result in api.results(message) if len(result[api.RESULT_TEXT]) > CUT_TO]
    for result in long:
        result[api.RESULT_TEXT] = clip(result[api.RESULT_TEXT], CUT_TO)
    return encode(message) if long else None
