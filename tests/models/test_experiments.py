"""Config files, dry runs and budgets."""

import os

import pytest

from arena.config import load_settings
from arena.errors import UsageError
from arena.models.access import access
from replays import events as e
from tests.mocks import KEY, ModelServer, Refuse, Say, steps
from tests.support import BEST, ROOT, deliver, events

PRICED = """
tasks = ["../crates"]
repeats = 3

[[entrants]]
name = "Zoë"
instructions = "Mind the slats."
model.name = "openai/mock"
model.base_url = "{url}/v1"
model.key_variable = "OTHER_KEY"
model.parameters = {{ temperature = 0.25 }}
model.price = {{ input = 0, output = 50000, cache_read = 1000, above.200000 = {{ input = 9, output = 9 }} }}
"""


@pytest.fixture
def settled(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"OPENAI_API_KEY": KEY})

    def settled(text, **flags):
        (tmp_path / "x.toml").write_text(text)
        return load_settings(tmp_path / "x.toml", flags)

    return settled


def priced(arena, server):
    """As Notepad might save it. Each reply costs a dollar, and cached tokens a tenth of a cent each."""
    path = arena.folder / "mes réglages" / "run.toml"
    path.parent.mkdir()
    path.write_bytes(PRICED.format(url=server.url).replace("\n", "\r\n").encode("utf-8-sig"))
    return "--config", path


def test_a_config_runs_and_flags_override_it(arena, task):
    def script(asked):
        say = steps(deliver(BEST), *["true"] * 9)(asked)
        say.cached = 100
        return say

    with ModelServer(script) as server:
        scores = arena.run(*priced(arena, server), "--repeats", 1, "--max-cost", 3, env={"OTHER_KEY": KEY})
    [entrant], first = scores["entrants"], server.requests[0]
    assert (entrant["name"], entrant["daq"], entrant["cost_usd"]) == ("Zoë", 1, pytest.approx(3.3))
    assert first.body["temperature"] == 0.25 and "Mind the slats." in first.user
    assert [one.ending for one in events(arena.log, e.Submitted)] == ["cost"]
    assert events(arena.log, e.RunStarted)[0].settings.entrants[0].model.price.output == 50000


def test_the_runs_budget_leaves_sessions_unfinished_and_none_at_zero(arena, task):
    with ModelServer(steps(deliver(BEST))) as server:
        flags = *priced(arena, server), "--max-run-cost", 3, "--concurrency", 1
        sessions = arena.run(*flags, env={"OTHER_KEY": KEY}, status=1)["sessions"]
    assert ([one["outcome"] for one in sessions], server.replies) == (["feasible", "unfinished", "unfinished"], 3)


def test_a_budget_is_not_run_past_when_the_provider_gives_no_usage(arena, task):
    with ModelServer(lambda _: Say("hm", metered=False, cut_short=True)) as server:
        flags = *priced(arena, server), "--max-cost", 3, "--repeats", 1
        [session] = arena.run(*flags, env={"OTHER_KEY": KEY}, status=1)["sessions"]
    assert (session["outcome"], server.replies) == ("error", 1)


def test_a_dry_run_rehearses_each_entrant_once_and_estimates_the_bill(arena, task):
    with ModelServer(steps("echo ready")) as server:
        flags = *priced(arena, server), "--arm", "no-ask", "--arm", "told", "--max-steps", 10, "--dry-run"
        out = arena("run", *flags, env={"OTHER_KEY": KEY}).stdout
    assert "1 task x 2 entrants x 3 repeats = 6 sessions" in out and server.requests[1].outputs == ["ready"]
    assert f"Estimated bill: ${6 * 10 * (54 + 75):,.2f}. This assumes" in out  # $54 in and $75 out, for each call.
    assert server.replies == 2 and not list(arena.folder.rglob("*.db"))


def test_a_dry_run_fails_a_model_that_calls_no_tool(arena, task):
    with ModelServer(lambda _: "OK") as server:
        flags = "--config", ROOT / "examples" / "hcaeu.toml", "--dry-run"
        assert "the model made no tool call" in arena("run", task, *flags, env=server.env, status=1).stdout


def test_a_dry_run_fails_when_a_model_does(arena, task):
    with ModelServer(lambda _: Refuse(404, "no such model")) as server:
        [probe] = arena.json("run", task, "--model", "openai/x", "--dry-run", env=server.env, status=1)["probes"]
    assert "no such model" in probe["problem"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("repeets = 2", "unknown field `repeets`"),
        ("[limits]\nmax_step = 2", "unknown field `max_step`"),
        ("[[entrants]]\nmodel = {name = 'openai/a', temperature = 1}", "unknown field `temperature`"),
        ("[entrants]\nagent = 'idle'", r"under \[\[entrants\]\]"),
        ("repeats = ", "Invalid value"),
        ("[[entrants]]\nagent = 'idle'\nname = ''", "`name` must be one line"),
        ("arms = ['ask', 'told']\n[[entrants]]\nagent = 'idle'\nname = ' '", "`name` must be one line"),
        ('[[entrants]]\nagent = "idle"\nname = "a\\nb"', "`name` must be one line"),
        ("[[entrants]]\ncommand = ' '", "needs a `command`"),
        ("[[entrants]]\nmodel = 'gpt-5'", "unknown model 'gpt-5'"),
        ("[[entrants]]\nmodel = 'anthropic/a'", "set ANTHROPIC_API_KEY"),
        ("[[entrants]]\nmodel = 'anthropic/a'\nagent = 'codex'", "only the protocol openai-responses"),
        ("limits.max_cost = 1\n[[entrants]]\nmodel = 'openai/mock'", "--max-cost needs a price for openai/mock"),
        ("limits.max_run_cost = 1\nclient_model = 'openai/c'\n[[entrants]]\nmodel = 'openai/gpt-5'", "for openai/c"),
        ("client_model = 'openai/c'", "exact words"),
        ("client_model = {name = 'openai/a', base_url = 'localhost:8000'}", "not an http"),
        ("client_model = {name = 'openai/a', base_url = 'http://me:pw@localhost'}", "no secret"),
        (f"client_model = {{name = 'openai/a', key_variable = '{KEY}'}}", "must name an environment variable"),
        (f"client_model = {{name = 'openai/a', parameters.api_key = '{KEY}'}}", "may not hold its key"),
        ("client_model = {name = 'openai/a', parameters.messages = []}", "for the agent to set"),
    ],
)
def test_a_bad_config_is_refused_by_name(settled, text, cause):
    with pytest.raises(UsageError, match=rf"x\.toml: .*{cause}") as refusal:
        settled(text)
    assert KEY not in str(refusal.value)


def test_the_makers_key_goes_to_no_other_endpoint_unasked(settled):
    [entrant] = settled("[[entrants]]\nmodel = {name = 'openai/a', base_url = 'http://127.0.0.1:1/v1'}").entrants
    assert access(entrant.model).key != KEY


def test_flags_make_a_grid(settled):
    grid = settled("", agents=("shell", "codex", "idle"), models=("openai/a",), arms=("ask", "told"))
    assert [entrant.name for entrant in grid.entrants] == [
        f"{name} [{arm}]" for name in ("openai/a", "codex:openai-responses/a", "idle") for arm in ("ask", "told")
    ]


def test_an_empty_agent_command_does_not_run_another_agent(settled):
    with pytest.raises(UsageError, match="needs a `command`"):
        settled("", agent_command="", models=("openai/a",))


@pytest.mark.parametrize(
    "text",
    [
        f"[[entrants]]\ncommand = 'OPENAI_API_KEY={KEY} python agent.py'\nmodel = 'openai/a'",
        f"[[entrants]]\ncommand = 'python agent.py --key {KEY}'",
        f"[[entrants]]\nmodel = 'openai/a'\ninstructions = 'Use {KEY}.'",
    ],
)
def test_a_key_is_refused_in_any_setting(settled, text):
    with pytest.raises(UsageError, match="may not hold a key") as refusal:
        settled(text)
    assert KEY not in str(refusal.value)


def test_a_dry_run_finds_out_that_the_offline_client_cannot_be_fetched(arena, task):
    with ModelServer(lambda _: "OK") as server:
        env = server.env | {"ARENA_CACHE": str(arena.folder / "empty"), "HF_HUB_OFFLINE": "1"}
        flags = "run", task, "--model", "openai/mock", "--dry-run"
        assert "could not be fetched" in arena(*flags, env=env, status=2).stderr


def test_one_arm_of_a_config_keeps_its_name(settled):
    [entrant] = settled("arms = ['ask', 'no-ask', 'told']\n[[entrants]]\nagent = 'idle'", arms=("told",)).entrants
    assert entrant.name == "idle [told]"
