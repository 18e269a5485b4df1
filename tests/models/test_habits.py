"""Providers' odd ways, each in the smallest input that shows it."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.gateway.relay import relayed
from arena.models import resolve
from arena.models.access import access
from arena.models.apis import chat, messages, responses
from arena.models.prices import cost, listed_price
from arena.models.provider import Gate, Provider
from arena.models.wire import Answer, CallFailure, encode, events, interpret
from replays import events as e
from replays.settings import Model, Price
from tests import support
from tests.mocks import Call, ModelServer, Raw, Refuse, Say, spelling, steps
from tests.models.test_calls import STREAM, chat_turn
from tests.support import BEST, deliver


def outcomes(api, say):
    """Of the reply whole, and streamed."""
    name = api.__name__.rpartition(".")[2]
    whole, stream = getattr(spelling, name)(say, 1, 100, 20)
    answers = Answer(200, {}, json.dumps(whole).encode()), Answer(200, STREAM, spelling.stream(name, stream).encode())
    return [interpret(api, answer) for answer in answers]


@pytest.mark.parametrize("api", [chat, messages, responses])
@pytest.mark.parametrize("finish", ["insufficient_system_resource", "aborted", "error", "network_error", "new_one"])
def test_only_a_known_good_ending_ends_a_turn(api, finish):
    for outcome in outcomes(api, Say("Half a sen", finish=finish)):
        assert isinstance(outcome, CallFailure) and not outcome.about_the_request and outcome.maybe_billed


@pytest.mark.parametrize("api", [chat, messages, responses])
def test_a_lone_surrogate_is_read(api):
    for outcome in outcomes(api, Say("a\ud800b \\ud800 \U0001f600 and the rest of it")):
        assert outcome.turn.text == "a\ufffdb \\ud800 \U0001f600 and the rest of it"


def test_content_may_be_a_list_in_some_chunks():
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    turn = chat_turn(
        {"content": ""}, {"content": [thought]}, {"content": [{"type": "text", "text": "Do"}]}, {"content": "ne"}
    )
    assert turn.text == "Done" and turn.messages[0]["content"][0] == thought


@settings(derandomize=True, deadline=None)
@given(
    commands=st.lists(st.sampled_from(["ls", "pwd"]), min_size=1, max_size=3),
    index=st.sampled_from(["right", "zero", "absent", "from one", "each piece"]),
    ids=st.sampled_from(["right", "absent", "same", "repeated in each piece", "new in each piece"]),
    split=st.booleans(),
)
def test_a_streams_slips_in_ids_and_indexes_are_mended(commands, index, ids, split):
    pieces = []
    for n, command in enumerate(commands):
        arguments = json.dumps({"command": command})
        for part, text in enumerate(spelling.halves(arguments) if split else [arguments]):
            at = {"right": n, "zero": 0, "from one": n + 1, "each piece": len(pieces)}.get(index)
            id = {"right": f"c{n}", "same": "c"}.get(ids) if not part else None
            id = {"repeated in each piece": f"c{n}", "new in each piece": f"c{len(pieces)}"}.get(ids, id)
            pieces.append({"index": at, "id": id, "function": {"name": None if part else "bash", "arguments": text}})
    chunks = [{"choices": [{"index": 0, "delta": {"tool_calls": [piece]}}]} for piece in pieces]
    chunks[-1]["choices"][0]["finish_reason"] = "tool_calls"
    reply = interpret(chat, Answer(200, STREAM, spelling.stream("chat", chunks).encode()))
    assert [json.loads(call.arguments)["command"] for call in reply.turn.calls] == commands
    assert len({call.id for call in reply.turn.calls}) == len(commands)
    seen = {}  # As a plain client puts them together.
    for chunk in events(relayed(chat, {}, reply).body):
        for piece in chunk["choices"][0]["delta"]["tool_calls"] if chunk else ():
            seen[piece["index"]] = seen.get(piece["index"], "") + piece["function"]["arguments"]
    assert seen == {n: call.arguments for n, call in enumerate(reply.turn.calls)}


def test_every_token_in_the_total_is_counted():
    usage = {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 105}
    assert chat.read({"choices": [{"message": {}}], "usage": usage}).usage == e.Usage(9, 96)


def test_a_cache_write_for_an_hour_has_its_own_price():
    usage = {"cache_creation_input_tokens": 20_000, "cache_creation": {"ephemeral_1h_input_tokens": 20_000}}
    whole = {"content": [], "stop_reason": "end_turn", "usage": usage}
    used = interpret(messages, Answer(200, {}, encode(whole))).turn.usage
    for price in listed_price(Model(name="anthropic/claude-opus-5")), Price(5, 25, 0.5, 6.25):
        assert cost(price, used) == pytest.approx(0.20)


def test_a_listed_price_is_that_of_the_calls_own_hour(monkeypatch):
    class Clock:
        hour = 12
        now = classmethod(lambda cls, _: datetime(2027, 1, 4, cls.hour, tzinfo=UTC))

    monkeypatch.setattr("arena.models.prices.datetime", Clock)
    monkeypatch.setattr("os.environ", {"DEEPSEEK_API_KEY": "sk-for-deepseek", "OPENAI_API_KEY": "sk-for-openai"})
    listed, given = (resolve(Model(name="deepseek/deepseek-flash", price=price)) for price in (None, Price(9, 9)))
    assert (access(listed).url, access(listed).key) == ("https://api.deepseek.com", "sk-for-deepseek")
    Clock.hour = 2
    prices = [Provider(model, None, None, Gate()).price.input for model in (listed, given)]
    assert (listed.price.input, prices) == (0.15, [0.3, 9])


def test_a_garbled_call_is_a_wasted_step(arena, task):
    garbled = Raw(400, '{"error": {"code": "tool_use_failed", "failed_generation": "<function=bash{"}}')
    mishaps = {1: garbled, 2: Say(finish="function_call_filter: MALFORMED_FUNCTION_CALL")}
    with ModelServer(lambda asked: mishaps.get(asked.number) or asked.run(deliver(BEST))) as server:
        [session] = arena.run(task, "--model", "openai/mock", "--max-steps", 3, env=server.env)["sessions"]
    assert (session["quality"], session["ending"], len(server.requests)) == (1, "steps", 3)


def test_a_reply_that_ends_at_the_context_window_shortens_the_history(arena, task):
    script, full = (
        steps("seq 3000", deliver(BEST)),
        Say(calls=(Call("submit"),), finish="model_context_window_exceeded"),
    )
    with ModelServer(lambda asked: full if asked.size > 15_000 else script(asked)) as server:
        assert arena.run(task, "--model", "anthropic/mock", env=server.env)["entrants"][0]["daq"] == 1


def test_the_test_for_overflow_is_bounded_and_leaves_the_history_whole(arena, task):
    script = steps("seq 3000", "echo poison")
    with ModelServer(lambda asked: Refuse(400) if "poison" in asked.outputs else script(asked)) as server:
        [session] = arena.run(task, "--model", "openai/mock", env=server.env, status=1)["sessions"]
    assert session["outcome"] == "error" and not support.events(arena.log, e.HistoryShortened)
    assert [call.role for call in support.events(arena.log, e.ModelCalled)] == [*["agent"] * 3, "probe", "probe"]
