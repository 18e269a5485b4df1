"""Keys from a terminal, as they are pressed."""

import os
import re
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from select import select

_KEY = re.compile(r"\x1b[\[O]([\d;]*[A-Z~])|(.)", re.DOTALL)
_NAMES = {"A": "up", "B": "down", "C": "right", "D": "left", "5~": "page up", "6~": "page down"}
_NAMES |= {"H": "home", "1~": "home", "F": "end", "4~": "end"}


@contextmanager
def keyboard() -> Iterator[Callable[[float], list[str]]]:
    """Gives a function that waits so many seconds for keys. A terminal that has gone away presses q."""
    terminal = sys.stdin.fileno()

    def pressed(seconds: float) -> list[str]:
        if not select([terminal], [], [], seconds)[0]:
            return []
        typed = os.read(terminal, 4096).decode(errors="ignore") or "q"
        return [plain or _NAMES.get(code, "") for code, plain in _KEY.findall(typed)]

    saved = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal)
        yield pressed
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, saved)
