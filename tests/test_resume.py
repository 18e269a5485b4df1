"""Stopping a run, going on with it, and judging it again."""

import os
import resource
import shutil
import signal

import pytest

from replays import events as e
from tests.support import BEST, TASK, WASTEFUL, assert_all_end, deliver, descendants, events, wait_for, write_task

STALLS = f"setsid sleep 600 & {deliver(BEST)}; ask 'How heavy may a crate be?'; sleep 600"
STRICTER = {"task.toml": TASK["task.toml"].replace("50", "45")}


def start_stalled(arena, task, *more):
    """A run of two sessions that wait until their time is up, and a third that has not begun."""
    options = ("--repeats", 3, "--concurrency", 2, "--time-limit", 600, "--log", arena.log)
    run = arena.start("run", task, "--agent-command", STALLS, *options, *more, env={"TMPDIR": str(arena.folder)})
    wait_for(arena.log, e.Answered, 2)
    return run


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_nothing_behind(arena, task, how):
    with start_stalled(arena, task) as run:
        assert "another arena is writing" in arena("resume", arena.log, status=2).stderr
        processes = descendants(run.pid)
        run.send_signal(how)
        out, err = run.communicate(timeout=60)
    assert len(processes) > 10
    assert_all_end(processes)
    left = {path.name for path in arena.folder.iterdir()} - {"crates"}
    if how == signal.SIGKILL:
        assert left == {"run.db", "run.db-wal", "run.db-shm"}
    else:
        assert (run.returncode, left) == (130, {"run.db"})
        assert f"arena resume {arena.log}" in err and "3 unfinished" in out
    scores = arena.json("score", arena.log)
    assert [one["outcome"] for one in scores["sessions"]] == ["unfinished"] * 3
    assert scores["entrants"][0]["daq"] is None


def test_a_sandbox_killed_from_outside_is_replaced_and_attempts_are_capped(arena, task):
    with arena.start("run", task, "--agent-command", STALLS, "--log", arena.log) as run:
        for attempt in 1, 2, 3:
            wait_for(arena.log, e.Answered, attempt)
            os.kill(descendants(run.pid)[0], signal.SIGKILL)
        run.communicate(timeout=60)
    assert run.returncode == 1
    capped = arena("resume", arena.log, "--max-attempts", 3, status=1)
    assert "--max-attempts N" in capped.stderr and "more than one attempt (3 at most)" in capped.stdout
    [session] = arena.json("score", arena.log)["sessions"]
    assert (session["outcome"], session["attempts"]) == ("error", 3)
    assert "killed from outside" in session["cause"]


def test_a_log_that_cannot_grow_stops_the_run_and_resumes(arena, task):
    command = f"head -c 300000 /dev/urandom > noise; {deliver(BEST)}"
    with arena.start("run", task, "--agent-command", command, "--repeats", 8, "--log", arena.log) as run:
        resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        _, err = run.communicate(timeout=600)
    assert run.returncode == 1 and "cannot write the log" in err and f"arena resume {arena.log}" in err
    assert "Traceback" not in err
    assert [one["quality"] for one in arena.json("resume", arena.log)["sessions"]] == [1] * 8


def test_a_changed_task_is_refused_and_a_moved_one_is_not(arena, tmp_path):
    task = write_task(tmp_path / "crates", {"verifier.py": "import absent"})
    arena.run(task, "--agent-command", deliver(BEST), status=1)
    before = arena.json("score", arena.log)["head"]
    write_task(task, {"verifier.py": "import absent", "cases/mon.json": '{"a": 1}'})
    assert "cases have changed" in arena("resume", arena.log, status=2).stderr
    write_task(task)
    assert "arena rejudge" in arena("resume", arena.log, status=2).stderr
    assert arena.json("score", arena.log)["head"] == before

    write_task(task, {"verifier.py": "import absent"})
    moved = shutil.move(task, tmp_path / "elsewhere" / "crates")
    assert str(task) in arena("resume", arena.log, status=2).stderr
    arena("resume", arena.log, "--task", moved, status=1)
    assert (len(events(arena.log, e.Faulted)), len(events(arena.log, e.SessionStarted))) == (2, 1)


def test_a_mended_verifier_scores_what_was_submitted(arena, tmp_path):
    task = write_task(tmp_path / "crates", {"verifier.py": "import absent"})
    arena.run(task, "--agent-command", deliver(BEST), status=1)
    write_task(task)
    [session] = arena.json("rejudge", arena.log)["sessions"]
    assert (session["quality"], session["attempts"], session["cause"]) == (1, 1, None)


def test_rejudging_keeps_old_verdicts_and_says_what_changed(arena, task):
    [first] = arena.run(task, "--agent-command", deliver(BEST))["sessions"]
    write_task(task, STRICTER)
    [second] = arena.json("rejudge", arena.log, "crates")["sessions"]
    assert second["outcome"] == "infeasible" and second["verifier"] != first["verifier"]
    assert second["superseded"] == [{"outcome": "feasible", "objective": 20, "verifier": first["verifier"]}]
    assert "session 1 was feasible at 20" in arena("score", arena.log).stdout

    write_task(task, {"verifier.py": "import absent"})
    assert arena.json("rejudge", arena.log, task, status=1)["sessions"] == [second]
    assert "no task from" in arena("rejudge", arena.log, task, write_task(task.with_name("other")), status=2).stderr
    assert arena.json("audit", arena.log)["ok"]


def test_rejudging_takes_up_a_better_reference(arena, task):
    arena.run(task, "--agent-command", deliver(BEST))
    write_task(task, {"task.toml": TASK["task.toml"].replace("= 20", "= 15")})
    assert arena.json("rejudge", arena.log)["sessions"][0]["quality"] == 0.75


def test_rejudging_keeps_references_that_it_was_given_before(arena, task):
    write_task(task, {"task.toml": TASK["task.toml"].partition("[references]")[0]})
    arena.run(task, "--agent-command", deliver(BEST))
    (arena.folder / "given.json").write_text('{"crates": {"mon": 15, "tue": 15}}')
    assert "crates has new references" in arena("rejudge", arena.log, "--references", "given.json").stderr
    assert arena.json("rejudge", arena.log)["entrants"][0]["daq"] == 0.75


def test_rejudging_never_scores_a_new_objective_against_an_old_reference(arena, task):
    entrants = [f"[[entrants]]\nname = '{len(plan)}'\ncommand = '''{deliver(plan)}'''\n" for plan in (BEST, WASTEFUL)]
    (config := arena.folder / "run.toml").write_text("".join(entrants))
    before = arena.run(task, "--config", config)["sessions"]
    in_cents = TASK["verifier.py"].replace('10 * len(plan["crates"])', "2000 if len(plan['crates']) == 2 else typo")
    write_task(task, {"verifier.py": in_cents, "task.toml": TASK["task.toml"].replace("= 20", "= 2000")})
    assert arena.json("rejudge", arena.log, status=1)["sessions"] == before


@pytest.mark.parametrize("budget", ["1e12", "nan"])
def test_resume_logs_no_setting_that_could_not_be_read_back(arena, task, budget):
    head = arena.run(task, "--agent", "idle")["head"]
    refusal = arena("resume", arena.log, "--max-run-cost", budget, status=2)
    assert "--max-run-cost" in refusal.stderr
    assert arena.json("score", arena.log)["head"] == head
