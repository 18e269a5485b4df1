"""What a step did to each file."""

from difflib import unified_diff
from itertools import islice
from typing import Literal

from msgspec import Struct

from replays.events import FileChange, FilesChanged
from replays.workspace import Files

# Comparing lines takes quadratic time at worst.
MAX_BYTES = 256 << 10
MAX_LINES = 3000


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
        if old and max(old.count("\n"), new.count("\n")) > MAX_LINES:
            return too_large
        hunks = islice(unified_diff(_lines(old), _lines(new), lineterm=""), 2, None)
        return "\n".join(hunks) or f"({self.after.size:,} bytes, no line differs)"


def edits(files: Files, event: FilesChanged) -> list[Edit]:
    removed = [Edit(path, files.get(path), None) for path in event.removed]
    return [Edit(file.path, files.get(file.path), file) for file in event.changed] + removed


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
