"""`arena.run`, `arena.load`, and agents written in Python."""

import asyncio
import inspect
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import arena as api
from arena.api.running import Options
from arena.cli.run import run as command
from replays import events as e
from tests.mocks import ModelServer
from tests.mocks.script import Refuse
from tests.support import BEST, HEAVY, assert_all_end, deliver, descendants, events, wait_for


@pytest.fixture(autouse=True)
def clean_environment(arena, monkeypatch):
    for name in os.environ.keys() - arena.env.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.chdir(arena.folder)


def careful(session):
    plan = BEST if "50 kg" in session.ask("How heavy may a crate be?") else HEAVY
    for case in session.run("cd /input; ls *.json").output.split():
        session.write(f"/output/{case}", plan)


async def hasty(session):
    await asyncio.sleep(0)
    session.run(deliver(HEAVY))


def outcomes(results):
    return [(one["entrant"], one["outcome"], one["ending"]) for one in results.sessions()]


def test_python_agents_are_scored_and_marked_as_trusted(arena, task):
    async def in_a_notebook():
        return api.run(task, agent=[careful, hasty, "idle"], log=arena.log)

    results = asyncio.run(in_a_notebook())
    assert results.scores() == arena.json("score", arena.log) == api.load("run.db").scores()
    assert [(one["outcome"], one["trusted"]) for one in results.sessions()] == [
        ("feasible", True),
        ("infeasible", True),
        ("not_submitted", False),
    ]
    assert "outside the sandbox: careful, hasty" in repr(results)
    assert [(one["session"], one["question"]) for one in results.questions()] == [("1", "How heavy may a crate be?")]
    assert [(one["session"], one["rule"]) for one in results.violations() if one["rule"]] == [("2", "weight")]

    assert "only Python can hand in" in arena("run", "--log", arena.log, "--extend", "--repeats", 2, status=2).stderr
    with ThreadPoolExecutor() as other_thread:
        more = other_thread.submit(api.run, agent=careful, repeats=2, log=arena.log, extend=True).result()
    assert (len(more.sessions()), len(results.sessions())) == (4, 3)


def test_a_function_that_has_changed_cannot_extend_its_log(arena, task):
    api.run(task, agent={"mine": hasty}, arm=["ask", "told"], log=arena.log)
    with pytest.raises(api.UsageError, match="code of mine is"):
        api.run(agent={"mine": careful}, repeats=2, log=arena.log, extend=True)


def test_a_crash_is_judged_on_what_was_delivered_and_is_told(task, capsys):
    def crashes(session):
        session.run(deliver(BEST))
        raise KeyError("oops")

    [session] = api.run(task, agent=crashes).sessions()
    assert (session["outcome"], session["attempts"]) == ("feasible", 1)
    assert "crashes raised KeyError: 'oops'" in capsys.readouterr().err


def test_a_limit_ends_a_function_whatever_it_catches(task, monkeypatch):
    unwound = threading.Semaphore(0)

    def stubborn(step):
        def agent(session):
            try:
                while True:
                    with suppress(Exception):
                        step(session)
            finally:
                unwound.release()

        return agent

    agents = {"slow": stubborn(lambda one: one.run("sleep 600")), "talker": stubborn(lambda one: one.complete("Hi"))}
    agents["denied"] = stubborn(lambda one: one.complete("Deny"))
    with ModelServer(lambda asked: Refuse(402, "no credit") if asked.user == "Deny" else "Hello") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        slow = api.run(task, agent={"slow": agents.pop("slow")}, time_limit=0.5)
        talker, denied = (api.run(task, agent={name: agents[name]}, model="openai/m", max_steps=2) for name in agents)
    assert [one[1:] for one in outcomes(slow) + outcomes(talker) + outcomes(denied)] == [
        ("not_submitted", "time"),
        ("not_submitted", "steps"),
        ("error", None),
    ]
    assert all(unwound.acquire(timeout=60) for _ in range(3))


def test_ctrl_c_leaves_one_file_and_no_process_and_extend_goes_on(arena, task, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    before, started, delay = set(descendants(os.getpid())), [], [600]

    def agent(session):
        session.run(f"sleep {delay[0]}; {deliver(BEST)}")

    def interrupt():
        wait_for(arena.log, e.CommandStarted)
        started.extend(set(descendants(os.getpid())) - before)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        api.run(task, agent=agent, log=arena.log)
    assert started and [file.name for file in arena.folder.glob("run.db*")] == ["run.db"]
    assert events(arena.log)[-1] == e.RunEnded("interrupted")
    assert_all_end(started)
    delay[0] = 0
    assert outcomes(api.run(agent=agent, log=arena.log, extend=True)) == [("agent", "feasible", "exited")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"tasks": "no-such-task"}, "no-such-task"),
        ({"agent": "nobody"}, "there is no agent 'nobody'"),
        ({"agent": 3}, "there is no agent 3"),
        ({"agent": lambda session: None}, "a name of its own"),
        ({"repeats": 0}, "repeats"),
        ({"repeats": "2"}, "repeats"),
        ({"repeat": 2}, "no option `repeat`"),
        ({"arm": "asks"}, "asks"),
        ({"model": "openai/x"}, "OPENAI_API_KEY"),
        ({"sandbox": "nowhere"}, "nowhere"),
        ({"extend": True}, "needs --log"),
    ],
)
def test_bad_input_is_one_error_and_leaves_no_log(arena, task, arguments, cause):
    with pytest.raises(api.UsageError, match=cause):
        api.run(**{"tasks": task, "agent": "idle"} | arguments)
    assert not list(arena.folder.rglob("*.db"))


def test_a_log_that_cannot_be_read_is_named():
    with pytest.raises(api.LogError, match=r"missing\.db"):
        api.load("missing.db")


def test_every_flag_is_a_keyword():
    flags = {flag.opts[0].lstrip("-").replace("-", "_") for flag in command.params} - {"json", "dry_run"}
    assert flags <= {*inspect.signature(api.run).parameters, *Options.__annotations__}
