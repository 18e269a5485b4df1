"""Stands beside a sandbox that the arena cannot watch for itself, and bears witness to how it ended.

It reads an order from standard input, answers with a READY line, and leaves both streams to the sandbox. On standard
error it beats while it lives, and says ENDED if the sandbox ends by itself. Silence without that word is a lost host.
"""

import json
import os
import pickle
import select
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

READY = b"arena-supervisor: ready "
ENDED = b"arena-supervisor: the sandbox ended\n"
BEAT_SECONDS = 2
PR_SET_DUMPABLE = 4


def order() -> Any:
    return pickle.loads(exactly(int.from_bytes(exactly(4))))


def exactly(size: int) -> bytes:
    data = b""
    while len(data) < size:
        data += os.read(0, size - len(data)) or sys.exit("the arena hung up")
    return data


def supervise(command: Sequence[str], fds: Sequence[int], enforcement: Mapping[str, str]) -> None:
    woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    os.write(1, READY + json.dumps(enforcement).encode() + b"\n")
    with subprocess.Popen(command, pass_fds=fds, stderr=subprocess.PIPE, env={}, start_new_session=True) as child:
        try:
            code = watch(child.pid, woken)
        finally:
            child.kill()
        if code is None:
            return
        assert child.stderr
        os.set_blocking(child.stderr.fileno(), False)
        os.write(2, child.stderr.read(2000) or b"")
    time.sleep(0.25)  # What stops a whole job or machine may reach the sandbox a moment before it reaches us.
    if code < 0 and os.getpid() != 1:  # Nothing inside can signal bubblewrap.
        sys.exit(f"the sandbox was killed by signal {-code}")
    os.write(2, ENDED)


def watch(child: int, woken: int) -> int | None:
    """The child's exit code, or None if the arena hangs up first. It reaps orphans too, as a first process must."""
    events = select.poll()
    if not stat.S_ISCHR(os.fstat(0).st_mode):  # Polling a virtio port can swallow the interrupt that sshd awaits.
        events.register(0, select.POLLRDHUP)
    events.register(woken, select.POLLIN)
    due = 0.0
    while 0 not in dict(events.poll(BEAT_SECONDS * 1000)):
        with suppress(BlockingIOError):
            os.read(woken, 4096)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                return os.waitstatus_to_exitcode(ended[1])
        if (now := time.monotonic()) > due:
            os.write(2, b"\n")
            due = now + BEAT_SECONDS
    return None


def supervise_container() -> None:
    """As a container's first process. It shares the sandbox's user, who must be unable to stop or silence it."""
    import ctypes

    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A first process gets only the signals that it handles.
    files, command = order()
    for path, content in files.items():
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o400), "wb") as file:
            file.write(content)
    os.chdir("/workspace")
    supervise(command, (), {name: "cgroup" for name in ("memory", "processes", "cpus") if in_cgroup(name)})


def in_cgroup(limit: str) -> bool:
    """Whether the engine has really set a limit, in either version's files. Some only warn that they cannot."""
    names = {
        "memory": ("memory.max", "memory/memory.limit_in_bytes"),
        "processes": ("pids.max", "pids/pids.max"),
        "cpus": ("cpu.max", "cpu/cpu.cfs_quota_us"),
    }
    for name in names[limit]:
        with suppress(OSError, ValueError), open(f"/sys/fs/cgroup/{name}") as file:
            return 0 < int(file.read().split()[0]) < 1 << 62
    return False


if __name__ == "__main__":
    supervise_container()
