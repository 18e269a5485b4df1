"""The private memory of a process and all that it has started."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SAMPLE_SECONDS = 0.5


def tree(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):  # It has just ended.
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):
                for child in children.read_text().split():
                    yield from tree(int(child))


def private_mib(root: int) -> float:
    """Pages that one process alone has mapped."""
    kib = 0
    for pid in tree(root):
        with suppress(OSError):
            pages = Path(f"/proc/{pid}/smaps_rollup").read_text()
            kib += sum(map(int, re.findall(r"Private_(?:Clean|Dirty): +(\d+)", pages)))
    return kib / 1024


@contextmanager
def sampled(root: int) -> Iterator[list[float]]:
    samples, done = [], threading.Event()

    def sample() -> None:
        while not done.wait(SAMPLE_SECONDS):
            samples.append(private_mib(root))

    (thread := threading.Thread(target=sample)).start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()
