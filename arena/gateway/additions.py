"""Adds the arena's own words, such as a notice, to a tool result or a prompt in a program's conversation."""

from collections.abc import Sequence
from itertools import takewhile

from arena.models.apis.shapes import Api, Json, plain
from arena.models.history import by_model
from arena.models.wire import decode, encode


class Additions:
    """The program does not know of them, so each is made again in every later request, at the same place."""

    def __init__(self) -> None:
        self._added: dict[tuple[str, str], list[str]] = {}  # By the place's id and text, as ids alone may repeat.

    def add(self, api: Api, messages: Sequence[bytes], texts: Sequence[str], or_to_prompt: bool) -> None:
        """To the last result, if the model has yet to see it. A conversation that has just opened has only prompts."""
        unseen = list(takewhile(lambda message: not by_model(api, message), map(decode, reversed(messages))))
        holders = [message for message in unseen if api.results(message)] or (unseen if or_to_prompt else [])
        if places := next(filter(None, (_places(api, message) for message in holders)), None):
            self._added.setdefault(_key(api, *places[-1]), []).extend(texts)

    def applied(self, api: Api, messages: list[bytes]) -> list[bytes]:
        ids = [encode(id) for id, _ in self._added]
        return (
            [self._patched(api, one) if any(id in one for id in ids) else one for one in messages] if ids else messages
        )

    def _patched(self, api: Api, encoded: bytes) -> bytes:
        message, changed = decode(encoded), False
        for place, field in _places(api, message):
            if texts := self._added.get(_key(api, place, field)):
                content, changed = place.get(field) or "", True
                if isinstance(content, list):
                    place[field] = [*content, *({"type": api.TEXT_PART, "text": text} for text in texts)]
                else:
                    place[field] = "\n\n".join([content, *texts])
        return encode(message) if changed else encoded


def _places(api: Api, message: Json) -> list[tuple[Json, str]]:
    """What words can be added to, each with the field that holds its text."""
    prompt = [(message, "content")] if message.get("role") == "user" else []
    return [(result, api.RESULT_TEXT) for result in api.results(message)] or prompt


def _key(api: Api, place: Json, field: str) -> tuple[str, str]:
    """A prompt has no id, so its role stands for one."""
    return str(place.get(api.RESULT_ID, "user")), plain(place.get(field))
