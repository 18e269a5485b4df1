"""A reply as the program gets it: the provider's own bytes, unless the program's client would trip over them."""

from arena.models.apis import chat
from arena.models.apis.shapes import DONE, Api, Json
from arena.models.wire import Answer, ModelReply, events, spelt, stream_of


def relayed(api: Api, fields: Json, reply: ModelReply) -> Answer:
    answer = reply.answer
    if api is not chat:
        return answer
    if reply.turn.calls and not _calls_in_order(reply):
        first, *others = reply.whole["choices"]
        mended = reply.whole | {"choices": [first | {"message": reply.turn.messages[0]}, *others]}
        answer = spelt(api, mended, answer.streamed)
    options = fields.get("stream_options")
    if answer.streamed and not (isinstance(options, dict) and options.get("include_usage")):
        # A client that did not ask for usage does not expect the chunk with no choices that carries it.
        chunks = [chunk for chunk in events(answer.body) if chunk.get("choices")]
        answer = Answer(200, answer.headers, stream_of([*chunks, DONE]))
    return answer


def _calls_in_order(reply: ModelReply) -> bool:
    """Whether each tool call came with an id and an index of its own."""
    if reply.answer.streamed:
        choices = (choice for chunk in events(reply.answer.body) for choice in chunk.get("choices") or ())
        pieces = [piece for choice in choices for piece in (choice.get("delta") or {}).get("tool_calls") or ()]
    else:
        pieces = [call | {"index": n} for n, call in enumerate(reply.whole["choices"][0]["message"]["tool_calls"])]
    ids = dict(enumerate(call.id for call in reply.turn.calls))
    named = {(piece.get("index"), piece["id"]) for piece in pieces if piece.get("id")}
    return named == ids.items() and all(piece.get("index") in ids for piece in pieces)
