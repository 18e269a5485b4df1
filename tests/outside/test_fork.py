"""`arena fork`, and the chat export of sessions that a model played."""

import json

import pytest
import trio

from arena.chat_export import _tokens
from arena.models.apis import chat
from arena.runs.display import Display
from arena.runs.fork import Change, plan_fork
from arena.runs.runner import play
from replays import events as e
from replays.log import open_log
from replays.state.attempt import worked
from replays.views.replay.session import Replay
from tests.episodes import bakery
from tests.mocks import Call, ModelServer, Say, steps
from tests.support import BEST, HEAVY, WASTEFUL, deliver, events


def fork(parent, step, log, **change):
    with open_log(parent) as opened:
        planner = lambda _: plan_fork(opened, "1", step, Change(**change), 1, ())  # noqa: E731
        return trio.run(play, log, planner, Display(quiet=True), True).scores.sessions[0]


@pytest.fixture
def serve(monkeypatch):
    def serving(script):
        server = ModelServer(script)
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        return server

    return serving


@pytest.mark.parametrize("kind", ["static", pytest.param("rolling", marks=[pytest.mark.slow, pytest.mark.exhaustive])])
def test_a_fork_at_each_step_gives_the_same_conversation_and_verdict(arena, task, tmp_path, serve, kind):
    script = steps(f"ask 'How heavy a crate may be'; echo '{WASTEFUL}' > p", "tee /output/{mon,tue}.json < p")
    if kind == "rolling":
        task, script = bakery.rolling(tmp_path), steps(bakery.commit(6), bakery.commit(5) + bakery.commit(7))
    with serve(script) as server:
        [parent] = arena.run(task, "--model", "openai/mock", env=server.env)["sessions"]
        conversation = [one.get("content") for one in server.requests[-1].messages]
        with open_log(arena.log) as log:
            count = len(Replay(log, "1").steps)
        assert parent["outcome"] == "feasible" and count >= 9
        for step in range(1, count - 1):
            forked = fork(arena.log, step, log := tmp_path / f"{step}.db")
            assert (forked.objective, forked.questions) == (parent["objective"], parent["questions"]), step
            assert [one.get("content") for one in server.requests[-1].messages] == conversation, step
    assert forked.model_calls == 0  # The parent paid for all of them.
    with open_log(arena.log) as old, open_log(log) as new:
        copied = list(new.session("1", 0))[1:]
        copied = copied[: [type(one.event) for one in copied].index(e.Forked)]
        assert worked(copied) == worked(list(old.session("1"))[1 : len(copied) + 1]) > 0
        assert events(log, e.Forked)[0].parent_head == old.head


def heeding(asked):
    told = "zebrawood" in json.dumps(asked.messages)
    if told and BEST.replace('"', '\\"') not in json.dumps(asked.messages).replace("\\\\\\", "\\"):
        return asked.run(deliver(BEST))
    return steps(Say("First.", (Call("bash", {"command": f"touch /tmp/x; {deliver(HEAVY)}"}),), "I think"))(asked)


def test_a_fact_turns_a_failure_into_a_pass_and_forks_are_not_repeats(arena, task, tmp_path, serve):
    with serve(heeding) as server:
        arena.run(task, "--model", "openai/mock", "--arm", "no-ask", env=server.env)
        line = "fork", arena.log, 1, "--log", "told.db", "--step"
        for bad, why in (
            (("99",), "no step 99"),
            (("5",), "ended at step 5"),
            (("3", "--tell", "method"), "it has weight"),
        ):
            assert why in arena(*line, *bad, env=server.env, status=2).stderr
        said = arena(*line, 4, "--tell", "weight", "--repeats", 2, env=server.env).stderr  # Just as it submits.
        assert "Not restored, as the agent is told: files outside /workspace" in said
        fork(arena.log, 4, tmp_path / "plain.db")
    logs = arena.log, "plain.db", "told.db"
    entrants = arena.json("score", *logs)["entrants"]
    assert [(one["sessions"], one["daq"], one["rank"]) for one in entrants] == [(1, 0, 1), (1, 0, None), (2, 1, None)]
    assert [(one["told"], one["gain"]) for one in arena.json("analyze", *logs)["forks"]] == [
        ([], None),
        (["weight"], 1),
    ]
    audit = arena.json("audit", "told.db")
    assert audit["ok"] and [one["fact"] for one in audit["notices"]] == ["weight"] * 2
    rows = [json.loads(row) for row in arena("export", *logs, "--format", "chat", "--out", "-").stdout.splitlines()]
    assert [(row["reward"], "zebrawood" in str(row)) for row in rows] == [(0, False)] + [(1, True)] * 2
    assert not any("10 euros" in str(row) or "too heavy" in str(row) for row in rows)


def test_each_api_takes_over_from_another_and_exports_alike(arena, task, tmp_path, serve):
    first = Say("Two.", (Call("bash", {"command": "echo a"}), Call("bash", {"command": "echo b"})), "I think")
    with serve(steps(first, "echo c", deliver(BEST))) as server:
        arena.run(task, "--model", "anthropic/mock", "--arm", "no-ask", env=server.env)
        logs = [arena.log]
        for model, step in ("openai-responses/mock", 5), ("openai/mock", 9), ("anthropic/other", 2):
            logs.append(tmp_path / f"{step}.db")
            assert fork(logs[-2], step, logs[-1], model=model, say=f"Hello, {model}").quality == 1
            last = server.requests[-1]
            assert (last.outputs[:3], "Nobody reads" in last.system) == (["a", "b", "c"], True)
            assert f"Hello, {model}" in str(last.messages) and "I think" not in str(last.messages)
    rows = [json.loads(row) for row in arena("export", *logs, "--format", "chat", "--out", "-").stdout.splitlines()]
    assert [row["session"] for row in rows] == ["1:1", "2:1", "3:1", "4:1"]
    assert rows[0]["messages"][2]["reasoning_content"] == "I think"
    for row in rows:
        system, _, turn, a, b, *_, last = row["messages"]
        assert (system["role"], turn["content"], a["content"], b["content"]) == ("system", "Two.", "a", "b")
        assert [call["id"] for call in turn["tool_calls"]] == [a["tool_call_id"], b["tool_call_id"]]
        assert turn["tool_calls"][1]["function"]["arguments"] == {"command": "echo b"}
        assert last["tool_calls"][0]["function"]["name"] == row["tools"][1]["function"]["name"] == "submit"


def test_token_ids_and_log_probabilities_survive_a_stream():
    def chunk(id):
        logprobs = {"content": [{"token": "x", "logprob": -id / 10}]}
        return {"choices": [{"index": 0, "delta": {"content": "x"}, "token_ids": [id], "logprobs": logprobs}]}

    reply = chat.assemble([chunk(5) | {"prompt_token_ids": [1, 2]}, chunk(6), {"usage": {"prompt_tokens": 2}}])
    assert _tokens(reply) == {"prompt_token_ids": [1, 2], "completion_token_ids": [5, 6], "logprobs": [-0.5, -0.6]}
