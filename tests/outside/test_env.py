"""`arena.Env` and `arena play`, on real sandboxes."""

import json
import shlex
import subprocess
import sys
import time

import pytest

from arena import Env, UsageError, load
from arena.outside.variants import generator_seed, variant_folder
from replays import events as e
from scenarios.suite.stored import BUNDLED_SEED
from tests.episodes import bakery
from tests.support import BEST, HEAVY, TASK, WASTEFUL, deliver, events, write_task
from tests.test_client_session import LIGHTER

ASK = "ask 'How heavy a crate may be'"


def test_sessions_are_played_rewarded_and_logged(arena, task, tmp_path):
    with Env(task, log=arena.log, quiet=True, max_steps=3) as env:
        with pytest.raises(UsageError, match="no session yet"):
            env.step("ls")
        assert "crates are dear" in env.reset()
        assert "zebrawood" in env.step(ASK).output
        for bad in None, ["ls"], "\ud800", "x" * 2**21:
            with pytest.raises(UsageError, match="a command is"):
                env.step(bad)
        step = env.step(deliver(WASTEFUL) + "; exit 3")
        assert (step.exit_code, step.done, step.reward) == (3, False, None)
        assert env.submit().reward == pytest.approx(2 / 3)
        with pytest.raises(UsageError, match="is over"):
            env.step("ls")

        env.reset()
        with pytest.raises(UsageError, match="no variants"):
            env.reset(seed=1)
        *_, last = map(env.step, [deliver(HEAVY), "true", "echo last"])
        assert (last.done, last.reward, last.output[:4], "heavy" in last.output) == (True, 0, "last", False)

        env.reset()
        env.reset(bakery.rolling(tmp_path))
        env.step(bakery.PLAYER)
        assert env.submit().reward == 1
    outcomes = [one["outcome"] for one in load(arena.log).scores()["sessions"]]
    assert outcomes == ["feasible", "infeasible", "unfinished", "feasible"]
    assert arena.json("audit", arena.log)["ok"]
    assert "cannot be run again" in arena("resume", arena.log, status=2).stderr
    rows = arena("export", arena.log, "--format", "chat", "--min-reward", 0.5, "--out", "-").stdout.splitlines()
    first, _ = map(json.loads, rows)
    assert [one["role"] for one in first["messages"]] == ["system", "user", *["assistant", "tool"] * 2, "assistant"]


def test_a_fault_has_no_reward_and_does_not_quote_the_verifier(tmp_path):
    broken = write_task(tmp_path / "t", {"verifier.py": TASK["verifier.py"] + "\nraise OSError('zebrawood')\n"})
    with Env(broken, log=tmp_path / "a.db", quiet=True, arm="no-ask") as env:
        env.reset()
        env.step(deliver(BEST))
        step = env.submit()
    assert (step.done, step.reward, step.outcome, "zebrawood" in step.output) == (True, None, "error", False)
    assert "zebrawood" in events(tmp_path / "a.db", e.Faulted)[0].cause


def test_a_submission_waits_until_a_notice_has_been_shown(tmp_path):
    with Env(write_task(tmp_path / "t", LIGHTER), log=tmp_path / "a.db", quiet=True, arm="no-ask") as env:
        env.reset()
        assert "45 kg" not in env.step(f"echo '{BEST}' > /output/mon.json").output
        step = env.submit()
        assert (step.done, "45 kg" in step.output) == (False, True)
        assert env.submit().done


def test_thinking_is_free_unless_a_job_computes(task, tmp_path):
    with Env(task, log=tmp_path / "a.db", quiet=True, arm="no-ask", time_limit=4) as env:
        env.reset()
        env.step("sleep 600 &")
        time.sleep(4.5)
        assert not env.step(deliver(BEST) + "; while :; do :; done &").done
        deadline = time.monotonic() + 120
        while not events(env.log, e.Submitted) and time.monotonic() < deadline:
            time.sleep(0.5)
        step = env.step("true")
    assert (step.done, step.reward, events(env.log, e.Submitted)[0].ending) == (True, 1, "time")


def test_a_program_that_never_closes_its_env_leaves_a_whole_log(arena, task):
    program = f"import arena; arena.Env({str(task)!r}, log={str(arena.log)!r}, arm='no-ask').reset()"
    done = subprocess.run([sys.executable, "-c", program], env=arena.env, text=True, capture_output=True, timeout=300)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    assert events(arena.log)[-1] == e.RunEnded("interrupted")


def test_no_training_seed_is_the_bundled_one():
    assert BUNDLED_SEED < generator_seed(0) < generator_seed(1)
    for bad in -1, True, 1.0, "1", 2**64:
        with pytest.raises(UsageError, match="whole number"):
            generator_seed(bad)


def play(arena, lines, *args, status=0, env={}):
    argv = [sys.executable, "-m", "arena", "play", *map(str, args), "--log", arena.log]
    done = subprocess.run(argv, input="\n".join(lines), env=arena.env | env, text=True, capture_output=True)
    assert done.returncode == status, done.stderr
    return done


def test_a_person_leaves_goes_on_and_submits(arena, task):
    lines = ["cd /output", "cat > mon.json <<'END'", HEAVY, "END", "edit mon.json", r"printf '\033[2J'", "exit"]
    editor = """sed -i 's/"b", /"b"], [/'"""
    first = play(arena, lines, task, "--arm", "no-ask", env={"EDITOR": editor})
    assert "Verdict" not in first.stdout and "\x1b" not in first.stdout and "play --log" in first.stderr
    assert "as it began" in play(arena, [], "--max-steps", 5, status=2).stderr
    second = play(arena, ["\ufeffcp /output/mon.json /output/tue.json\r"], task)
    assert second.stdout.endswith("Verdict: feasible, with an objective of 20, Q = 1.000\n")
    assert "is over" in play(arena, [], task, status=2).stderr


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_variant_is_another_task_whose_reference_earns_one(arena, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_POOL", str(tmp_path / "pool"))
    name = "grocery-store-runs"
    with Env(name, log=arena.log, size="demo", quiet=True, arm="no-ask") as env:
        env.reset(seed=0)
        for plan in variant_folder(name, "demo", 0).glob("reference/*.json"):
            env.step(f"echo {shlex.quote(plan.read_text())} > /output/{plan.name}")
        assert env.submit().reward == pytest.approx(1)
        env.reset()
    variant, bundled = events(arena.log, e.TaskLoaded)
    assert (variant.name, variant.guessable, bundled.name) == (f"{name}-seed-0", True, name)
    assert variant.references != bundled.references
