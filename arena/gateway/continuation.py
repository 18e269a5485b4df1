"""Lets a maker's CLI go on from its last step, with no need for the CLI's own files.

The CLI starts afresh. In each request of its main conversation, the gateway puts the logged conversation in the place
of the new opening. That lasts until the CLI compacts its history, whose summary then covers both.
"""

from collections.abc import Sequence

from arena.models.apis.shapes import Api, Json, plain
from arena.models.history import by_model, unbound
from arena.models.increments import last_step
from arena.models.wire import ModelReply, decode, encode, replayed
from replays.events import Record


class Continuation:
    def __init__(self, api: Api, history: Sequence[Record], rerun: bool) -> None:
        """With `rerun`, tool calls that were cut short are given to the CLI again. Otherwise they are dropped."""
        self.replay: ModelReply | None = None  # The answer to the CLI's first request, if the log has it.
        self._api = api
        self._earlier: list[bytes] = []
        self._opening: list[str] | None = None
        if not (step := last_step(history)):
            return
        messages = step.messages
        turn = api.read(step.reply) if step.reply else None
        outputs = {one.call_id: one.output.text() for one in step.finished if one.stopped or one.size}
        if turn and turn.calls and all(call.id in outputs for call in turn.calls):
            results = api.answer((call, outputs[call.id]) for call in turn.calls)
            messages += map(encode, [*turn.messages, *results])
        elif turn and turn.calls and step.reply and rerun:
            self.replay = replayed(api, api.unbound(step.reply))
        else:
            messages = _up_to_last_result(api, messages)
        self._earlier = unbound(api, messages)

    def joined(self, messages: list[bytes]) -> list[bytes]:
        if not self._earlier:
            return messages
        if self._opening is None:
            self._opening = [_words(decode(message)) for message in messages]
        size = len(self._opening)
        same = [_words(decode(message)) for message in messages[:size]] == self._opening
        if same and all(by_model(self._api, decode(message)) for message in messages[size : size + 1]):
            return self._earlier + messages[size:]
        return messages


def _words(message: Json) -> str:
    return plain(message.get("content"))


def _up_to_last_result(api: Api, messages: list[bytes]) -> list[bytes]:
    """What follows it may be a request for a summary, whose answer a fresh CLI would take for the end of the work."""
    for index in reversed(range(len(messages))):
        if results := api.results(message := decode(messages[index])):
            return [*messages[:index], encode(message if results == [message] else message | {"content": results})]
    return messages
