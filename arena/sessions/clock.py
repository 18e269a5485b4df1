"""An agent's working time."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import trio

from arena.recording.session_log import SessionLog
from replays.events import Waited

WORTH_LOGGING = 0.1  # Seconds.


class Clock:
    def __init__(self, log: SessionLog, seconds: float) -> None:
        self._log = log
        self._left = seconds
        self._scope = trio.CancelScope()
        self._started = False
        self._pauses = 0
        self._paused_at = 0.0

    @property
    def expired(self) -> bool:
        return self._scope.cancel_called

    @property
    def left(self) -> float:
        return min(self._left, self._scope.deadline - trio.current_time())

    def restart(self, seconds: float) -> None:
        """Between two blocks of `running`."""
        self._left, self._scope, self._started = seconds, trio.CancelScope(), False

    @contextmanager
    def running(self) -> Iterator[None]:
        """Cancels the block when the time is up."""
        self._started = True
        self._go_on()
        with self._scope:
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For waits that are not the agent's doing. Pauses may overlap."""
        if not self._pauses:
            self._paused_at = trio.current_time()
            self._left, self._scope.deadline = min(self._left, self._scope.deadline - self._paused_at), math.inf
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            self._go_on()
            if not self._pauses and (seconds := trio.current_time() - self._paused_at) >= WORTH_LOGGING:
                self._log.note(Waited(seconds))

    def charge(self, seconds: float) -> None:
        """Within a pause: its last `seconds` proved to be the agent's after all."""
        seconds = min(seconds, trio.current_time() - self._paused_at)
        self._paused_at += seconds
        self._left -= seconds
        if self._left <= 0:
            self._scope.cancel()

    def _go_on(self) -> None:
        if self._started and not self._pauses:
            self._scope.deadline = trio.current_time() + self._left
