"""Whole runs on each launcher, and what is particular to some."""

import json
import secrets
import signal

import pytest
import tomli_w
import trio

from replays import events as e
from sandboxes.launchers import make_launcher
from sandboxes.spec import Resources, SetupError
from tests.sandboxes.sites import named, until
from tests.sandboxes.sites.kubernetes import POLICIES_OFF
from tests.sandboxes.test_contract import host_has_process
from tests.support import WASTEFUL, Arena, assert_all_end, deliver, descendants, events


def only(*names):
    def mark(test):
        test.ONLY = names
        return test

    return mark


def flags(arena, site, options=None):
    arena.env |= site.env
    config = arena.folder / "site.toml"
    config.write_text(tomli_w.dumps({"sandbox": site.name, "launcher": options or site.options}))
    return "--config", config, "--memory", 1024


def refusal(name, options):
    with pytest.raises(SetupError) as refused:
        trio.run(make_launcher(name, options).prepare, "refused", Resources(), print)
    return str(refused.value)


def test_four_sessions_are_judged_alike(site, arena, task):
    scores = arena.run(task, "--agent-command", deliver(WASTEFUL), "--repeats", 4, *flags(arena, site))
    assert [session["quality"] for session in scores["sessions"]] == [2 / 3] * 4
    if site.name != "container":
        arena("rejudge", arena.log, env={"PATH": "/nowhere"})  # It needs no engine.


@pytest.mark.exhaustive
@pytest.mark.slow
def test_a_control_scores_as_it_does_locally(site, arena, tmp_path_factory):
    what = ("supply-depot-network", "--agent", "consultant")
    [expected] = Arena(tmp_path_factory.mktemp("local")).run(*what)["sessions"]
    [found] = arena.run(*what, *flags(arena, site))["sessions"]
    assert (found["outcome"], found["objective"]) == ("feasible", expected["objective"])


@only("qemu")
def test_four_machines_run_at_once_and_die_with_the_arena(site, arena, task):
    with arena.start("run", task, "--agent-command", "sleep 6666", "--repeats", 4, *flags(arena, site)) as run:
        try:
            machines = until(lambda: len(found := named(descendants(run.pid), "qemu")) == 4 and found)
        finally:
            run.kill()
    assert_all_end(machines)


@only("local", "ssh", "container", "slurm", "kubernetes")
def test_what_a_killed_run_left_is_gone_once_its_log_is_taken_up(site, arena, task):
    seconds = 10**9 + secrets.randbelow(10**9)
    command = f"sleep $(({seconds - 1} + 1))"  # So that the arena's own command line does not match.
    what = ("run", task, "--agent-command", command, "--time-limit", 10, "--log", arena.log)
    with arena.start(*what, *flags(arena, site)) as run:
        try:
            until(lambda: host_has_process(str(seconds)), 120)
        finally:
            run.kill()
    arena("resume", arena.log)
    until(lambda: not host_has_process(str(seconds)), 120)


@only("ssh")
def test_sessions_go_on_when_a_host_dies(site, arena, task):
    hosts, command = site.engine, f"sleep 6; {deliver(WASTEFUL)}"
    with hosts.host("doomed") as doomed:
        options = flags(arena, site, hosts.options(gate=2, doomed=2))
        what = ("run", task, "--agent-command", command, "--repeats", 4, "--log", arena.log, "--json")
        with arena.start(*what, *options) as run:
            try:
                until(lambda: len(named(descendants(doomed.pid), "sleep")) == 2, 120)
                doomed.send_signal(signal.SIGKILL)
                out, err = run.communicate(timeout=300)
            finally:
                run.kill()
    assert [session["quality"] for session in json.loads(out)["sessions"]] == [2 / 3] * 4, err
    assert [(fault.source, "doomed" in fault.cause) for fault in events(arena.log, e.Faulted)] == [
        ("sandbox", True)
    ] * 2


@only("ssh")
def test_an_unknown_host_key_is_refused(site):
    with site.engine.host("stranger", known=False, settings="    StrictHostKeyChecking no\n"):
        assert "Host key verification failed" in refusal("ssh", site.engine.options(stranger=1))


@only("slurm")
def test_a_time_that_the_partition_forbids_is_refused(site):
    assert "Slurm would not run a session" in refusal("slurm", {"partition": "short"})


@only("slurm")
def test_an_arena_within_a_job_gives_each_session_a_job_of_its_own(site, arena, task):
    within = {"SLURM_JOB_ID": "999999", "SLURM_JOBID": "999999"}
    scores = arena.run(task, "--agent-command", deliver(WASTEFUL), *flags(arena, site), env=within)
    assert scores["sessions"][0]["quality"] == 2 / 3


@only("kubernetes")
def test_a_cluster_that_ignores_policies_is_refused(site):
    POLICIES_OFF.touch()
    try:
        assert "does not enforce network policies" in refusal("kubernetes", site.options)
    finally:
        POLICIES_OFF.unlink()


def test_a_launcher_that_is_not_configured_is_refused(arena, task):
    said = arena("run", task, "--agent", "idle", "--sandbox", "ssh", status=2).stderr
    assert "[launcher]" in said or "is not installed" in said


def test_doctor(arena):
    said = arena("doctor", env={"OPENAI_API_KEY": "marked-key"})
    rows = [line.split() for line in said.stdout.splitlines()]
    assert "The local sandbox works" in said.stdout and "marked-key" not in said.stdout + said.stderr
    assert ["OPENAI_API_KEY", "set"] in rows and ["ANTHROPIC_API_KEY", "not", "set"] in rows
    assert "does not work" in arena("doctor", "--sandbox", "ssh", status=1).stdout
