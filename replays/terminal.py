"""Printing to a terminal, where text from agents and task authors must stay text."""

import re
import sys
from math import floor, log10
from typing import TextIO

from rich.console import Console
from rich.table import Table

# Control characters but for tab and newline, and the marks that reorder text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def console(file: TextIO | None = None) -> Console:
    """It reads no markup. Away from a terminal it folds no lines, so the same text gives the same bytes anywhere."""
    file = file or sys.stdout
    terminal = file.isatty()
    width = None if terminal else 100_000
    return Console(file=file, force_terminal=terminal, width=width, markup=False, emoji=False, highlight=False)


def table(*headings: str, left: int = 1) -> Table:
    """A plain table whose first `left` columns are words, and the rest figures."""
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for number, heading in enumerate(headings):
        grid.add_column(heading, justify="left" if number < left else "right", overflow="fold")
    return grid


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{100 * rate:.2f}"


def dollars(cost: float | None) -> str:
    """Under ten cents, two figures are kept, so that no cost looks like none."""
    if cost is None:
        return "-"
    return f"${cost:.{1 - floor(log10(cost))}f}" if 0 < cost < 0.1 else f"${cost:,.2f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
