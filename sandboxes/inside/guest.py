"""Runs commands and moves files for the arena, over one SSH channel.

Staying resident makes a step cost one fork, where a shell wrapper that did as much would cost half a dozen.
A message, either way, is two 32-bit lengths, a JSON header and raw bytes.
"""

import _signal as signal  # type: ignore[import-not-found]
import fcntl
import os
import select
import stat
import struct
import sys
import time
from _thread import start_new_thread

from . import processes, signals
from .lean import from_json, ignoring, read, to_json, write
from .memory import Memory
from .processes import agents, proc

Header = dict[str, object]
Reply = tuple[Header, bytes]

WATCHED = ("/output", "/workspace")
UNWATCHED = ("__pycache__", ".git", "node_modules", "site-packages")
MAX_ENTRIES = 10_000  # In each watched folder.
CHUNK = 1 << 16
# Bash says nothing of a process that is killed early in a pipeline, so a script that ends in one is made to.
PIPED = b'\n{ set -- $? "${PIPESTATUS[@]}"; echo "$@" > "$0"; exit "$1"; } 2> /dev/null'
witness = signals.Witness()
PATROL_SECONDS = (0.02, 0.25)  # The nearer a sandbox is to its memory, the sooner it is checked again.
crowding = processes.Crowding()
memory: Memory
child_ended: int


class Output:
    """Both ends of a stream, and its true size."""

    def __init__(self, keep: int) -> None:
        self.half = keep // 2
        self.kept = bytearray()
        self.size = 0

    def read(self, pipe: int) -> bool:
        chunk = os.read(pipe, fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ))  # All that it can hold.
        self.size += len(chunk)
        self.kept += chunk
        del self.kept[self.half : max(self.half, len(self.kept) - self.half)]
        return bool(chunk)


def run(
    script: bytes, env: dict[str, str], seconds: float, keep: int, most: int, scratch: str, cores: list[int]
) -> Reply:
    mark = f"{os.getpid()}-{time.monotonic_ns()}"
    path = f"{scratch}/command-{mark}"
    pipe, inlet = os.pipe()
    began, since = time.monotonic(), time.monotonic_ns()
    last_line = script.rstrip().rpartition(b"\n")[2]
    ends_in_pipe = b"|" in last_line and not last_line.endswith((b"\\", b"|", b"&")) and b"<<" not in script
    try:
        write(path, script + PIPED if ends_in_pipe else script)
        os.chdir("/workspace")
        pid = witness.start(lambda: spawn(path, {**env, "ARENA_COMMAND": mark}, inlet, cores))
    except OSError as error:
        os.close(pipe)
        os.close(inlet)
        message = f"cannot start the command: {error}\n".encode()
        return {"exit_code": 126, "size": len(message), "stopped": None, **state()}, message
    # If the host runs out of memory, a command's processes go before the arena or this guest.
    attempt(write, f"/proc/{pid}/oom_score_adj", b"1000")
    output = Output(keep)
    status, stopped = follow(pid, pipe, output, began + seconds, most)
    if status is None:
        kill(pid, mark)
        status = os.waitpid(pid, 0)[1]
    os.close(inlet)  # Held until now, so that the pipe's end is not one more thing to wake for.
    release(pipe, output)
    code = code if (code := os.waitstatus_to_exitcode(status)) >= 0 else 128 - code
    if code == 128 + signal.SIGKILL and signals.marked("memory", since):
        kill(pid, mark)  # The shell was the largest, and what it had started would go on writing.
    piped = words if ends_in_pipe and all(map(bytes.isdigit, words := read(path).split())) else []
    attempt(os.unlink, path)
    passed = memory.enforce()  # Even if it was stopped already: it may have written more since the last patrol.
    stopped = stopped or ("memory" if passed or signals.marked("memory", since) else None)
    killed = not stopped and witness.killed_from_outside([code, *map(int, piped)], bytes(output.kept), path, since)
    header = {"exit_code": code, "size": output.size, "stopped": stopped, "killed_from_outside": killed}
    return {**header, **state()}, bytes(output.kept)


def spawn(script: str, env: dict[str, str], output: int, cores: list[int]) -> int:
    no_input = (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)
    stdio = [no_input, (os.POSIX_SPAWN_DUP2, output, 1), (os.POSIX_SPAWN_DUP2, output, 2)]
    restored = (signal.SIGPIPE, signal.SIGXFSZ)
    return processes.started_on(
        cores,
        lambda: os.posix_spawn(
            "/bin/bash", ["bash", script], env, file_actions=stdio, setpgroup=0, setsigdef=restored, setsigmask=()
        ),
    )


def follow(pid: int, pipe: int, output: Output, end: float, most: int) -> tuple[int | None, str | None]:
    """Read until the shell exits, which gives its status, or until a limit is passed, which gives its name."""
    stopped, patrolled, due = None, time.monotonic(), time.monotonic() + patrol_seconds()
    while (now := time.monotonic()) < end:
        ready = select.select([pipe, child_ended, 0], [], [], max(0, min(end, due) - now))[0]
        if 0 in ready:  # The arena hung up.
            break
        if pipe in ready:
            output.read(pipe)
        if output.size > most:
            return None, "output"
        if child_ended in ready:
            os.read(child_ended, CHUNK)
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                return status, stopped
        if (now := time.monotonic()) >= due:
            if processes.status(pid)[0] == b"T":  # Paused, in the queue for cores.
                end += now - patrolled
            stopped = "memory" if patrol() else stopped
            patrolled, due = now, time.monotonic() + patrol_seconds()
    return None, "time"


def patrol() -> bool:
    passed = memory.enforce()
    crowding.sample(memory.pids)
    return passed


def patrol_seconds() -> float:
    return min(max(memory.safe_seconds, PATROL_SECONDS[0]), PATROL_SECONDS[1])


def release(pipe: int, output: Output) -> None:
    """Take what the shell left in the pipe, and let any job that it started go on writing."""
    if not select.select([pipe], [], [], 0)[0] or (output.read(pipe) and held(pipe)):
        attempt(start_new_thread, discard, (pipe,))
    else:
        os.close(pipe)


def held(pipe: int) -> bool:
    poll = select.poll()
    poll.register(pipe, select.POLLHUP)
    return not poll.poll(0)


def discard(pipe: int) -> None:
    while os.read(pipe, CHUNK):
        pass
    os.close(pipe)


def kill(group: int, mark: str) -> None:
    """End a command's process group, and those of its processes that left the group."""
    attempt(os.killpg, group, signal.SIGKILL)
    for _ in range(100):
        strays = [pid for pid in processes.everyone() if f"ARENA_COMMAND={mark}\0".encode() in proc(pid, "environ")]
        if not strays:
            return
        for pid in strays:
            attempt(os.kill, pid, signal.SIGKILL)


def attempt(action: object, *args: object) -> None:
    with ignoring(OSError, RuntimeError):
        action(*args)  # type: ignore[operator]


def listing() -> dict[str, tuple[int, int, bool]]:
    files = {}
    for root in WATCHED:
        folders, seen = [root], 0
        for folder in folders:  # Breadth first, so that one huge folder does not hide the files above it.
            try:
                with os.scandir(folder) as entries:
                    for entry in entries:
                        if (seen := seen + 1) > MAX_ENTRIES:
                            break
                        info = entry.stat(follow_symlinks=False)
                        if root == "/output" and stat.S_ISLNK(info.st_mode) and os.path.isfile(entry.path):
                            info = entry.stat()  # A plan may be a link.
                        if not entry.name.isprintable() or entry.name in UNWATCHED:
                            continue
                        if stat.S_ISDIR(info.st_mode):
                            folders.append(entry.path)
                        elif stat.S_ISREG(info.st_mode):
                            files[entry.path] = (info.st_size, info.st_ctime_ns, bool(info.st_mode & stat.S_IXUSR))
            except OSError:
                continue
    return files


def state() -> Header:
    return {"stamp": hash(tuple(listing().items())), "jobs": bool(memory.pids)}


def usage(_: bytes) -> Reply:
    seconds = processes.cpu_seconds(processes.everyone())
    return {"cpu_seconds": seconds, "crowding": crowding.average()}, b""


def activity(_: bytes, cores: list[int]) -> Reply:
    """It also brings back any thread that has left its cores."""
    pids = agents()
    for thread in processes.threads(pids):
        processes.pin(thread, cores)
    return {
        "processes": len(pids),
        "cpu_seconds": processes.cpu_seconds(pids),
        "runnable": processes.runnable(pids),
    }, b""


def pause(_: bytes, spare_cheap: bool) -> Reply:
    return {"paused": processes.pause(spare_cheap)}, b""


def resume(_: bytes, paused: list[int], cores: list[int]) -> Reply:
    processes.resume(paused, cores)
    return {"paused": []}, b""


def scan(_: bytes) -> Reply:
    return {**listing()}, b""


def get(_: bytes, paths: list[str], most: int) -> Reply:
    """The size of each regular file, with the bytes of those that are small enough."""
    sizes: list[int | None] = []
    parts = []
    for path in paths:
        try:
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                info = os.fstat(file.fileno())
                if not stat.S_ISREG(info.st_mode):
                    raise OSError
                parts.append(file.read(info.st_size) if info.st_size <= most else b"")
                sizes.append(len(parts[-1]) if info.st_size <= most else info.st_size)
        except (OSError, ValueError):
            sizes.append(None)
    return {"sizes": sizes}, b"".join(parts)


def put(data: bytes, files: list[tuple[str, int, int]]) -> Reply:
    start = 0
    try:
        for path, size, mode in files:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            draft = f"{os.path.dirname(path)}/.arena-{os.getpid()}"  # Renamed, so that no reader sees half a file.
            write(draft, memoryview(data)[start : start + size])
            os.chmod(draft, mode)
            os.replace(draft, path)
            start += size
    except OSError as error:
        return {"error": str(error)}, b""
    return {"error": None}, b""


def serve(limit: int, quota: int, folders: list[str]) -> None:
    global memory, child_ended
    memory = Memory(limit, quota, folders)
    child_ended, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wakeup)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    operations = {one.__name__: one for one in (run, scan, get, put, usage, activity, pause, resume)}
    left_jobs = bool(agents())
    while True:
        while left_jobs and not select.select([0], [], [], patrol_seconds())[0]:
            patrol()
            left_jobs = bool(memory.pids)
        if not (lengths := sys.stdin.buffer.read(8)):
            os._exit(0)
        header, data = map(sys.stdin.buffer.read, struct.unpack("!II", lengths))
        name, arguments = from_json(header)
        reply, data = operations[name](data, **arguments)
        left_jobs = bool(reply.get("jobs", left_jobs))
        header = to_json(reply)
        sys.stdout.buffer.write(struct.pack("!II", len(header), len(data)) + header + data)
        sys.stdout.buffer.flush()
