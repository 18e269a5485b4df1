"""What one command costs."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple

from benchmarks.speed.memory import sampled
from tests.support import ROOT, Arena

ARENA = (sys.executable, "-m", "arena")


class Cost(NamedTuple):
    wall: float
    cpu: float  # Of the command's own process, without its children.
    mib: float
    tree_mib: float = 0  # The peak of its private memory, with that of its children, if that was asked for.


def measure(argv: Sequence[object], folder: Path, env: dict[str, str] | None = None, tree: bool = False) -> Cost:
    with TemporaryFile() as errors:
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": errors}
        # Inspect runs each command in a login shell, and the user's own profile must not count against it.
        env = Arena(folder).env | {"HOME": str(folder)} | (env or {})
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, argv)), cwd=folder, env=env, **pipes)
        with sampled(process.pid) if tree else nullcontext([]) as samples:
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # Unreaped, it still has its own figures.
            wall = time.perf_counter() - began
        ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{argv} failed:\n{errors.read().decode()[-2000:]}")
    return Cost(wall, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), usage.ru_maxrss / 1024, max(samples, default=0))


def medians(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


@contextmanager
def model(steps: int, latency: float = 0) -> Iterator[dict[str, str]]:
    """Starts the mock, and yields the variables that point either harness at it."""
    argv = [sys.executable, "-m", "benchmarks.speed.model", str(steps), str(latency)]
    with subprocess.Popen(argv, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
            yield {"OPENAI_BASE_URL": url, "MOCK_BASE_URL": url, "OPENAI_API_KEY": "dummy", "MOCK_API_KEY": "dummy"}
        finally:
            server.kill()
