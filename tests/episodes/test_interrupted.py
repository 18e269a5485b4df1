"""A rolling session that is killed between a commit and its reply."""

import signal
import subprocess
import sys

import pytest

from arena.sessions.delivery.commits import logged_commits
from replays.blob import Blob
from replays.events import Committed, FileChange, FilesChanged, Record, RoundOpened, SessionStarted
from tests.episodes import bakery
from tests.episodes.bakery import PLAYER, commit
from tests.episodes.sessions import commits, printed
from tests.mocks import ModelServer, steps
from tests.support import events

DIES_BEFORE_THE_SECOND_REPLY = """
import os, signal
from arena.cli import main
from arena.sessions.delivery.rolling import Rolling
reply = Rolling._reply
Rolling._reply = lambda self, seen: os.kill(os.getpid(), signal.SIGKILL) if seen == 2 else reply(self, seen)
main()
"""
SCRIPTED = commit(6, 4), commit(4, 3), commit(6, 3)
FROM_THE_STATE = PLAYER.replace("while", "if")


def killed_and_resumed(arena, task, *options, env={}):
    argv = [sys.executable, "-c", DIES_BEFORE_THE_SECOND_REPLY, "run", task, *options, "--log", arena.log]
    assert subprocess.run(argv, env=arena.env | env, capture_output=True).returncode == -signal.SIGKILL
    before = commits(arena)
    [session] = arena.json("resume", arena.log, env=env)["sessions"]
    assert (len(before), commits(arena)[:2]) == (2, before)
    assert [round for round, _ in commits(arena)] == [1, 2, 3]
    assert [opened.round for opened in events(arena.log, RoundOpened)] == [1, 2, 3, 3]
    return session


@pytest.mark.parametrize(("commands", "which"), [(SCRIPTED, "this"), ([FROM_THE_STATE] * 3, "another")])
def test_a_continued_attempt_runs_its_command_again_and_locks_the_round_once(arena, tmp_path, commands, which):
    with ModelServer(steps(*commands)) as server:
        session = killed_and_resumed(arena, bakery.rolling(tmp_path), "--model", "openai/mock", env=server.env)
    assert session["objective"] == 15.5
    assert f"Nothing was locked now: round 2 was locked with {which} plan" in printed(arena)


@pytest.mark.parametrize(("command", "objective"), [("".join(SCRIPTED), 15.5), (PLAYER, 15.5), (commit(6) * 3, 18)])
def test_a_fresh_attempt_goes_on_in_the_same_round(arena, tmp_path, command, objective):
    facts = bakery.FACTS + '[[amendments]]\nfact = "oven"\ntext = "The oven now bakes 7."\nround = 2\n'
    session = killed_and_resumed(arena, bakery.rolling(tmp_path, {"facts.toml": facts}), "--agent-command", command)
    assert session["objective"] == objective
    assert printed(arena).count("bakes 7") == 1


def test_a_reply_that_was_never_printed_makes_the_next_commit_a_retry(arena, tmp_path):
    unheard = SCRIPTED[0].strip() + " > /dev/full\n"
    [session] = arena.run(bakery.rolling(tmp_path), "--agent-command", unheard + "".join(SCRIPTED))["sessions"]
    assert session["objective"] == 15.5
    assert "round 1 was locked with this plan" in printed(arena)


def test_the_sources_of_earlier_commits_come_from_the_log():
    def wrote(path, text):
        return FilesChanged((FileChange(path, len(text), Blob.of(text)),), ())

    plan, afresh = Blob.of("{}"), SessionStarted(2, False, Blob.of(""))
    first = (
        wrote("/workspace/a.py", "1"),
        wrote("/workspace/a.csv", "2"),
        wrote("/output/b.py", "3"),
        Committed(1, plan),
    )
    second = afresh, wrote("/workspace/lib/c.jl", "4"), Committed(2, plan), wrote("/workspace/late.py", "5")
    logged = logged_commits([Record(seq, 0, "1", event) for seq, event in enumerate((*first, *second))], True)
    assert [one.sources for one in logged] == [{"a.py": "1"}, {"lib/c.jl": "4"}]
