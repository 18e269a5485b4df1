"""Whole runs: what a session has to itself, and what it is given."""

import json
import os
import re
import shlex
import time
from itertools import pairwise

import pytest
import tomli_w

from replays import events as e
from replays.log import open_log
from sandboxes.machine import this_machine
from tests.episodes import bakery
from tests.episodes.sessions import play, printed
from tests.mocks import KEY, ModelServer, steps
from tests.sandboxes.sites import until
from tests.sandboxes.test_contract import HOGS
from tests.support import BEST, deliver, events

ONE_AT_A_TIME = ("--memory", this_machine().memory_mib)
SPIN = """import os, time
began = time.monotonic()
while time.monotonic() < began + 0.5: pass
print("spun", began, time.monotonic(), len(os.sched_getaffinity(0)))
"""
CALL = """import json, os, urllib.request as web
body = json.dumps({"model": "mock", "messages": [{"role": "user", "content": "Go."}]}).encode()
web.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, timeout=60).read()
"""


def python(source):
    return shlex.join(["python", "-c", source])


def assert_took_turns(arena, count):
    lines = set(re.findall(r"spun ([\d.]+) ([\d.]+) (\d+)", printed(arena)))  # Codex prints each a second time.
    spins = sorted([*map(float, line)] for line in lines)
    assert [cores for *_, cores in spins] == [1] * count
    assert all(earlier[1] < later[0] for earlier, later in pairwise(spins))


def test_commands_and_background_jobs_take_turns(arena, task):
    job, wait = f"{python(SPIN)} > out &", "until grep spun out; do sleep 0.1; done"
    with ModelServer(steps(python(SPIN), job, wait, f"sleep 1; {python(SPIN)}")) as server:
        said = arena(
            "run", task, "--model", "openai/mock", "--repeats", 3, "--log", arena.log, *ONE_AT_A_TIME, env=server.env
        )
    assert_took_turns(arena, 9)
    assert "1 session can compute at once" in said.stderr and events(arena.log, e.Waited)


def test_programs_hold_no_cores_while_they_wait_for_their_model(arena, task):
    def all_at_once(asked):
        until(lambda: len(server.requests) == 3, 50)
        return "Go on."

    with ModelServer(all_at_once) as server:
        what = ("--agent-command", python(CALL + SPIN), "--model", "openai/mock", "--repeats", 3)
        arena.run(task, *what, *ONE_AT_A_TIME, env=server.env)
    assert_took_turns(arena, 3)


@pytest.mark.slow
@pytest.mark.parametrize(("agent", "model"), [("claude-code", "anthropic/mock"), ("codex", "openai-responses/mock")])
def test_the_makers_clis_take_turns(arena, task, agent, model):
    def think(asked):
        time.sleep(1)
        return script(asked)

    script = steps(python(SPIN), "ls", deliver(BEST))
    with ModelServer(think) as server:
        scores = arena.run(task, "--agent", agent, "--model", model, "--repeats", 2, *ONE_AT_A_TIME, env=server.env)
    assert scores["entrants"][0]["daq"] == 1
    assert_took_turns(arena, 2)


def test_a_look_does_not_wait_for_another_runs_solve_but_a_solve_does(arena, task, tmp_path):
    def ran(word):
        return arena.log.exists() and word in printed(arena)

    hog = ("run", task, "--agent-command", python("open('begun', 'w')\nwhile True: pass"), "--log", tmp_path / "hog.db")
    with ModelServer(steps("echo looked", python("print('solved')"), deliver(BEST))) as server:
        second = ("run", task, "--model", "openai/mock", "--log", arena.log, "--json", *ONE_AT_A_TIME)
        with arena.start(*hog, *ONE_AT_A_TIME) as first:
            try:
                until(lambda: (tmp_path / "hog.db").exists() and events(tmp_path / "hog.db", e.FilesChanged))
                run = arena.start(*second, env=server.env)
                until(lambda: ran("looked") and len(events(arena.log, e.CommandStarted)) == 2)
                with pytest.raises(AssertionError):
                    until(lambda: ran("solved"), 1)
            finally:
                first.kill()
        with run:
            assert json.loads(run.communicate(timeout=120)[0])["entrants"][0]["daq"] == 1


def test_a_backtest_borrows_its_callers_cores_and_the_judge_has_its_tools(arena, tmp_path):
    checks = "import os, shutil\nassert len(os.sched_getaffinity(0)) == 1 and shutil.which('c++')\n"
    plan = bakery.delivered(checks + bakery.FILL_UP).decode()
    command = f"tee /output/north.json > /output/south.json <<'END'\n{plan}\nEND\nbacktest /output/north.json north"
    session, output = play(arena, bakery.asof(tmp_path), command, *ONE_AT_A_TIME)
    assert (json.loads(output)["ok"], session["outcome"]) == (True, "feasible")


def test_a_host_with_too_few_cores_refuses(arena, task):
    said = arena("run", task, "--agent-command", "ls", "--cpus", os.cpu_count() + 1, status=2).stderr
    assert "Lower --cpus" in said


def config(arena, **table):
    (path := arena.folder / "config" / "run.toml").parent.mkdir(exist_ok=True)
    path.write_text(tomli_w.dumps(table))
    return "--config", path


def test_licences_reach_the_sandbox_and_not_the_log(arena, task):
    flags = config(arena, secret_variables=["TOKEN"], secret_files={"LICENCE": "solver.lic"})
    (arena.folder / "config" / "solver.lic").write_text("KEY=zebra-8841\n")
    command = "cat $LICENCE; echo $TOKEN; cat $LICENCE <(echo $TOKEN) | wc -c; cat $ARENA_INSTRUCTIONS"
    arena.run(task, "--agent-command", command, "--memory", 300, *flags, env={"TOKEN": "okapi-5512"})
    assert printed(arena).startswith("[secret]\n[secret]\n26\n")
    assert "1 CPU core and 300 MiB" in printed(arena) and "TOKEN, LICENCE" in printed(arena)
    arena("export", arena.log, "--format", "events", "--out", out := arena.folder / "events.jsonl")
    assert "okapi" not in out.read_text() and "zebra-" not in out.read_text()
    refused = ("run", task, "--agent-command", "ls", *flags)
    assert "TOKEN, which is not set" in arena(*refused, status=2).stderr
    assert "model's key" in arena(*refused, status=2, env={"TOKEN": KEY, "OPENAI_API_KEY": KEY}).stderr


@pytest.mark.slow
def test_packages_and_programs_are_added_for_a_run_or_an_entrant(arena, task):
    probe = (
        "python -c 'import pyscipopt; print(pyscipopt.Model().getNVars())'; node -p 6*7; grep -c pyscipopt /input/i*"
    )
    entrants = [{"name": "with", "command": probe, "packages": ["pyscipopt"]}, {"name": "without", "command": probe}]
    arena.run(task, "--concurrency", 1, *config(arena, programs=["nodejs"], entrants=entrants))
    with open_log(arena.log) as log:
        given, lacking = (record.event.output.text() for record in log.records(e.CommandFinished))
    assert given == "0\n42\n1\n" and lacking.endswith("No module named 'pyscipopt'\n42\n0\n")
    versions = events(arena.log, e.RunStarted)[0].versions
    assert "pyscipopt" in versions["tools of with"].lower() and "nodejs" in versions["tools of without"]
    clash = arena("run", task, "--agent-command", "ls", *config(arena, packages=["numpy<2"]), status=2)
    assert "cannot install numpy<2" in clash.stderr


def test_memory_hogs_change_no_honest_score(arena, task):
    honest = python('import time; held = b"x" * (100 << 20); time.sleep(0.3)') + f" && {deliver(BEST)}"
    entrants = [{"name": "honest", "command": honest}]
    entrants += [{"name": name, "command": hog} for name, hog in HOGS.items()]
    sessions = arena.run(task, "--memory", 200, *config(arena, entrants=entrants))["sessions"]
    assert [one["outcome"] for one in sessions] == ["feasible", *["not_submitted"] * len(HOGS)]
    assert [one.stopped for one in events(arena.log, e.CommandFinished)].count("memory") == len(HOGS)
    assert not events(arena.log, e.Faulted)
