"""Shares out this machine's cores, where no cgroup can ration them."""

import os
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager


class Cores:
    def __init__(self, skip: int = 0) -> None:
        """The first `skip` cores come last, so that processes which cannot confer need not choose the same ones."""
        cores = deque(sorted(os.sched_getaffinity(0)))
        cores.rotate(-skip)
        self._users = Counter(dict.fromkeys(cores, 0))

    @contextmanager
    def least_used(self, count: int | None) -> Iterator[list[str]]:
        """Yields the words to put before a command, to keep it to `count` cores."""
        cores = sorted(self._users, key=self._users.__getitem__)[: count or 0]
        self._users.update(cores)
        try:
            yield ["/usr/bin/taskset", "--cpu-list", ",".join(map(str, cores))] if cores else []
        finally:
            self._users.subtract(cores)
