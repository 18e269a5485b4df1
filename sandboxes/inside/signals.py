"""Tells a process that was killed from within the sandbox from one that was killed from outside it.

An exit status cannot, since SIGKILL names no sender. So commands run under a seccomp filter that forbids nothing, but
shows the guest each signal that they send, and each exit with a status that looks like a kill. What it sees is kept as
marks in a folder that all the sandbox's guests share. A signal aimed at sshd or at a guest is also reported on standard
error, which the arena can still read when the sandbox has gone.
"""

import _signal as signal  # type: ignore[import-not-found]
import fcntl
import os
import struct
import time
from _collections_abc import Callable
from _queue import SimpleQueue
from _thread import start_new_thread

from .lean import read, write

MARKS = "/run/session"
DEADLY = {9: b"Killed", 15: b"Terminated"}  # With the word by which a shell reports it.
HARMLESS = (0, 17, 18, 23, 28)
SERVERS = (b"sshd", b"arena-guest")
HOST_RAN_OUT = "the host ran out of memory, and killed a process of the sandbox"
CGROUP = "/sys/fs/cgroup"  # The sandbox's own, if it has one.
REPORT_SECONDS = 1  # For sshd to pass a report on, before the signal lands.

# The kernel's name for the machine, and its numbers for seccomp, kill, tgkill and exit_group.
MACHINES = {"x86_64": (0xC000003E, 317, 62, 234, 231), "aarch64": (0xC00000B7, 277, 129, 131, 94)}
PIDFD_SEND_SIGNAL = 424
LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, NOTIFY = 0x7FFF0000, 0x7FC00000
PR_SET_NO_NEW_PRIVS, SET_MODE_FILTER, SPEC_ALLOW, NEW_LISTENER = 38, 1, 4, 8
RECEIVE, SEND, CONTINUE = 0xC0502100, 0xC0182101, 1
NOTIFICATION = struct.Struct("=QI4xi12xi4xi4xi28x")  # Its id, the caller, the call, and three arguments.


class Witness:
    """Starts commands from a thread of its own, which alone is under the filter."""

    def __init__(self) -> None:
        self._orders: SimpleQueue[Callable[[], int]] = SimpleQueue()
        self._results: SimpleQueue[int | OSError] = SimpleQueue()
        self._serving = self._watching = False
        self._oom_events: list[bytes] = []

    def start(self, spawn: Callable[[], int]) -> int:
        if not self._serving:  # A guest that only moves files or looks at processes needs no thread.
            self._oom_events = own_oom_events()
            start_new_thread(self._serve, ())
            self._serving = True
        self._orders.put(spawn)
        if isinstance(result := self._results.get(), OSError):
            raise result
        return result

    def killed_from_outside(self, statuses: list[int], output: bytes, script: str, since: int) -> bool:
        """Whether that is how a command ended, given the status of each process in its last pipeline."""
        tail = output[-2000:]
        for number, word in DEADLY.items():
            reported = word in tail and _found(rb"%b: line \d+: +\d+ %b" % (script.encode(), word), tail)
            if (reported or 128 + number in statuses) and not marked(f"signal-{number}", since):
                chosen = marked(f"exit-{128 + number}", since) and word not in tail
                return self._watching and not chosen and own_oom_events() == self._oom_events
        return False

    def _serve(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # Or each command's end would wake this thread too.
        self._watching = (listener := install_filter()) >= 0
        if self._watching:
            start_new_thread(listen, (listener,))
        else:
            report("this kernel does not say who sends a signal")
        while True:
            try:
                self._results.put(self._orders.get()())
            except OSError as error:
                self._results.put(error)


def install_filter() -> int:
    """On the calling thread and its children. Gives the descriptor to listen on, or -1."""
    import ctypes

    if os.uname().machine not in MACHINES:
        return -1
    machine, seccomp, kill, tgkill, exit_group = MACHINES[os.uname().machine]
    steps = [  # An operation, how many steps to skip if true and if false, and its operand.
        (LOAD, 0, 0, 4),
        (JUMP_IF_EQUAL, 0, 11, machine),
        (LOAD, 0, 0, 0),
        (JUMP_IF_EQUAL, 10, 0, kill),
        (JUMP_IF_EQUAL, 9, 0, PIDFD_SEND_SIGNAL),
        (JUMP_IF_EQUAL, 0, 3, tgkill),
        (LOAD, 0, 0, 32),  # The third argument.
        (JUMP_IF_EQUAL, 6, 0, 9),
        (JUMP_IF_EQUAL, 5, 4, 15),
        (JUMP_IF_EQUAL, 0, 3, exit_group),
        (LOAD, 0, 0, 16),  # The first.
        (JUMP_IF_EQUAL, 2, 0, 128 + 9),
        (JUMP_IF_EQUAL, 1, 0, 128 + 15),
        (RETURN, 0, 0, ALLOW),
        (RETURN, 0, 0, NOTIFY),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    return int(libc.syscall(seccomp, SET_MODE_FILTER, SPEC_ALLOW | NEW_LISTENER, program))


def listen(listener: int) -> None:
    *_, kill, tgkill, exit_group = MACHINES[os.uname().machine]
    while True:
        try:
            fcntl.ioctl(listener, RECEIVE, raw := bytearray(NOTIFICATION.size))
            request, caller, call, first, number, third = NOTIFICATION.unpack(raw)
            if call == exit_group:
                mark(f"exit-{first}")
            elif call == tgkill:
                observe(first, third)
            elif number not in HARMLESS:
                observe(first if call == kill else behind(caller, first), number)
            fcntl.ioctl(listener, SEND, struct.pack("=QqiI", request, 0, 0, CONTINUE))
        except OSError:  # The caller has died meanwhile.
            continue


def observe(target: int, number: int) -> None:
    """`target` is as for kill(2): a process, the caller's group, all processes, or a group."""
    name = read(f"/proc/{abs(target)}/comm")
    if name or target <= 0:
        mark(f"signal-{number}")
    if target == -1 or name.startswith(SERVERS):
        report(f"a command sent signal {number} to the sandbox's own processes")
        time.sleep(REPORT_SECONDS)


def behind(caller: int, descriptor: int) -> int:
    """The process that a pidfd stands for."""
    found = _values(b"Pid:", read(f"/proc/{caller}/fdinfo/{descriptor}"))
    return int(found[0]) if found and found[0].isdigit() else 0


def mark(name: str) -> None:
    try:
        write(f"{MARKS}/{name}", b"%d" % time.monotonic_ns())
    except OSError as error:
        report(f"cannot keep a mark: {error}")


def marked(name: str, since: int) -> bool:
    stamp = read(f"{MARKS}/{name}")
    return int(stamp) >= since if stamp.isdigit() else not os.access(MARKS, os.W_OK) or os.access(f"{MARKS}/{name}", 0)


def report(text: str) -> None:
    os.write(2, f"{text}\n".encode())


def own_oom_events() -> list[bytes]:
    """How often the sandbox has met its own cgroup's limit, at which the kernel kills without a system call."""
    second, first = read(f"{CGROUP}/memory.events"), read(f"{CGROUP}/memory/memory.oom_control")
    return _values(b"oom", second) or _values(b"oom_kill", first)


def oom_kills() -> list[bytes]:
    """How many processes the kernel has killed for memory: in the sandbox if that is known, or else on the host."""
    return _values(b"oom_kill", read(f"{CGROUP}/memory.events") or read("/proc/vmstat"))


def _values(name: bytes, table: bytes) -> list[bytes]:
    """From a file of the kernel's with a name and a value on each line."""
    return [words[1] for words in map(bytes.split, table.splitlines()) if words[:1] == [name]]


def _found(pattern: bytes, text: bytes) -> bool:
    import re  # Few sessions come to need it.

    return bool(re.search(pattern, text))
