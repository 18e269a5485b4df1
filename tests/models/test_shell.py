"""The built-in agent, through the real command line, in each API."""

import json
import time

import pytest

from replays import events as e
from tests.mocks import Call, Cut, ModelServer, Refuse, Say, spelling, steps
from tests.support import BEST, TASK, deliver, events, write_task

each_api = pytest.mark.parametrize("model", ["openai/mock", "openai-responses/mock", "anthropic/mock"])


@each_api
def test_a_session_with_reasoning_parallel_calls_and_mishaps(arena, task, model):
    script = steps(
        Say("Two at once.", (Call("bash", {"command": "echo één"}), Call("bash", {"command": "exit 3"})), "I think"),
        Say(calls=(Call("bash", '{"command": "echo cut'), Call("browse"), Call("submit"))),
        Say("This is cut sh", cut_short=True),
        deliver(BEST),
    )
    with ModelServer(lambda asked: Cut(script(asked)) if asked.number == 1 else script(asked)) as server:
        scores = arena.run(task, "--model", model, env=server.env)
    [entrant], last = scores["entrants"], server.requests[-1]
    assert (entrant["daq"], entrant["model_calls"], entrant["cost_usd"]) == (1, 5, None)
    assert (entrant["input_tokens"], entrant["output_tokens"]) == (server.input_tokens, server.output_tokens)
    assert last.outputs[:2] == ["één", "[no output]\n[exit code 3]"]
    assert [output[:12] for output in last.outputs[2:5]] == ["Error: nothi", "Error: there", "Not submitte"]
    history = json.dumps(last.messages)
    assert "I think" in history and "echo cut" not in history
    assert ("signed" in history) == ("cache_control" in last.body) == model.startswith("anthropic")
    assert [(failed.retried, failed.maybe_billed) for failed in events(arena.log, e.ModelFailed)] == [(True, True)]


@each_api
def test_a_history_that_overflows_is_shortened_on_record(arena, task, model):
    script = steps(*["seq 3000"] * 4, deliver(BEST))

    def small(asked):
        return Refuse(400, "This model's maximum context length is 8192") if asked.size > 45_000 else script(asked)

    with ModelServer(small) as server:
        assert arena.run(task, "--model", model, env=server.env)["entrants"][0]["daq"] == 1
    first, *_, last, _ = server.requests[-1].outputs
    assert "left out" in first and first.endswith("3000") and "left out" not in last
    assert events(arena.log, e.HistoryShortened)


def test_a_prompt_that_can_never_fit_is_an_error(arena, task):
    with ModelServer(lambda _: Refuse(400, "prompt is too long")) as server:
        [session] = arena.run(task, "--model", "anthropic/mock", env=server.env, status=1)["sessions"]
    assert (session["outcome"], len(server.requests)) == ("error", 4)  # Three tries, and a probe.


def test_the_step_limit_counts_garbled_calls_and_judges_what_is_there(arena, task):
    with ModelServer(steps(deliver(BEST), *[Say(calls=(Call("bash", "{"),))] * 9)) as server:
        scores = arena.run(task, "--model", "openai/mock", "--max-steps", 3, env=server.env)
    assert (scores["entrants"][0]["daq"], server.replies, events(arena.log, e.Submitted)[0].ending) == (1, 3, "steps")


@each_api
def test_resume_repeats_only_the_call_that_failed(arena, task, model):
    script = steps("echo kept > note", "echo second", "cat note; " + deliver(BEST))
    with ModelServer(lambda asked: Refuse(400) if asked.turn == 2 else script(asked)) as first:
        arena.run(task, "--model", model, env=first.env, status=1)
    with ModelServer(script) as second:  # At another address.
        assert arena.json("resume", arena.log, env=second.env)["entrants"][0]["daq"] == 1
    assert second.requests[0].messages[:-1] == first.requests[-1].messages
    assert "processes were lost" in second.requests[0].user
    assert (second.replies, second.requests[-1].outputs[-1]) == (2, "kept")


@pytest.mark.parametrize("ending", ["submit", "words"])
def test_an_agent_cannot_finish_without_seeing_a_notice(arena, tmp_path, ending):
    amendment = '[[amendments]]\nfact = "weight"\ntext = "Crates are mahogany now."\n'
    task = write_task(tmp_path / "changing", {"facts.toml": TASK["facts.toml"] + amendment})
    first = Say(calls=(Call("bash", {"command": deliver(BEST)}), Call("submit")))
    with ModelServer(steps(first) if ending == "submit" else steps(first, Say("All done."))) as server:
        arena.run(task, "--model", "openai/mock", env=server.env)
    assert server.replies == 2 and "mahogany" in server.requests[-1].outputs[-1]
    assert events(arena.log, e.Submitted)[0].ending == {"submit": "submitted", "words": "exited"}[ending]


def test_a_server_that_numbers_its_tool_calls_leaves_a_log_that_opens(arena, task, monkeypatch):
    stream = spelling.stream
    monkeypatch.setattr(spelling, "stream", lambda *words: stream(*words).replace('"call_1_0"', "7"))
    with ModelServer(steps(deliver(BEST))) as server:
        arena.run(task, "--model", "openai/mock", env=server.env)
    assert arena.json("score", arena.log)["entrants"][0]["daq"] == 1


def test_a_plan_that_a_background_job_delivers_brings_its_notice_too(arena, tmp_path):
    amendment = '[[amendments]]\nfact = "weight"\ntext = "Crates are mahogany now."\n'
    task = write_task(tmp_path / "changing", {"facts.toml": TASK["facts.toml"] + amendment})
    script = steps(f"(sleep 1; {deliver(BEST)}) &", lambda asked: time.sleep(3) or asked.finish())
    with ModelServer(script) as server:
        assert arena.run(task, "--model", "openai/mock", env=server.env)["entrants"][0]["daq"] == 1
    assert "mahogany" in server.requests[-1].outputs[-1]
