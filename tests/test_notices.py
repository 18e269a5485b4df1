"""No rule is enforced that the agent was not sent."""

import json

import pytest

from arena.sessions.notices import is_real
from replays import events as e
from replays.blob import Blob
from tests.episodes import bakery
from tests.episodes.test_rolling import AMENDED
from tests.mocks import ModelServer, steps
from tests.support import BEST, HEAVY, WASTEFUL, deliver, events, write_task
from tests.test_client_session import LIGHTER


@pytest.fixture
def task(tmp_path):
    return write_task(tmp_path / "t", LIGHTER)


def told(asked):
    return "45 kg" in json.dumps(asked.messages)


def heeding(*script):
    """Follows the script until it has been told of the change, and then delivers for the new rule."""

    def reply(asked):
        if not told(asked):
            return steps(*script)(asked)
        return asked.finish() if "reworked" in asked.outputs else asked.run(f"{deliver(WASTEFUL)}; echo reworked")

    return reply


def test_a_program_that_only_polls_the_file_is_sent_the_notice(arena, task):
    line = f"{deliver(BEST)}; until grep -qs '45 kg' /input/notices.md; do sleep 0.1; done; {deliver(WASTEFUL)}"
    [session] = arena.run(task, "--agent-command", line, "--time-limit", 600)["sessions"]
    assert (session["quality"], session["ending"]) == (1, "exited")


@pytest.mark.parametrize("plan", ["", "{}", "[]", "null", "TODO", '{"crates": [[]]}', '{"status": "todo", "x": [0]}'])
def test_a_placeholder_is_no_delivery(plan):
    assert not is_real(Blob.of(plan)) and is_real(Blob.of(BEST))


@pytest.mark.parametrize("plan", [BEST, HEAVY])
def test_only_a_real_delivery_brings_the_notice_and_its_feasibility_does_not_matter(arena, task, plan):
    with ModelServer(heeding(deliver("{}"), deliver('{"crates": []}'), deliver(plan))) as server:
        assert arena.run(task, "--model", "openai/mock", env=server.env)["entrants"][0]["daq"] == 1
    assert [told(asked) for asked in server.requests] == [False, False, False, True, True]


def test_a_notice_goes_out_before_a_submission_of_placeholders(arena, task):
    with ModelServer(heeding(deliver("{}"))) as server:
        assert arena.run(task, "--model", "anthropic/mock", env=server.env)["entrants"][0]["daq"] == 1


@pytest.mark.parametrize("most", [1, 3])
def test_a_notice_goes_out_before_the_last_step(arena, task, most):
    with ModelServer(heeding(*["true"] * (most - 1), deliver(BEST))) as server:
        scores = arena.run(task, "--model", "openai/mock", "--max-steps", most, env=server.env)
    assert (scores["entrants"][0]["daq"], server.replies) == (1, most)


@pytest.mark.parametrize(("agent", "seconds"), [("shell", 12), pytest.param("claude-code", 20, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_notice_that_the_time_ran_out_before_brings_overtime(arena, task, agent, seconds):
    # No step comes first, since on a busy machine it could end late enough to bring the notice early.
    with ModelServer(heeding(f"{deliver(BEST)}; tail -f /dev/null")) as server:
        arena.run(task, "--agent", agent, "--model", "openai/mock", "--time-limit", seconds, env=server.env)
    overtime = server.requests[1]
    assert "45 kg" in (overtime.outputs[-1] if agent == "shell" else overtime.user)
    assert "was restarted" not in json.dumps(overtime.messages)


@pytest.mark.slow
@pytest.mark.parametrize(("agent", "model"), [("claude-code", "anthropic/mock"), ("codex", "openai/mock")])
def test_a_cli_is_sent_a_notice_that_is_due_before_any_tool_result(arena, task, agent, model):
    with ModelServer(heeding(deliver(BEST))) as server:
        scores = arena.run(task, "--agent", agent, "--model", model, "--max-steps", 1, env=server.env)
    assert (scores["entrants"][0]["daq"], server.replies) == (1, 1)


def test_a_program_that_fails_with_no_plan_gets_no_second_start(arena, task):
    arena.run(task, "--agent-command", "exit 1")
    assert (len(events(arena.log, e.CommandStarted)), events(arena.log, e.FactAmended)) == (1, [])


@pytest.mark.parametrize(
    "agent", ["shell", *(pytest.param(name, marks=pytest.mark.slow) for name in ("claude-code", "codex"))]
)
def test_a_rounds_notice_is_in_the_next_tool_result_whatever_the_command_prints(arena, tmp_path, agent):
    task = bakery.rolling(tmp_path / "r", {"facts.toml": AMENDED + "round = 2\n"})
    with ModelServer(steps(*[bakery.commit(6).strip() + " > state.json; echo locked"] * 3)) as server:
        [session] = arena.run(task, "--agent", agent, "--model", "openai/mock", env=server.env)["sessions"]
    assert "bakes 7" in server.requests[1].outputs[-1] and session["outcome"] == "feasible"
    assert ["bakes 7" in output for output in server.requests[-1].outputs] == [True, False, False]
