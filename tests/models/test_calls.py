"""The parts of a model call, each alone."""

import json

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.models.access import Access
from arena.models.apis import chat
from arena.models.history import shorten
from arena.models.increments import Increments, messages_of
from arena.models.prices import cost, listed_price
from arena.models.provider import Gate, Provider
from arena.models.vendors import APIS
from arena.models.wire import Answer, CallFailure, ModelReply, encode, interpret
from replays.blob import Blob
from replays.events import ModelCalled, Usage
from replays.settings import Model, Price
from tests.mocks import Call, Say, spelling

STREAM = {"content-type": "text/event-stream; charset=utf-8"}
SAY = Say("naïve\u2028text", (Call("bash", {"command": "ls"}), Call("bash", {"command": "pwd"})), "why", cached=30)
each_api = pytest.mark.parametrize("api", APIS.values(), ids=APIS)


def spelt(api, say=SAY):
    name = api.__name__.rpartition(".")[2]
    whole, events = getattr(spelling, name)(say, 1, 100, 20)
    return whole, spelling.stream(name, events).encode()


def chat_turn(*deltas):
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks[-1]["choices"][0]["finish_reason"] = "stop"
    return interpret(chat, Answer(200, STREAM, spelling.stream("chat", chunks).encode())).turn


@each_api
def test_a_stream_reads_as_the_whole_reply_does(api):
    whole, stream = spelt(api)
    turn = interpret(api, Answer(200, STREAM, stream.replace(b"\n", b"\r\n"))).turn
    assert turn == interpret(api, Answer(200, {}, encode(whole))).turn
    assert (turn.text, turn.usage) == (SAY.text, Usage(100, 20, 30, 0))
    assert [json.loads(call.arguments) for call in turn.calls] == [call.arguments for call in SAY.calls]


@each_api
def test_a_stream_cut_anywhere_is_tried_again_or_is_whole(api):
    _, stream = spelt(api)
    whole = interpret(api, Answer(200, STREAM, stream)).turn
    for end in range(0, len(stream), 7):
        outcome = interpret(api, Answer(200, STREAM, stream[:end]))
        assert outcome.turn == whole if isinstance(outcome, ModelReply) else not outcome.about_the_request


def test_the_mock_speaks_as_the_sdks_expect():
    from anthropic.types import Message
    from openai.types.chat import ChatCompletion

    assert ChatCompletion.model_validate(spelt(chat)[0]).usage.prompt_tokens_details.cached_tokens == 30
    assert Message.model_validate(spelt(APIS["anthropic"])[0]).content[0].signature == "signed"


def test_tool_calls_with_no_index_stay_apart_and_keep_their_signatures():
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    calls = [{"id": name, "function": {"name": "bash", "arguments": '{"command": "ls"}'}} | signed for name in "ab"]
    turn = chat_turn(*({"role": "assistant", "tool_calls": [call]} for call in calls))
    assert turn.messages[0]["tool_calls"] == [call | {"type": "function"} for call in calls]


@pytest.mark.parametrize(
    ("api", "reply"),
    [
        ("openai", {"choices": [{"message": {"content": {"text": "hello"}}}]}),
        ("openai", {"choices": [{"message": {"tool_calls": [{"function": {"name": 7}}]}}]}),
        (
            "openai-responses",
            {"output": [{"type": "custom_tool_call", "call_id": "a", "name": "b", "input": {"c": 1}}]},
        ),
        ("anthropic", {"content": [{"type": "tool_use", "id": 7, "name": "bash", "input": {}}]}),
    ],
)
def test_a_reply_that_the_log_could_not_read_back_is_a_failure(api, reply):
    assert isinstance(interpret(APIS[api], Answer(200, {}, encode(reply))), CallFailure)


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (400, "This model's maximum context length is 8192 tokens", "overflow"),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", "overflow"),
        (400, "request (9000 tokens) exceeds the available context size", "overflow"),
        (200, 'data: {"error": {"code": "context_length_exceeded"}}', "overflow"),
        (429, '{"error": {"code": "insufficient_quota"}}', "passing"),
        (400, '{"error": {"code": "content_filter"}}', "filter"),
        (403, "Your input was flagged by moderation", "filter"),
        (500, "the moderation service is down", "passing"),
        (400, '{"error": {"code": "tool_use_failed"}}', "garbled"),
        (429, "too many tokens for your context window tier", "passing"),
        (529, "overloaded", "passing"),
        (200, 'data: {"type": "error", "error": {"type": "overloaded_error"}}', "passing"),
        (200, "data: <html>", "passing"),
        (400, "unknown parameter", None),
    ],
)
def test_kinds_of_failure(status, body, kind):
    failure = interpret(chat, Answer(status, STREAM, body.encode()))
    assert (failure.refusal if failure.about_the_request else "passing") == kind


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "2"}, 2),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert CallFailure("", 429, Answer(429, headers, b"")).retry_after == seconds


async def test_one_call_told_to_wait_holds_back_the_whole_endpoint(autojump_clock):
    gate = Gate()
    one, other = (Provider(Model(name=name), Access("http://a", "k"), None, gate) for name in ("openai/a", "openai/b"))
    assert one.backoff(CallFailure("", 429, Answer(429, {"retry-after": "40"}, b"")), 1, 0) == 40
    await other.gate.wait()
    assert 40 <= trio.current_time() < 41


def test_cost_by_hand():
    price = Price(2, 10, 0.2, 2.5, above={1000: Price(4, 20)})
    assert cost(price, Usage(1000, 100, 600, 200)) == pytest.approx((200 * 2 + 600 * 0.2 + 200 * 2.5 + 100 * 10) / 1e6)
    assert cost(price, Usage(1001, 100, 600, 0)) == pytest.approx((1001 * 4 + 100 * 20) / 1e6)
    assert cost(None, Usage(1, 1)) is cost(price, None) is None


@pytest.mark.parametrize(("name", "maker"), [("gpt-5.5", "openai"), ("claude-sonnet-4-5", "anthropic")])
@pytest.mark.parametrize("tokens", [50_000, 200_000, 200_001, 300_000])
def test_cost_agrees_with_the_price_table(name, maker, tokens):
    import genai_prices

    usage = genai_prices.Usage(input_tokens=tokens, output_tokens=900, cache_read_tokens=40_000)
    theirs = genai_prices.calc_price(usage, name, provider_id=maker).total_price
    assert cost(
        listed_price(Model(name=f"{maker}/{name}", endpoint="http://127.0.0.1")), Usage(tokens, 900, 40_000)
    ) == pytest.approx(float(theirs))


@pytest.mark.parametrize("completion", [9, 103])
def test_reasoning_is_paid_for_once_whether_or_not_the_output_includes_it(completion):
    usage = {"prompt_tokens": 32, "completion_tokens": completion, "total_tokens": 135}
    usage["completion_tokens_details"] = {"reasoning_tokens": 94}
    assert chat.read({"choices": [{"message": {}}], "usage": usage}).usage == Usage(32, 103)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from([b'{"a": 1}', b'{"b":[2]}', b"{}"]), max_size=6), max_size=25))
def test_increments_give_back_every_request(requests):
    increments = Increments()
    calls = [ModelCalled(n, "agent", "m", *increments.add(n, one), Blob.of("{}")) for n, one in enumerate(requests, 1)]
    assert [messages_of(call, calls) for call in calls] == requests


@each_api
def test_shortening_ends_at_the_opening_and_never_parts_a_call_from_its_result(api):
    opening = [encode(message) for message in api.opening("system", "task", ())[1]]
    turn = api.read(spelt(api)[0])
    step = [*turn.messages, *api.answer((call, "x" * 5000) for call in turn.calls)]
    messages, sizes = opening + [encode(message) for message in step * 5], []
    while shorten(api, messages, len(opening)):
        assert messages[: len(opening)] == opening and (len(messages) - len(opening)) % len(step) == 0
        sizes.append(sum(map(len, messages)))
    assert messages == opening and sizes == sorted(set(sizes), reverse=True)
