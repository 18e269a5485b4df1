"""What a step did to each file."""

import re
from difflib import unified_diff
from itertools import islice, takewhile
from operator import eq
from typing import Literal

from msgspec import Struct

from replays.events import FileChange, FilesChanged
from replays.state.workspace import Files

MAX_BYTES = 256 << 10
MAX_PAIRS = 2000 * 2000  # Comparing lines takes quadratic time.
CONTEXT = 3
_START = re.compile(r"(?<=[-+])\d+")  # Of a range in a hunk's heading.


class Edit(Struct, frozen=True):
    path: str
    before: FileChange | None
    after: FileChange | None

    @property
    def change(self) -> Literal["added", "changed", "removed"]:
        return "removed" if not self.after else "changed" if self.before else "added"

    def diff(self) -> str:
        """Unified hunks, or a line in brackets that says why there are none."""
        if not self.after:
            return ""
        if not self.after.content:
            return f"({self.after.size:,} bytes, too large for the log to keep)"
        if self.before and not self.before.content:
            return f"({self.after.size:,} bytes; the log did not keep the version before)"
        versions = [file for file in (self.before, self.after) if file]
        too_large = f"({self.after.size:,} bytes, too large to compare)"
        if any(file.size > MAX_BYTES for file in versions):
            return too_large
        old, new = (file.content.text() if file and file.content else "" for file in (self.before, self.after))
        if "\0" in old or "\0" in new:
            return f"({self.after.size:,} bytes, not text)"
        hunks = _hunks(_lines(old), _lines(new))
        return too_large if hunks is None else hunks or f"({self.after.size:,} bytes, no line differs)"


def edits(files: Files, event: FilesChanged) -> list[Edit]:
    removed = [Edit(path, files.get(path), None) for path in event.removed]
    return [Edit(file.path, files.get(file.path), file) for file in event.changed] + removed


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _hunks(old: list[str], new: list[str]) -> str | None:
    """The ends that are alike are set aside first, which makes a small edit to a long file cheap."""
    head = _spare(old, new)
    tail = _spare(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) * len(new) > MAX_PAIRS:
        return None
    lines = islice(unified_diff(old, new, n=CONTEXT, lineterm=""), 2, None)
    return "\n".join(_START.sub(lambda at: str(int(at[0]) + head), line) if line[0] == "@" else line for line in lines)


def _spare(old: list[str], new: list[str]) -> int:
    """How many of the first lines are alike, and not needed as context."""
    return max(0, len(list(takewhile(bool, map(eq, old, new)))) - CONTEXT)
