"""Nothing secret reaches a log or a sandbox by accident."""

import json
import textwrap

import pytest
from msgspec import structs

from arena.agents.command_code import frozen_copy
from arena.errors import UsageError
from arena.recording.credentials import refuse_credentials
from replays.settings import Entrant, Model, Settings
from scenarios.load import load_task
from tests.support import BEST, TASK, write_task

FACT = "A crate may weigh at most 50 kg, or the zebrawood slats crack."


def settings(parameters={}, **entrant):
    return Settings(entrants=(Entrant("a", "shell", Model("openai/x", parameters=parameters), **entrant),))


@pytest.mark.parametrize(
    "given",
    [
        settings({"api_key": "hunter2"}),
        settings({"extra_headers": {"Authorization": "hunter2"}}),
        settings({"extra_body": {"providers": [{"accessToken": "hunter2"}]}}),
        settings({"headers": {"Ocp-Apim-Subscription-Key": "hunter2"}}),
        settings({"user": "sk-hunter2" + "x" * 30}),
        settings(command="curl -H 'Authorization: Bearer hunter2" + "x" * 30 + "'"),
        settings(instructions="Use hunter2-in-use."),
        structs.replace(settings(), client_model=Model("openai/x", parameters={"X-Api-Key": "hunter2"})),
    ],
)
def test_settings_with_a_credential_are_refused_without_showing_it(given):
    with pytest.raises(UsageError, match="may not hold a key") as caught:
        refuse_credentials(given, [b"hunter2-in-use"])
    assert "hunter2" not in str(caught.value)


def test_ordinary_parameters_are_no_credentials():
    usual = {"max_tokens": 9, "prompt_cache_key": "run-1", "eos_token": "</s>", "thinking": {"budget_tokens": 9}}
    refuse_credentials(
        settings(usual, command='curl -H "Authorization: Bearer $OPENAI_API_KEY" task-for-a-long-day'), []
    )


def test_a_key_among_a_models_parameters_reaches_no_log(arena, task):
    config = "[[entrants]]\nmodel = {name = 'openai/x', base_url = 'http://127.0.0.1:1', parameters.api_key = 'sk-1'}"
    (arena.folder / "run.toml").write_text(config)
    assert "parameters.api_key" in arena("run", task, "--config", "run.toml", "--log", arena.log, status=2).stderr
    assert not arena.log.exists()


@pytest.fixture
def mount(tmp_path, monkeypatch):
    task = load_task(
        str(write_task(tmp_path / "crates", {"reference/mon.json": BEST, "reference/tue.json": BEST})), "demo"
    )
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))

    def mounted(content):
        (tmp_path / "agent/old").mkdir(parents=True, exist_ok=True)
        (tmp_path / "agent/old/notes").write_text(content)
        return frozen_copy(tmp_path / "agent", [task], [])

    return mounted


@pytest.mark.parametrize(
    ("content", "secret"),
    [
        (json.dumps({"other": {"a": 1}, "crates": {"tue": 20, "mon": 20}}, indent=2), "references"),
        (TASK["facts.toml"], "a hidden fact of crates"),
        (textwrap.fill(FACT, 20), "a hidden fact of crates"),
        ("\ufeff" + TASK["verifier.py"].replace("\n", "\r\n"), "a copy of crates's .*verifier"),
        (TASK["task.toml"], "a copy of crates's task.toml"),
        (json.dumps(json.loads(BEST), indent=1), "a copy of crates's plan"),
    ],
)
def test_a_mount_is_refused_by_its_content(mount, content, secret):
    with pytest.raises(UsageError, match=f"old/notes: it holds .*{secret}"):
        mount(content)


def test_what_the_agent_is_given_anyway_may_be_mounted(mount):
    for content in TASK["brief.md"], TASK["cases/mon.json"], "Every box is packed exactly once.", "":
        assert (mount(content)[0] / "old/notes").read_text() == content


def test_a_saved_audit_is_refused_even_in_other_words(arena, task, mount):
    arena.run(task, "--agent-command", "ask 'How heavy a crate may be'")
    for saved in arena("audit", arena.log).stdout, arena("audit", arena.log, "--json").stdout:
        assert FACT in saved
        with pytest.raises(UsageError, match="the output of `arena audit`"):
            mount(saved.replace(FACT, "Fifty kilos."))
