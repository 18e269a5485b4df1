"""One contract for every provider: each agent finishes against its strict mock, and every billed token is counted."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from replays import events as e
from tests.mocks import steps
from tests.mocks.vendors import INPUT, MOCKS, OUTPUT, StrictServer
from tests.support import BEST, ROOT, deliver, events

EVERY = list(MOCKS)
WORK = steps(lambda asked: asked.run("echo one", "echo two"), "echo three", deliver(BEST))


def grid(arena, server, agent, prefixes):
    (code := arena.folder / "agent").mkdir()
    shutil.copy(Path(__file__).with_name("tool_loop.py"), code)
    lines = []
    for prefix in prefixes:
        model = f'name = "{prefix}/m"' if prefix != "vllm" else f'name = "openai/m", base_url = "{server.url}/vllm/v1"'
        program = f'command = "python /opt/agent/tool_loop.py {MOCKS[prefix].apis[0]}"\nmount = "agent"'
        lines += ["[[entrants]]", f'name = "{prefix}"\nagent = "{agent}"\narm = "no-ask"\nmodel = {{ {model} }}']
        lines += [program] * (agent == "command")
    (arena.folder / "run.toml").write_text("\n".join(lines))
    return "--config", "run.toml"


@pytest.mark.parametrize(
    ("agent", "prefixes"),
    [
        ("shell", EVERY),
        ("command", EVERY),
        # The paper's grid, below, has the others.
        pytest.param("claude-code", ["openai", "openrouter", "vllm"], marks=pytest.mark.slow),
        pytest.param("codex", ["deepseek-responses", "xai-responses"], marks=pytest.mark.slow),
    ],
)
def test_each_agent_keeps_each_providers_contract(arena, task, agent, prefixes):
    with StrictServer(WORK) as server:
        scores = arena.run(task, *grid(arena, server, agent, prefixes), env=server.env)
    assert server.objections == []
    got = {one["name"]: (one["daq"], one["input_tokens"], one["output_tokens"]) for one in scores["entrants"]}
    assert got == dict.fromkeys(prefixes, (1, 4 * INPUT, 4 * OUTPUT))


def test_the_mocks_refuse_a_turn_that_comes_back_bare(arena, task):
    strict = ["gemini", "deepseek", "qwen", "glm", "doubao", "openrouter"]
    with StrictServer(WORK) as server:
        flags = grid(arena, server, "command", strict)
        loop = arena.folder / "agent" / "tool_loop.py"
        bare = "json.loads(json.dumps(body).replace('_content', '_x').replace('_details', '_x'))"
        loop.write_text(loop.read_text().replace("json.dumps(body)", f"json.dumps({bare})"))
        sessions = arena.run(task, *flags, env=server.env)["sessions"]
    assert {name for name, _ in server.objections} == {*strict} and {one["ending"] for one in sessions} == {
        "bad_request"
    }


def test_an_overflow_is_shortened_however_it_is_worded(arena, task):
    with StrictServer(steps(*["seq 3000"] * 3, deliver(BEST)), window=40_000) as server:
        scores = arena.run(task, *grid(arena, server, "shell", EVERY), env=server.env)
    assert server.objections == [] and {one["daq"] for one in scores["entrants"]} == {1}
    assert len(events(arena.log, e.HistoryShortened)) == len(EVERY)
    assert sum(call.role == "probe" for call in events(arena.log, e.ModelCalled)) == 2 * 4  # Four wordings are unknown.


# Dollars per million tokens of input, of cached input and of output, as the vendors list them.
PRICES = {
    "Grok 4.6": (2, 0.5, 6),
    "GPT-5.6 Sol": (5, 0.5, 30),
    "Gemini 3.8 Flash": (1.5, 0.15, 7.5),
    "Qwen3.8-Max": (2, 2, 6),
    "Claude Opus 5": (5, 0.5, 25),
    "Muse Spark 1.3": (1.25, 0.15, 4.25),
    "DeepSeek-V4.1-Flash": (0.15, 0.003, 0.6),
    "Hy4 preview": (0.83, 0.83, 2.5),
    "Doubao-Seed-2.1-Pro": (0.833, 0.167, 4.167),
    "GLM-5.3-Flash": (0.15, 0.03, 0.5),
    "Hy3": (0.13, 0.03, 0.53),
    "GPT-5.6 Sol, Codex": (5, 0.5, 30),
}


@pytest.mark.slow
def test_the_papers_grid_finishes_at_the_cost_worked_by_hand(arena, task):
    def dear_hour():
        return datetime.now(UTC).hour in (1, 2, 3, 6, 7, 8, 9)

    flags = "--config", ROOT / "examples" / "paper.toml", "--repeats", 1, "--cpus", 1, "--concurrency", 4
    with StrictServer(WORK) as server:
        before, scores, after = dear_hour(), arena.run(task, *flags, env=server.env), dear_hour()
    assert server.objections == [] and {(one["daq"], one["errors"]) for one in scores["entrants"]} == {(1, 0)}
    by_hand = {name: 4 * (600 * new + 400 * cached + 100 * out) / 1e6 for name, (new, cached, out) in PRICES.items()}
    costs = {one["name"]: one["cost_usd"] for one in scores["entrants"]}
    factor = round(costs.pop("DeepSeek-V4.1-Flash") / by_hand.pop("DeepSeek-V4.1-Flash"), 6)
    assert 1 + min(before, after) <= factor <= 1 + max(before, after) and costs == pytest.approx(by_hand)


def test_a_dry_run_finds_a_model_that_refuses_tools(arena, task):
    with StrictServer(WORK) as server:
        flags = "--model", "openai/gpt-5.6-sol", "--model", "openai-responses/gpt-5.6-sol", "--arm", "no-ask"
        chat, responses = arena.json("run", task, *flags, "--dry-run", env=server.env, status=1)["probes"]
    assert "tools are not supported" in chat["problem"] and responses["problem"] is None
    assert [asked.turn for asked in server.requests if asked.api == "responses"] == [0, 1]
    assert "rehearsal" in json.dumps(server.requests[0].messages) and not list(arena.folder.rglob("*.db"))
