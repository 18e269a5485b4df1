"""The makers' real binaries, installed from npm, against the scripted server."""

import json
import threading

import pytest

from replays import events as e
from replays.log import open_log
from tests.mocks import KEY, Call, Cut, ModelServer, Refuse, Say, steps
from tests.mocks.vendors import StrictServer
from tests.support import BEST, TASK, WASTEFUL, deliver, events, wait_for, write_task

pytestmark = pytest.mark.slow

PAIRS = [
    ("claude-code", "anthropic/mock", "messages"),
    ("claude-code", "openai/mock", "chat"),
    ("claude-code", "openai-responses/mock", "responses"),
    ("codex", "openai-responses/mock", "responses"),
]
QUESTION = 'ask "How heavy may a crate be?"'


@pytest.mark.parametrize(("agent", "model", "api"), PAIRS)
def test_a_cli_asks_the_client_and_delivers(arena, task, agent, model, api):
    commands = [QUESTION, "env; exit 3", deliver(BEST)]
    script = steps(*commands)

    def strained(asked):
        say = script(asked)
        say.reasoning = f"thought {asked.turn}"
        return {2: Refuse(529), 3: Cut(say)}.get(asked.number, say)

    with ModelServer(strained, apis=[api]) as server:
        [entrant] = arena.run(task, "--agent", agent, "--model", model, env=server.env)["entrants"]
    assert (entrant["daq"], entrant["model_calls"]) == (1, 4)
    assert (entrant["input_tokens"], entrant["output_tokens"]) == (server.input_tokens, server.output_tokens)
    last = server.requests[-1]
    assert "zebrawood" in last.outputs[0] and "thought 1" in json.dumps(last.messages)
    assert last.headers["authorization"] == f"Bearer {KEY}" and KEY not in json.dumps(last.body)
    ran = {step["command"]: step for step in arena.json("replay", arena.log, 1)["steps"] if "command" in step}
    assert [ran[command]["exit_code"] for command in commands] == [0, 3, 0]
    assert "zebrawood" in ran[QUESTION]["output"]
    assert [file.path for file in events(arena.log, e.FilesChanged)[-1].changed] == [
        "/output/mon.json",
        "/output/tue.json",
    ]


@pytest.mark.parametrize(("agent", "model", "api"), [*PAIRS[:2], PAIRS[3]])
def test_the_log_grows_linearly_from_20_to_200_steps(arena, task, agent, model, api):
    def logged(count):
        arena.log = arena.folder / f"{count}.db"
        with ModelServer(steps(*(f"seq {n}000 {n}200" for n in range(100, 100 + count))), apis=[api]) as server:
            arena.run(task, "--agent", agent, "--model", model, env=server.env)
        assert server.replies == count + 1
        with open_log(arena.log) as log:
            calls = [record.event for record in log.records(e.ModelCalled)]
            assert len({call.frame for call in calls}) == 1
            return sum(len(call.added.read()) for call in calls[1:]) / count

    short, long = logged(20), logged(200)
    assert long < 1.1 * short
    assert (arena.folder / "200.db").stat().st_size < 10 * (arena.folder / "20.db").stat().st_size


@pytest.mark.parametrize(("agent", "model", "api"), PAIRS[::3])
def test_a_cli_is_told_of_a_changed_requirement(arena, tmp_path, agent, model, api):
    task = write_task(tmp_path / "changing", {"facts.toml": TASK["facts.toml"] + AMENDMENT})

    def script(asked):
        if "mahogany" not in json.dumps(asked.messages):
            return steps(deliver(WASTEFUL))(asked)
        return asked.run(deliver(BEST)) if len(asked.outputs) == 1 else asked.finish()

    with ModelServer(script, apis=[api]) as server:
        assert arena.run(task, "--agent", agent, "--model", model, env=server.env)["entrants"][0]["daq"] == 1
    assert server.replies == 3


@pytest.mark.parametrize(("agent", "model", "api"), PAIRS[::3])
def test_a_setting_that_the_provider_refuses_is_an_error_and_no_zero(arena, task, agent, model, api):
    with ModelServer(lambda _: Refuse(400, "unknown parameter")) as server:
        [session] = arena.run(task, "--agent", agent, "--model", model, env=server.env, status=1)["sessions"]
    assert session["outcome"] == "error" and "unknown parameter" in session["cause"]


def test_codex_works_with_a_model_that_it_gives_javascript_for_tools(arena, task):
    source = f"text((await tools.exec_command({json.dumps({'cmd': deliver(BEST) + '; echo $((6 * 7))'})})).output)"
    with ModelServer(lambda asked: "Done." if asked.turn else Say(calls=(Call("exec", source, True),))) as server:
        scores = arena.run(task, "--agent", "codex", "--model", "openai/gpt-5.6-sol", env=server.env)
    assert scores["entrants"][0]["daq"] == 1, server.requests[-1].outputs
    [step] = [step for step in arena.json("replay", arena.log, 1)["steps"] if step.get("command") == source]
    assert step["output"].rstrip().endswith("42")


@pytest.mark.parametrize(("agent", "outcome"), [("claude-code", "feasible"), ("codex", "error")])
def test_an_overflow_is_never_a_zero(arena, task, agent, outcome):
    def script(asked):
        if asked.number <= 4:
            return asked.run("seq 2000")
        if asked.number == 5:
            return Refuse(400, "Your input exceeds the context window")
        return asked.run(deliver(BEST)) if asked.number == 7 else "<summary>All is well.</summary>"

    with ModelServer(script) as server:
        scores = arena.run(task, "--agent", agent, "--model", "openai/mock", env=server.env, status=outcome == "error")
    assert scores["sessions"][0]["outcome"] == outcome


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_cli_that_is_told_the_context_window_compacts_in_time(arena, task, agent):
    (arena.folder / "x.toml").write_text(
        f'entrants = [{{agent = "{agent}", model = {{name = "openai/mock", context_window = 80000}}}}]'
    )
    with ModelServer(
        lambda asked: "<summary>Fine.</summary>" if compacting(asked) else asked.run("seq 3000")
    ) as server:
        arena.run(task, "--config", "x.toml", "--max-steps", 25, env=server.env)
    assert any(map(compacting, server.requests)) and max(asked.size for asked in server.requests) // 4 < 80000


@pytest.mark.parametrize("moment", ["call", "command"])
@pytest.mark.parametrize(
    ("agent", "model"), [("claude-code", "anthropic/m"), ("claude-code", "gemini/m"), ("codex", "openai/m")]
)
def test_a_cli_that_is_killed_goes_on_and_repeats_only_what_was_in_flight(arena, task, agent, model, moment):
    wait = "[ -e /tmp/first ] && sleep 600; " if moment == "command" else ""
    work = steps("echo kept > note; touch /tmp/first", f"{wait}echo second", "cat note; " + deliver(BEST))
    killed = threading.Event()

    def script(asked):
        if moment == "call" and asked.turn == 2:
            killed.wait(600)
        return work(asked)

    with StrictServer(script) as server:
        with arena.start("run", task, "--agent", agent, "--model", model, "--log", arena.log, env=server.env) as run:
            wait_for(arena.log, *((e.ModelCalled, 3) if moment == "call" else (e.CommandStarted, 3)))
            while len(server.requests) < 2 + (moment == "call"):
                killed.wait(0.02)
            run.kill()
        killed.set()
        [session] = arena.json("resume", arena.log, env=server.env)["sessions"]
    assert (session["quality"], session["attempts"], server.objections) == (1, 2, [])
    assert [asked.turn for asked in server.requests] == ([0, 1, 2, 2, 3] if moment == "call" else [0, 1, 2, 3])
    _, second, third = server.requests[-1].outputs
    assert "second" in second and "machine was restarted" in second and "kept" in third
    assert arena.json("audit", arena.log)["ok"]


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_cli_that_has_gone_on_can_still_compact_its_history(arena, task, agent):
    (arena.folder / "x.toml").write_text(
        f'entrants = [{{agent = "{agent}", model = {{name = "openai/mock", context_window = 80000}}}}]'
    )
    with ModelServer(lambda asked: Refuse(401) if asked.turn == 2 else asked.run("echo before")) as first:
        arena.run(task, "--config", "x.toml", "--max-steps", 25, env=first.env, status=1)
    with ModelServer(
        lambda asked: "<summary>Fine.</summary>" if compacting(asked) else asked.run("seq 3000")
    ) as second:
        arena("resume", arena.log, env=second.env)
    at = next(index for index, asked in enumerate(second.requests) if compacting(asked))
    assert ["before" in "".join(asked.outputs) for asked in second.requests[at - 1 : at + 2]] == [True, True, False]


def test_a_subagent_gets_the_entrants_model_and_is_waited_for(arena, task):
    job = {
        "description": "Solve",
        "prompt": "You are the helper.",
        "subagent_type": "general-purpose",
        "model": "fable",
    }

    def script(asked):
        if "You are the helper." in json.dumps(asked.messages[0]):
            return steps(f"echo ceiling=$CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS; sleep 2; {deliver(BEST)}")(asked)
        return steps(Say(calls=(Call("Agent", job),)))(asked)

    with ModelServer(script) as server:
        scores = arena.run(task, "--agent", "claude-code", "--model", "anthropic/mock", env=server.env)
    assert scores["entrants"][0]["daq"] == 1 and {asked.body["model"] for asked in server.requests} == {"mock"}
    assert any("ceiling=0" in output for asked in server.requests for output in asked.outputs)
    assert sum(call.subagent for call in events(arena.log, e.ModelCalled)) == 2


def compacting(asked):
    return (
        "summary" in json.dumps(asked.messages[-2:]).lower()
        and "Fine." not in json.dumps(asked.messages[-2:])
        and asked.turn > 2
    )


AMENDMENT = """
[[amendments]]
fact = "weight"
text = "Crates are mahogany now, and still hold 50 kg."
"""
