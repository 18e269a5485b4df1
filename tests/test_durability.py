"""A run survives its file system and its terminal."""

import os
import pty
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from arena.recording import recorder
from arena.recording.recorder import create_log, open_recorder
from replays import events as e
from replays.chain import link
from replays.log import LogError, Tampered, open_log
from tests.support import BEST, ROOT, deliver, events, wait_for, write_task

FIRST = e.CommandStarted("first")
KILLED_WRITER = """
import os, pathlib, sys, trio
from arena.recording import recorder
from replays import events as e
recorder.is_local = lambda _: sys.argv[2] == "local"
async def write():
    async with recorder.open_recorder(pathlib.Path(sys.argv[1])) as log:
        for step in range(5):
            log.note("1", e.CommandStarted(str(step)))
            await log.flush()
        os._exit(0)
trio.run(write)
"""
# On NFS, flock() is a lock on every byte of the file (flock(2), "NFS details").
NFS_FLOCK = """
import fcntl, struct
fcntl.flock = lambda file, _: fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0))
"""


def killed(path, place="local", first=FIRST, prelude=""):
    create_log(path, [("1", first)])
    subprocess.run([sys.executable, "-c", prelude + KILLED_WRITER, path, place], cwd=ROOT, check=True)
    return path


def count(path):
    with open_log(path) as log:
        return len(list(log.verified()))


def test_a_new_log_is_its_owners_alone_with_its_side_files(tmp_path):
    killed(tmp_path / "run.db")
    assert {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {
        f"run.db{suffix}": 0o600 for suffix in ("", "-wal", "-shm")
    }


@pytest.mark.parametrize("successor", ["new", "ended", "killed", "empty"])
async def test_a_stray_wal_is_never_applied_or_destroyed(tmp_path, successor):
    path, old, other = killed(tmp_path / "run.db"), tmp_path / "old.db", tmp_path / "other.db"
    path.rename(old)
    with pytest.raises(LogError, match=r"run\.db-wal holds the last events of another log"):
        if successor == "new":
            create_log(path, [])
        {"ended": lambda: create_log(other, []), "killed": lambda: killed(other), "empty": other.touch}[successor]()
        other.rename(path)
        async with open_recorder(path):
            pass
    (tmp_path / "run.db-wal").rename(tmp_path / "old.db-wal")
    assert count(old) == 6


@pytest.mark.parametrize("first", [FIRST, e.RunEnded("interrupted")])
async def test_a_log_without_its_wal_says_so_every_time(arena, tmp_path, first):
    copy = shutil.copy(killed(tmp_path / "run.db", first=first), tmp_path / "copy.db")
    assert "Problem: part of the log is missing" in arena("audit", copy, status=1).stdout
    with pytest.raises(LogError, match=r"copy\.db-wal is not here"):
        async with open_recorder(copy):
            pass
    (tmp_path / "copy.db-wal").touch()
    async with open_recorder(copy):
        assert count(copy) == 2


async def test_a_log_that_ended_under_a_readers_eyes_is_whole_alone(tmp_path):
    create_log(path := tmp_path / "run.db", [])
    with closing(sqlite3.connect(path)) as reader:
        async with open_recorder(path) as writer:
            reader.execute("SELECT * FROM events").fetchall()
            writer.note(None, e.RunEnded("finished"))
        copy = shutil.copy(path, tmp_path / "copy.db")
    async with open_recorder(copy) as writer:
        with open_log(copy) as log:
            writer.note("1", e.CommandStarted("more"))
            await writer.flush()
            log.refresh()
            assert (log.missing, log.last) == (None, 2)


@pytest.mark.parametrize("place", ["local", "network"])
def test_locks_work_as_on_nfs_and_a_networks_log_has_no_wal(tmp_path, place):
    assert count(killed(tmp_path / "run.db", place, prelude=NFS_FLOCK)) == 6
    assert (tmp_path / "run.db-wal").exists() == (place == "local")


async def test_off_wal_a_reader_does_not_stall_the_writer(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "is_local", lambda _: False)
    create_log(path := tmp_path / "run.db", [("1", e.CommandStarted("a"))] * 1200)
    async with open_recorder(path) as writer:
        with open_log(path) as reader:
            next(records := reader.verified())
            writer.note("1", e.CommandStarted("b"))
            await writer.flush()
            assert len(list(records)) == 1199
    assert (count(path), list(tmp_path.iterdir())) == (1201, [path])


def test_off_wal_a_commit_that_was_cut_short_is_undone(tmp_path):
    create_log(path := tmp_path / "run.db", [("1", e.CommandStarted("a"))])
    spill = "db.execute('PRAGMA cache_size = 1'); db.execute(\"INSERT INTO payloads VALUES ('x', zeroblob(1e6))\")"
    subprocess.run([sys.executable, "-c", f"import os, sqlite3; db = sqlite3.connect('{path}'); {spill}; os._exit(0)"])
    assert (tmp_path / "run.db-journal").stat().st_size
    assert count(path) == 1


@pytest.mark.parametrize("room", [0, 5000])
def test_a_full_disk_leaves_no_log(tmp_path, room):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        with pytest.raises(LogError, match="cannot create the log"):
            create_log(tmp_path / "run.db", [("1", e.CommandStarted("a"))])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("kind", "fields"), [("Dreamt", ""), ("RunEnded", ', "reason": "bored"')])
@pytest.mark.parametrize("chained", [True, False])
def test_an_event_from_a_later_release_is_not_called_tampering(tmp_path, kind, fields, chained):
    create_log(path := tmp_path / "run.db", [("1", e.CommandStarted("a"))])
    with closing(sqlite3.connect(path)) as db, db:
        row = 2, 0, None, kind, f'{{"kind": "{kind}"{fields}}}'.encode()
        digest = link(db.execute("SELECT hash FROM events").fetchone()[0], *row)
        db.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", (*row, digest if chained else bytes(32)))
    with open_log(path) as log:
        for records in log.records(), log.verified():
            with pytest.raises(LogError, match="needs a later release" if chained else "event 2") as caught:
                list(records)
            assert isinstance(caught.value, Tampered) != chained


def start(arena, *args, **options):
    argv = [sys.executable, "-m", "arena", *map(str, args)]
    return subprocess.Popen(argv, cwd=arena.folder, env=arena.env, **options)


def test_closing_the_terminal_stops_a_run_as_ctrl_c_does(arena, task):
    window, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    arguments = "run", task, "--agent-command", "sleep 600", "--log", arena.log
    with start(arena, *arguments, **streams, preexec_fn=lambda: os.login_tty(0)) as run:
        os.close(terminal)
        wait_for(arena.log, e.CommandStarted)
        os.close(window)
        assert run.wait(60) == 130
    assert (events(arena.log)[-1], list(arena.folder.glob("run.db*"))) == (e.RunEnded("interrupted"), [arena.log])


def test_a_run_outlives_a_hang_up_under_nohup_and_needs_no_streams(arena, task):
    def detach():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        os.closerange(0, 3)

    arguments = "run", task, "--agent-command", f"sleep 0.5; {deliver(BEST)}", "--log", arena.log, "--json"
    with start(arena, *arguments, preexec_fn=detach) as run:
        wait_for(arena.log, e.CommandStarted)
        run.send_signal(signal.SIGHUP)
        assert run.wait(120) == 0
    assert events(arena.log, e.Judged)[0].verdict.objective == 20


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_output_that_is_not_utf_8(arena, tmp_path, encoding):
    task = write_task(tmp_path / "crates", {"brief.md": "Pack for 内科."})
    assert r"Pack for \u5185\u79d1." in arena("task", "show", task, env={"PYTHONIOENCODING": encoding}).stdout


def test_a_uid_with_no_passwd_entry(arena, task):
    nameless = ["unshare", "--map-user=54321", "--map-group=54321"]
    if not shutil.which("unshare") or subprocess.run([*nameless, "true"]).returncode:
        pytest.skip("this machine cannot map a user")
    argv = [*nameless, sys.executable, "-m", "arena", "run", task, "--agent-command", deliver(BEST), "--log", arena.log]
    subprocess.run(argv, env={name: value for name, value in arena.env.items() if name != "HOME"}, check=True)
    assert events(arena.log, e.Judged)[0].verdict.objective == 20
