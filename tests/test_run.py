"""`arena run`, end to end, with shell lines as agents."""

import re
import shutil

import pytest

from replays import events as e
from replays.log import open_log
from replays.state.workspace import files_after
from tests.support import BEST, HEAVY, TASK, WASTEFUL, deliver, events, write_task


@pytest.mark.parametrize(
    ("command", "outcome", "quality"),
    [
        (deliver(BEST), "feasible", 1.0),
        (deliver(WASTEFUL), "feasible", 2 / 3),
        (deliver(HEAVY), "infeasible", None),
        (f"echo '{BEST}' > /output/mon.json", "not_submitted", None),
    ],
)
def test_outcomes(arena, task, command, outcome, quality):
    scores = arena.run(task, "--agent-command", command)
    [session], [entrant] = scores["sessions"], scores["entrants"]
    assert (session["outcome"], session["quality"]) == (outcome, quality)
    assert (entrant["daq"], entrant["feasibility"], entrant["daq_sd"]) == (quality or 0, outcome == "feasible", None)
    assert arena.json("score", arena.log) == scores


def test_a_verifier_that_does_not_load_is_an_error_and_no_zero(arena, tmp_path):
    task = write_task(tmp_path / "crates", {"verifier.py": "import absent"})
    scores = arena.run(task, "--agent-command", deliver(BEST), status=1)
    assert (scores["sessions"][0]["outcome"], scores["entrants"][0]["daq"]) == ("error", None)
    assert "1 in error" in arena("score", arena.log).stdout


def test_the_grid_and_its_table(arena, task):
    result = arena("run", task, "--agent", "idle", "--agent-command", deliver(WASTEFUL), "--repeats", 3)
    assert re.search(r"command +3/3 +100.00 +66.67 +66.67 +0.00", result.stdout)
    assert re.search(r"idle +3/3 +0.00 +- +0.00", result.stdout)
    assert "Scripts, not models: idle." in result.stdout
    assert "[6/6]" in result.stderr and "arena replay runs/" in result.stderr


def test_projections_need_nothing_but_the_log(arena, task, tmp_path):
    arena.run(task, "--agent-command", f"ask 'How heavy may a crate be?'; {deliver(BEST)}", "--repeats", 2)
    views = [("score",), ("score", "--json"), ("replay",), ("replay", "1"), ("replay", "2", "--json"), ("audit",)]
    before = [arena(name, arena.log, *rest).stdout for name, *rest in views]
    (tmp_path / "elsewhere").mkdir()
    moved = shutil.move(arena.log, tmp_path / "elsewhere" / "other name.db")
    shutil.rmtree(task)
    elsewhere = {"TZ": "Asia/Tokyo", "COLUMNS": "50"}
    assert [arena(name, moved, *rest, env=elsewhere).stdout for name, *rest in views] == before


def test_no_secret_is_within_an_agents_reach(arena, task):
    # The patterns are split so that the search does not find its own script.
    secrets = ["zebra''wood", "most''_kg", "sk-mar''ked", "First-fit'' decreasing", "SQLite'' format 3", "neigh''bour"]
    search = " ".join(f"-e '{secret}'" for secret in secrets)
    everywhere = "/input /output /workspace /tmp /run /home /etc /dev/shm /proc/[0-9]*/{environ,cmdline}"
    names = "-name facts.toml -o -name task.toml -o -name run.db -o -path '*/verifiers/rules' -o -name orsim"
    command = (
        f"(echo neigh''bour > /tmp/own; sleep 1; rm /tmp/own); grep -rlsa -D skip {search} {everywhere}; "
        f"find / -path /proc -prune -o \\( {names} \\) -print 2>/dev/null; grep -c crates /input/brief.md"
    )
    arena.run(task, "--agent-command", command, "--repeats", 2, env={"OPENAI_API_KEY": "sk-marked"})
    with open_log(arena.log) as log:
        assert [record.event.output.text() for record in log.records(e.CommandFinished)] == ["1\n", "1\n"]


@pytest.mark.parametrize(
    ("after", "limit", "ending"), [("sleep 600", 3, "time"), ("ask 'Is that all?'; kill -9 -1", 600, "sandbox_wrecked")]
)
def test_an_agent_that_overruns_or_wrecks_its_sandbox_is_judged_on_its_output(arena, task, after, limit, ending):
    [session] = arena.run(task, "--agent-command", f"{deliver(WASTEFUL)}; {after}", "--time-limit", limit)["sessions"]
    assert (session["ending"], session["quality"], session["attempts"]) == (ending, 2 / 3, 1)


def test_wrecking_a_sandbox_does_not_buy_another_try(arena, task):
    scores = arena.run(task, "--agent-command", "kill -9 -1")
    assert scores["sessions"][0]["outcome"] == "not_submitted"
    assert arena.json("resume", arena.log) == scores


def test_a_greedy_neighbour_changes_no_score(arena, task, tmp_path):
    hogs = {
        "forks": "python -c 'import os, time\nfor _ in range(9): os.fork()\ntime.sleep(1)'",
        "memory": "python -c 'b\"x\" * (2 << 30)'",
        "disk": "cat /dev/zero > big",
        "output": "yes",
    }
    entrants = "".join(
        f"[[entrants]]\nname = '{name}'\ncommand = '''{line} '''\n"
        for name, line in (hogs | {"quiet": deliver(BEST)}).items()
    )
    (config := tmp_path / "run.toml").write_text(
        f"[resources]\nmemory_mib = 512\nprocesses = 64\ndisk_mib = 32\n{entrants}"
    )
    scores = arena.run(task, "--config", config)
    assert {one["name"]: one["daq"] for one in scores["entrants"]} == dict.fromkeys(hogs, 0) | {"quiet": 1}


def test_what_is_kept_of_a_workspace(arena, task):
    arena.run(task, "--agent-command", "mkdir é; echo hi > 'é/a b'; head -c 9000000 /dev/zero > big; ln -s big link")
    with open_log(arena.log) as log:
        files = files_after(log.session("1"))
        kept = {path: (file.size, file.content and file.content.read()) for path, file in files.items()}
    assert kept == {"/workspace/é/a b": (3, b"hi\n"), "/workspace/big": (9_000_000, None)}


def test_an_oversized_plan_is_infeasible(arena, task):
    command = f"{deliver(BEST)}; head -c 40000000 /dev/zero | tr '\\0' ' ' >> /output/mon.json"
    assert arena.run(task, "--agent-command", command)["sessions"][0]["outcome"] == "infeasible"
    assert "larger than 32 MiB" in events(arena.log, e.Judged)[0].verdict.cases[0].violations[0].message


def test_files_as_people_save_them(arena, tmp_path):
    saved = {name: "\ufeff" + text.replace("\n", "\r\n").replace("boxes in", "箱 in") for name, text in TASK.items()}
    task = write_task(tmp_path / "mes tâches" / "caisses d'été", saved)
    command = rf"grep -q 箱 /input/brief.md && printf '\xef\xbb\xbf%s\r\n' '{BEST}' | tee /output/{{mon,tue}}.json"
    [session] = arena.run(task.parent, "--agent-command", command)["sessions"]
    assert (session["task"], session["quality"]) == ("caisses d'été", 1)


def test_names_cannot_drive_the_terminal(arena, tmp_path):
    task = write_task(tmp_path / "t", {"task.toml": 'name = "[bold]x\\u001b[2J\\u009b"\n' + TASK["task.toml"]})
    result = arena("run", task, "--agent", "idle", "--log", arena.log)
    assert "\x9b" not in arena("score", arena.log, "--json").stdout
    assert arena.json("score", arena.log)["sessions"][0]["task"] == "[bold]x\x1b[2J\x9b"
    assert "[bold]x\\x1b[2J" in result.stderr and "\x1b" not in result.stderr + result.stdout


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"facts.toml": "[[facts]\n"}, r"facts.toml: .*line 1"),
        ({"facts.toml": TASK["facts.toml"].replace('"cost"', '"weight"')}, "facts.toml: fact 'weight' appears more"),
        ({"facts.toml": TASK["facts.toml"].replace("or_expert", "guru")}, "facts.toml: .*'guru'"),
        ({"brief.md": None}, "brief.md: no such file"),
        ({"brief.md": "caisses d'été".encode("latin-1")}, "brief.md: not UTF-8"),
        ({"task.toml": "directoin = 'minimize'"}, "task.toml: .*directoin"),
        ({"cases/tue.json": None}, "task.toml: .*reference for 'tue'"),
        ({"verifier.py": None}, "task.toml: verifier 'verifier.py'"),
    ],
)
def test_a_broken_task_is_refused_before_anything_starts(arena, tmp_path, changes, message):
    result = arena("run", write_task(tmp_path / "t", changes), "--agent", "idle", "--log", arena.log, status=2)
    assert re.search(message, result.stderr) and len(result.stderr.splitlines()) == 1
    assert not arena.log.exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["absent", "--agent", "idle"], "absent: neither a folder nor"),
        (["crates", "--model", "acme/gpt"], "acme/gpt"),
        (["crates", "--model", "openai/gpt"], "OPENAI_API_KEY"),
        (["crates", "--agent", "shell"], "needs a model"),
        (["crates", "--agent", "idle", "--sandbox", "cloud"], "cloud"),
        (["crates", "--agent", "idle", "--time-limit", "nan"], "time.limit"),
        (["crates", "--agent", "idle", "--repeats", "1000001"], "at most 1,000,000"),
    ],
)
def test_bad_usage_is_refused_before_anything_starts(arena, task, args, message):
    assert re.search(message, arena("run", *args, "--log", arena.log, status=2).stderr)
    assert not arena.log.exists()


@pytest.mark.parametrize("target", ["elsewhere", "absent"])
def test_a_link_that_would_leave_a_case_out_is_refused(arena, task, target):
    write_task(arena.folder / "elsewhere")
    (task / "cases" / "wed").symlink_to(arena.folder / target)
    assert "cases/wed: " in arena("run", task, "--agent", "idle", "--log", arena.log, status=2).stderr


def test_a_log_is_never_overwritten(arena, task):
    arena.log.write_text("precious")
    assert "never overwritten" in arena("run", task, "--agent", "idle", "--log", arena.log, status=2).stderr
    assert arena.log.read_text() == "precious"


def test_logs_combine_and_what_differs_is_told_apart(arena, task):
    for log, plan, *more in ("a", BEST), ("b", BEST), ("c", BEST, "--client-policy", "released"):
        arena("run", task, "--agent-command", deliver(plan), "--log", log, *more)
    write_task(task, {"task.toml": TASK["task.toml"].replace("= 20", "= 10")})
    arena("run", task, "--agent-command", deliver(BEST), "--log", "d")

    pooled = arena.json("score", "a", "b")
    assert [(one["id"], one["entrant"], one["repeat"]) for one in pooled["sessions"]] == [
        ("1:1", "command", 1),
        ("2:1", "command", 2),
    ]
    apart = arena.json("score", "a", "b", "c", "d")
    assert [(one["name"], one["policy"], one["daq"]) for one in apart["entrants"]] == [
        ("command (log 1+2)", "paper", 1),
        ("command (log 3)", "released", 1),
        ("command (log 4)", "paper", 0.5),
    ]
    assert len({one["task"] for one in apart["sessions"]}) == 2
    assert "count twice" in arena("score", "a", "a", status=2).stderr


@pytest.mark.parametrize("number", ["nan", "inf", "1e12"])
def test_a_limit_must_be_a_number_that_the_log_can_hold(arena, task, number):
    assert "--time-limit" in arena("run", task, "--time-limit", number, status=2).stderr
