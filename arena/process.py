"""Makes the `arena` process independent of the terminal and the streams that it was started with."""

import io
import os
import signal
import sys
from types import FrameType


def prepare_process() -> None:
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:  # It was closed, so the next file to be opened would be taken for it.
            _silence(descriptor)
            setattr(sys, name, open(descriptor, "w" if descriptor else "r", closefd=False))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    terminals = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]

    def stop_as_ctrl_c_does(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGHUP, lambda *_: None)  # A shell and the kernel each send one.
        for descriptor in terminals:
            if not os.isatty(descriptor):  # It has hung up, and writing to it would fail.
                _silence(descriptor)
        interrupt = signal.getsignal(signal.SIGINT)
        (interrupt if callable(interrupt) else signal.default_int_handler)(signal.SIGINT, frame)

    for number in signal.SIGHUP, signal.SIGTERM:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, stop_as_ctrl_c_does)


def _silence(descriptor: int) -> None:
    if (void := os.open(os.devnull, os.O_RDWR)) != descriptor:
        os.dup2(void, descriptor)
        os.close(void)
    os.set_inheritable(descriptor, True)
