"""The interactive replay, on a real pseudo-terminal."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager
from functools import partial

import pytest
import trio

from arena.recording.recorder import open_recorder
from replays import events as e
from tests.views.logs import GOOD, finished, session_log, start


class Screen:
    def __init__(self, process, outer, inner):
        self.process, self.outer, self.inner, self.seen = process, outer, inner, b""

    def shows(self, text, after=""):
        os.write(self.outer, after.encode())
        fresh = b""
        while text.encode() not in fresh:
            assert select.select([self.outer], [], [], 60)[0], fresh[-6000:].decode(errors="replace")
            fresh += os.read(self.outer, 1 << 16)
        self.seen += fresh

    def ends(self, status):
        self.shows("\x1b[?1049l")  # Back to the ordinary screen.
        assert self.process.wait(60) == status
        assert termios.tcgetattr(self.inner)[3] & termios.ECHO


@contextmanager
def viewer(arena, *args, size=(30, 120), command="replay"):
    outer, inner = pty.openpty()
    termios.tcsetwinsize(inner, size)
    argv, env = [sys.executable, "-m", "arena", command, *args], arena.env | {"TERM": "xterm"}
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job starts with it ignored.
    with subprocess.Popen(argv, env=env, stdin=inner, stdout=inner, stderr=inner, preexec_fn=heed_ctrl_c) as process:
        try:
            yield Screen(process, outer, inner)
        finally:
            process.kill()
            os.close(outer)
            os.close(inner)


@pytest.mark.parametrize("size", [(30, 120), (24, 60)])
def test_stepping_and_jumping(arena, log, size):
    moves = [("\x1b[B", 2), ("\x1b[D", 1), ("a", 8), ("F", 5), ("s", 11), ("d", 17), ("G", 24), ("g", 1)]
    with viewer(arena, log, "1", size=size) as screen:
        screen.shows("Step 1 of 24")
        for keys, step in moves:
            screen.shows(f"Step {step} of 24", after=keys)
        screen.shows("No earlier question.", after="A")
        screen.shows("+print(1)", after="ddd")
        os.write(screen.outer, b"q")
        screen.ends(0)
    assert b"\\x1b]0;title" in screen.seen
    assert b"\x1b]0;" not in screen.seen


def test_a_long_output_scrolls(arena, tmp_path):
    output = "".join(f"line {number}\n" for number in range(40)) + "x" * 5_000_000
    with viewer(
        arena, session_log(tmp_path / "long.db", start(), e.CommandStarted("seq"), finished(output)), "1"
    ) as screen:
        screen.shows("Step 1 of 2")
        screen.shows("space for more", after="j")
        assert b"line 39" not in screen.seen
        screen.shows("line 39", after=" ")


def test_following_a_live_session(arena, tmp_path):
    log = session_log(tmp_path / "live.db", start(), e.CommandStarted("sleep 9"))

    async def add(event):
        async with open_recorder(log) as recorder:
            recorder.note("1", event)

    with viewer(arena, log, "1", "--follow") as screen:
        screen.shows("none on record")
        trio.run(add, finished("awake"))
        screen.shows("awake")
        trio.run(add, e.Judged(GOOD))
        screen.shows("Step 3 of 3")
        screen.process.send_signal(signal.SIGINT)
        screen.ends(130)


async def test_watch_follows_a_run_and_opens_a_replay(arena, tmp_path):
    log = session_log(tmp_path / "run.db", start(), e.CommandStarted("python solve.py"))
    with viewer(arena, log, command="watch", size=(12, 100)) as screen:
        await trio.to_thread.run_sync(screen.shows, "$ python solve.py")
        async with open_recorder(log) as recorder:
            recorder.note("1", finished("ok"))
            recorder.note("1", e.CommandStarted("python check.py"))
        await trio.to_thread.run_sync(screen.shows, "$ python check.py")
        await trio.to_thread.run_sync(screen.shows, "Step 3 of 3", "\n")
        await trio.to_thread.run_sync(screen.shows, "enter replay", "q")
        os.write(screen.outer, b"q")
        screen.ends(0)


def test_watch_into_a_pipe_prints_the_spend_and_the_queue(arena, log):
    text = arena("watch", log).stdout
    assert "1 queued, 3 done · $0.75 spent" in text
    assert "queued, 1 of 1" in text and "error: rate limit" in text and "\x1b" not in text
