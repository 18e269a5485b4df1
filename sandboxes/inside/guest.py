"""Runs commands and moves files for the arena, over one SSH channel.

Staying resident makes a step cost one fork, where a shell wrapper that did as much would cost half a dozen.
A message, either way, is two 32-bit lengths, a JSON header and raw bytes.
"""

import json
import os
import select
import signal
import stat
import struct
import sys
import time
from _thread import start_new_thread
from functools import cache, partial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sandboxes.inside import signals
else:
    sys.path.append(os.path.dirname(__file__))
    import signals

Header = dict[str, object]
Reply = tuple[Header, bytes]

WATCHED = ("/output", "/workspace")
UNWATCHED = ("__pycache__", ".git", "node_modules", "site-packages")
MAX_ENTRIES = 10_000  # In each watched folder.
CHUNK = 1 << 16
PATROL_SECONDS = 0.25
# Bash says nothing of a process that is killed early in a pipeline, so a script that ends in one is made to.
PIPED = b'\n{ set -- $? "${PIPESTATUS[@]}"; echo "$@" > "$0"; exit "$1"; } 2> /dev/null'
witness = cache(signals.Witness)
LOADS: list[float] = []  # Sampled while commands or their jobs run.


class Output:
    """Both ends of a stream, and its true size."""

    def __init__(self, keep: int) -> None:
        self.half = keep // 2
        self.kept = bytearray()
        self.size = 0

    def read(self, pipe: int) -> bool:
        chunk = os.read(pipe, 16 * CHUNK)
        self.size += len(chunk)
        self.kept += chunk
        del self.kept[self.half : max(self.half, len(self.kept) - self.half)]
        return bool(chunk)


def run(script: bytes, env: dict[str, str], seconds: float, keep: int, most: int, scratch: str) -> Reply:
    mark = f"{os.getpid()}-{time.monotonic_ns()}"
    path = f"{scratch}/command-{mark}"
    pipe, inlet = os.pipe()
    began, since = time.monotonic(), time.monotonic_ns()
    last_line = script.rstrip().rpartition(b"\n")[2]
    if b"|" in last_line and not last_line.endswith((b"\\", b"|", b"&")) and b"<<" not in script:
        script += PIPED
    try:
        put(script, [(path, len(script), 0o600)], strict=True)
        stdio = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
        actions = [*stdio, (os.POSIX_SPAWN_DUP2, inlet, 1), (os.POSIX_SPAWN_DUP2, inlet, 2)]
        os.chdir("/workspace")
        spawn = partial(
            os.posix_spawn,
            "/bin/bash",
            ["bash", path],
            {**env, "ARENA_COMMAND": mark},
            file_actions=actions,
            setpgroup=0,
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
        )
        pid = witness().start(spawn)
    except OSError as error:
        os.close(pipe)
        message = f"cannot start the command: {error}\n".encode()
        return {"exit_code": 126, "size": len(message), "stopped": None, **state()}, message
    finally:
        os.close(inlet)
    attempt(sacrifice, pid)
    output = Output(keep)
    status, stopped = follow(pid, pipe, output, began + seconds, most)
    if status is None:
        kill(pid, mark)
        status = os.waitpid(pid, 0)[1]
    release(pipe, output)
    code = code if (code := os.waitstatus_to_exitcode(status)) >= 0 else 128 - code
    piped = words if all(map(bytes.isdigit, words := signals.read(path).split())) else []
    attempt(os.unlink, path)
    killed = not stopped and witness().killed_from_outside([code, *map(int, piped)], bytes(output.kept), path, since)
    header = {"exit_code": code, "size": output.size, "stopped": stopped, "killed_from_outside": killed}
    return {**header, **state()}, bytes(output.kept)


def follow(pid: int, pipe: int, output: Output, end: float, most: int) -> tuple[int | None, str | None]:
    """Read until the shell exits, which gives its status, or until a limit is passed, which gives its name."""
    sources = [pipe, CHILD_ENDED, 0]
    stopped, due = None, time.monotonic() + PATROL_SECONDS
    while (now := time.monotonic()) < end:
        ready = select.select(sources, [], [], min(end - now, PATROL_SECONDS))[0]
        if 0 in ready:  # The arena hung up.
            break
        if pipe in ready and not output.read(pipe):
            sources.remove(pipe)
        if output.size > most:
            return None, "output"
        if CHILD_ENDED in ready:
            os.read(CHILD_ENDED, CHUNK)
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                return status, stopped
        if now > due:
            stopped, due = "memory" if patrol() else stopped, now + PATROL_SECONDS
            LOADS.append(load())
    return None, "time"


def patrol() -> bool:
    """Kill the largest processes until the rest fit in the sandbox's memory. Says whether any had to go."""
    if sum(kibibytes(pid, "status", b"RssAnon:") for pid in processes()) <= MEMORY_KIB:
        return False
    # Dearer to measure, but it does not count a parent's pages again in each forked worker.
    shares = sorted((kibibytes(pid, "smaps_rollup", b"Pss_Anon:"), pid) for pid in processes())
    count = len(shares)
    while sum(size for size, _ in shares) > MEMORY_KIB:
        signals.mark("signal-9")
        attempt(os.kill, shares.pop()[1], signal.SIGKILL)
    return len(shares) < count


def sacrifice(pid: int) -> None:
    """If the host runs out of memory, a command's processes go before the arena or this guest."""
    with open(f"/proc/{pid}/oom_score_adj", "wb", buffering=0) as score:
        score.write(b"1000")


def load() -> float:
    """The host's runnable processes per CPU just now, not counting this one."""
    with open("/proc/loadavg") as file:
        return (int(file.read().split()[3].partition("/")[0]) - 1) / (os.cpu_count() or 1)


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
        strays = [pid for pid in processes() if f"ARENA_COMMAND={mark}\0".encode() in proc(pid, "environ")]
        if not strays:
            return
        for pid in strays:
            attempt(os.kill, pid, signal.SIGKILL)


def processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def proc(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return file.read()
    except OSError:
        return b""


def kibibytes(pid: int, name: str, label: bytes) -> int:
    rest = proc(pid, name).partition(b"\n" + label)[2]
    return int(rest.split()[0]) if rest else 0


def attempt(action: object, *args: object) -> None:
    try:
        action(*args)  # type: ignore[operator]
    except (OSError, RuntimeError):
        return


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
    return {"stamp": hash(tuple(listing().items())), "jobs": jobs()}


def usage(_: bytes) -> Reply:
    # A process that has ended is counted with whichever reaped it.
    ticks = (field for pid in processes() for field in proc(pid, "stat").rpartition(b")")[2].split()[11:15])
    seconds = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return {"cpu_seconds": seconds, "crowding": sum(LOADS) / len(LOADS) if LOADS else load()}, b""


def jobs() -> bool:
    return len(processes()) > AT_REST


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


def put(data: bytes, files: list[tuple[str, int, int]], strict: bool = False) -> Reply:
    start = 0
    try:
        for path, size, mode in files:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            draft = f"{os.path.dirname(path)}/.arena-{os.getpid()}"  # Renamed, so that no reader sees half a file.
            with open(draft, "wb") as file:
                file.write(memoryview(data)[start : start + size])
            os.chmod(draft, mode)
            os.replace(draft, path)
            start += size
    except OSError as error:
        if strict:
            raise
        return {"error": str(error)}, b""
    return {"error": None}, b""


def serve() -> None:
    operations = {"run": run, "scan": scan, "get": get, "put": put, "usage": usage}
    while True:
        while jobs() and not select.select([0], [], [], PATROL_SECONDS)[0]:
            patrol()
            LOADS.append(load())
        if not (lengths := sys.stdin.buffer.read(8)):
            os._exit(0)
        header, data = map(sys.stdin.buffer.read, struct.unpack("!II", lengths))
        name, arguments = json.loads(header)
        reply, data = operations[name](data, **arguments)  # type: ignore[operator]
        header = json.dumps(reply).encode()
        sys.stdout.buffer.write(struct.pack("!II", len(header), len(data)) + header + data)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    MEMORY_KIB = int(sys.argv[1]) << 10
    AT_REST = sum(b"ARENA_COMMAND=" not in proc(pid, "environ") for pid in processes())
    CHILD_ENDED, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wakeup)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    serve()
