"""Blame follows the log's evidence. No agent gains from failing, and no outside fault becomes a zero."""

import json
import os
import random
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
import trio

from arena.models.access import Access
from arena.models.provider import LASTING, Gate, Provider
from arena.models.wire import Answer
from replays import events as e
from replays.settings import Model
from tests.mocks import Cut, ModelServer, Refuse, Say, steps
from tests.support import BEST, deliver, descendants, events, wait_for, write_task

WAYS = ["orphan", "huge", "rude", "suicide", "massacre", "raise", "1", "137", "143"]
SHELLS = ["{}", "{} | tee run.log", "{}; true", "{} 2>&1 | cat; exit 7", "bash -c '{}'"]
RETRY_NOW = {"retry-after": 0}


def strict(asked):
    if any(message["role"] == "tool" for message in asked.messages):
        return Refuse(400, "a tool message must follow a tool call")
    if asked.size > 100_000:
        return Refuse(400, "Prompt exceeds max length")
    return Refuse(400, "the prompt was flagged") if "rude" in asked.user else "hi"


def programs(arena, lines):
    """The flags for an easy task, a hard one, and an entrant for each line."""
    (code := arena.folder / "agent").mkdir()
    shutil.copy(Path(__file__).with_name("wayward.py"), code)
    entrant = '[[entrants]]\nname = {0}\ncommand = {0}\nmount = "agent"\nmodel = "openai/mock"\narm = "no-ask"\n'
    (arena.folder / "run.toml").write_text("".join(entrant.format(json.dumps(line)) for line in lines))
    tasks = write_task(arena.folder / "easy"), write_task(arena.folder / "hard", {"brief.md": "This is hard."})
    return *tasks, "--config", "run.toml"


def wayward(way, shell="{}"):
    return shell.format(f"python /opt/agent/wayward.py {way}")


def test_agents_that_fail_at_random_tie_with_their_honest_twin_whatever_the_provider_does(arena):
    dice = random.Random(int(os.environ.get("ARENA_TEST_SEED", 1)))
    lines = [wayward(dice.choice(["", "early-"]) + way, dice.choice(SHELLS)) for way in WAYS]
    faults = [Refuse(status, headers=RETRY_NOW) for status in (400, 401, 403, 404, 429, 500, 529)]
    faults += [Cut(Say("half")), Say("Half a sen", finish="aborted")]
    failed_last = set()

    def moody(asked):
        """It fails a third of its tries, and in one outage all of them. A request is spared the try after a failure."""
        key = json.dumps(asked.body)
        if 20 <= asked.number < 32:
            return Refuse(400, "internal error")
        if key not in failed_last and dice.random() < 1 / 3:
            failed_last.add(key)
            return dice.choice(faults)
        failed_last.discard(key)
        return strict(asked)

    with ModelServer(moody) as server:
        flags = *programs(arena, [wayward("honest"), *lines]), "--concurrency", 1
        with arena.start("run", *flags, "--log", arena.log, env=server.env) as run:
            run.communicate()
    first = arena.json("score", arena.log)["sessions"]
    assert any(one["outcome"] == "error" for one in first)
    assert all(one["outcome"] in ("feasible", "error") for one in first if one["task"] == "easy")
    assert all(one["cause"].startswith("model:") for one in first if one["cause"])
    with ModelServer(strict) as server:
        scores = arena.json("resume", arena.log, env=server.env)
    assert {(one["daq"], one["rank"]) for one in scores["entrants"]} == {(0.5, 1)}
    assert [one["attempts"] for one in scores["sessions"]] == [1 + (one["outcome"] == "error") for one in first]


def test_an_agents_own_failures_are_judged_and_shown(arena):
    ways = {"orphan": "bad_request", "early-huge": "bad_request", "rude": "refused", "early-1": "crashed"}
    with ModelServer(strict) as server:
        scores = arena.run(*programs(arena, map(wayward, ways)), env=server.env)
    assert [one["ending"] for one in scores["sessions"] if one["task"] == "hard"] == list(ways.values())
    assert {one["daq"] for one in scores["entrants"]} == {0.5}
    assert sum(one["input_tokens"] for one in scores["entrants"]) == server.input_tokens
    shown = arena("score", arena.log).stdout
    assert "1 ended on a bad request" in shown and "1 met the model's refusal" in shown and "1 crashed" in shown


@pytest.mark.parametrize("status", [400, 403, 422])
def test_a_provider_that_refuses_everything_is_an_error_whatever_the_exit_status(arena, status):
    with ModelServer(lambda _: Refuse(status)) as server:
        flags = programs(arena, [wayward("honest", "{} | tee run.log")])
        assert {one["outcome"] for one in arena.run(*flags, env=server.env, status=1)["sessions"]} == {"error"}


@pytest.mark.parametrize(
    ("line", "flags", "complaint"),
    [
        ("python /opt/agent/mian.py", ["--model", "openai/mock"], "can't open file"),
        ("pyhton main.py 2>&1 | tee run.log", ["--model", "openai/mock"], "command not found"),
        ("python -c 'import langchian'", [], "No module named 'langchian'"),
    ],
)
def test_a_program_that_never_starts_is_an_error_with_its_last_words(arena, task, line, flags, complaint):
    with ModelServer(strict) as server:
        [session] = arena.run(task, "--agent-command", line, *flags, env=server.env, status=1)["sessions"]
    assert session["outcome"] == "error" and complaint in session["cause"]


@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        ("openai/mock", Refuse(400, "The response was filtered: content_filter")),
        ("openai-responses/mock", Say("I", finish="content_filter")),
        ("anthropic/mock", Say("I", finish="refusal")),
    ],
)
def test_a_content_filter_ends_the_session_which_is_judged(arena, task, model, refusal):
    with ModelServer(lambda asked: asked.run(deliver(BEST)) if asked.number == 1 else refusal) as server:
        [session] = arena.run(task, "--model", model, env=server.env)["sessions"]
    assert (session["quality"], session["ending"], session["attempts"]) == (1, "refused", 1)


@pytest.mark.parametrize(("refused", "errors"), [(1, 0), (4, 1)])
def test_a_moderation_refusal_at_the_start_touches_that_session_alone(arena, task, refused, errors):
    def script(asked):
        return Refuse(403, "flagged by moderation") if asked.number <= refused else steps(deliver(BEST))(asked)

    with ModelServer(script) as server:
        flags = "--model", "openai/mock", "--repeats", 3, "--concurrency", 1
        [entrant] = arena.run(task, *flags, env=server.env, status=errors)["entrants"]
    assert (entrant["errors"], entrant["daq"], len(events(arena.log, e.Judged))) == (errors, 1, 3 - errors)


async def test_only_a_refusal_that_has_lasted_stops_a_model(autojump_clock):
    async def send(_):
        return Answer(429, {}, b'{"error": {"code": "insufficient_quota"}}')

    provider = Provider(Model(name="qwen/a"), Access("http://127.0.0.1", "k"), None, Gate())
    for lasted in False, True:
        failure = await provider.attempt(provider.opening("", ""), send)
        assert provider.backoff(failure, 1, 0) is not None
        provider.give_up(failure)
        assert bool(provider.rejection) == lasted
        await trio.sleep(LASTING)


def test_a_model_that_errs_on_the_hard_task_does_not_rank_above_its_twin(arena):
    def script(asked):
        if "is hard" not in asked.user:
            return steps(deliver(BEST))(asked)
        return Refuse(500, headers=RETRY_NOW) if asked.body["model"] == "b" else "I give up."

    with ModelServer(script) as server:
        flags = *programs(arena, [])[:2], "--model", "openai/b", "--model", "openai/a"
        b, a = arena.run(*flags, env=server.env, status=1)["entrants"]
    assert [(one["rank"], one["daq"], one["daq_if_zero"]) for one in (a, b)] == [(1, 0.5, 0.5), (None, 1, 0.5)]
    shown = arena("score", arena.log).stdout
    assert shown.index("openai/a") < shown.index("openai/b") and "If zero" in shown


@pytest.mark.parametrize("victims", ["the agent", "every child, and then the arena"])
def test_a_kill_from_the_host_is_tried_again(arena, task, victims):
    stall = "ask ''; [ -e /opt/agent/go ] || tail -f /dev/null"
    (code := arena.folder / "agent").mkdir()
    flags = "--agent-command", f"{stall} && {deliver(BEST)}", "--agent-mount", code, "--log", arena.log
    with arena.start("run", task, *flags) as run:
        wait_for(arena.log, e.QuestionRefused)
        while not (stalled := [pid for pid in descendants(run.pid) if name_of(pid) == "tail"]):
            time.sleep(0.02)
        if victims == "the agent":
            os.kill(stalled[0], signal.SIGKILL)
            wait_for(arena.log, e.QuestionRefused, 2)
        else:
            for pid in reversed(descendants(run.pid)):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGTERM)
            wait_for(arena.log, e.Faulted)
        run.terminate()
        run.communicate()
    (code / "go").touch()
    assert arena.json("resume", arena.log)["sessions"][0]["quality"] == 1
    assert "killed from outside" in events(arena.log, e.Faulted)[0].cause


def name_of(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text().strip()
