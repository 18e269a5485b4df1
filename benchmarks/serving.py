"""What `arena serve` takes for a reset to a variant and for a step, and whether its memory grows with its sessions.

python -m benchmarks.serving [SESSIONS]
"""

import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from tests.outside.served import call, serving
from tests.support import BEST, Arena, deliver, write_task

BUNDLED = "grocery-store-runs"
CLIENTS, MARKS = 4, 10


def timed(client, kind, **data):
    began = time.perf_counter()
    reply = call(client, kind, **data)
    assert "observation" in reply and not reply["done"], reply
    return time.perf_counter() - began


def show(what, seconds):
    print(f"{what}: median {median(seconds) * 1000:.1f} ms, 95th centile {quantiles(seconds, n=20)[-1] * 1000:.1f} ms")


def play(connect):
    with connect() as client:
        call(client, "reset", task="crates")
        call(client, "step", command=deliver(BEST))
        assert call(client, "step", submit=True)["reward"] == 1


def main(folder, sessions):
    arena = Arena(folder)
    arena.env |= {name: os.environ[name] for name in ("ARENA_POOL", "XDG_DATA_HOME") if name in os.environ}
    arena("task", "pool", BUNDLED, "--count", 1, "--size", "demo")
    with serving(arena, BUNDLED, write_task(folder / "crates"), "--size", "demo") as (connect, server):
        with connect() as client:
            first, *later = [timed(client, "reset", seed=0) for _ in range(21)]
            print(f"First reset, which loads the variant: {first * 1000:.1f} ms")
            show("Later resets", later)
            show("Step (`true`)", [timed(client, "step", command="true") for _ in range(300)])
        with ThreadPoolExecutor(CLIENTS) as clients:
            for mark in range(1, MARKS + 1):
                list(clients.map(play, [connect] * (sessions // MARKS)))
                kib = int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1])
                print(f"After {mark * (sessions // MARKS):,} judged sessions: {kib / 1024:.1f} MiB", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 2000)
