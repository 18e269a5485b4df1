"""Follows the files in a sandbox, so that the log can show them at any step and rebuild them after a kill."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import trio
from msgspec import structs

from replays.blob import Blob
from replays.events import FileChange, FilesChanged, Record
from replays.state.workspace import apply, files_after
from sandboxes.sandbox import Entry, File, Sandbox
from sandboxes.spec import MIB
from verifiers.finding import MAX_PLAN

MAX_FILE = 8 * MIB
MAX_KEPT = 256 * MIB  # In one session: for plans, and again for other files, so that those cannot crowd plans out.


class Workspace:
    def __init__(self, sandbox: Sandbox, plans: Collection[str], history: Sequence[Record]) -> None:
        self.files = files_after(history)
        self.missing = [path for path, file in self.files.items() if not file.content]  # What `restore` cannot.
        self._sandbox = sandbox
        self._plans = plans
        self._entries: dict[str, Entry] = {}
        self._stamp: int | None = None
        self._turn = trio.Lock()
        self._kept = Counter[bool]()
        for record in history:
            if isinstance(record.event, FilesChanged):
                self._count(record.event.changed)

    async def restore(self) -> None:
        for path, file in self.files.items():
            if file.content:
                await self._sandbox.put({path: File(file.content.read(), 0o755 if file.executable else 0o644)})

    async def changes(self, stamp: int | None = None) -> list[FilesChanged]:
        """The event to record, if anything has changed. The `stamp` of a command's result can save a look."""
        if stamp is not None and stamp == self._stamp:
            return []
        async with self._turn:
            entries = await self._sandbox.scan()
            touched = {path: entry for path, entry in entries.items() if entry != self._entries.get(path)}
            changed = [file for file in await self._fetch(touched) if file != self.files.get(file.path)]
            event = FilesChanged(tuple(changed), tuple(path for path in self.files if path not in entries))
            self._entries, self._stamp = entries, stamp
            self._count(changed)
            apply(self.files, event)
            return [event] if event.changed or event.removed else []

    async def _fetch(self, entries: dict[str, Entry]) -> list[FileChange]:
        files = {path: FileChange(path, entry.size, None, entry.executable) for path, entry in sorted(entries.items())}
        for plans, most in (True, MAX_PLAN), (False, MAX_FILE):
            wanted, room = [], MAX_KEPT - self._kept[plans]
            for file in sorted(files.values(), key=lambda file: file.size):
                if (file.path in self._plans) == plans and file.size <= min(most, room):
                    wanted.append(file.path)
                    room -= file.size
            for path, content in (await self._sandbox.get(wanted, most) if wanted else {}).items():
                if isinstance(content, bytes):
                    files[path] = structs.replace(files[path], size=len(content), content=Blob.of(content))
        return list(files.values())

    def _count(self, files: Iterable[FileChange]) -> None:
        for file in files:
            self._kept[file.path in self._plans] += file.size if file.content else 0
