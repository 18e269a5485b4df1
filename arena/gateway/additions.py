"""Adds the arena's own words, such as a notice, to a tool result in a program's conversation."""

from collections.abc import Sequence

from arena.models.apis.shapes import Api, Json, plain
from arena.models.history import by_model
from arena.models.wire import decode, encode


class Additions:
    """The program does not know of them, so each is made again in every later request, at the same place."""

    def __init__(self) -> None:
        self._added: dict[tuple[str, str], list[str]] = {}  # By the result's id and text, as ids alone may repeat.

    def add(self, api: Api, messages: Sequence[bytes], texts: Sequence[str]) -> None:
        """To the last result, if the model has yet to see it."""
        for message in map(decode, reversed(messages)):
            if results := api.results(message):
                self._added.setdefault(_key(api, results[-1]), []).extend(texts)
            if results or by_model(api, message):
                return

    def applied(self, api: Api, messages: list[bytes]) -> list[bytes]:
        ids = [encode(id) for id, _ in self._added]
        return (
            [self._patched(api, one) if any(id in one for id in ids) else one for one in messages] if ids else messages
        )

    def _patched(self, api: Api, encoded: bytes) -> bytes:
        message, changed = decode(encoded), False
        for result in api.results(message):
            if texts := self._added.get(_key(api, result)):
                content, changed = result.get(api.RESULT_TEXT) or "", True
                if isinstance(content, list):
                    result[api.RESULT_TEXT] = [*content, *({"type": api.TEXT_PART, "text": text} for text in texts)]
                else:
                    result[api.RESULT_TEXT] = "\n\n".join([content, *texts])
        return encode(message) if changed else encoded


def _key(api: Api, result: Json) -> tuple[str, str]:
    return str(result.get(api.RESULT_ID)), plain(result.get(api.RESULT_TEXT))
