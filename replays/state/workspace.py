"""What /workspace and /output held, as a fold over a session's events."""

from collections.abc import Iterable

from replays.events import FileChange, FilesChanged, Record, SessionStarted

Files = dict[str, FileChange]


def plan_path(case: str) -> str:
    return f"/output/{case}.json"


def apply(files: Files, event: FilesChanged) -> None:
    for path in event.removed:
        files.pop(path, None)
    files.update((file.path, file) for file in event.changed)


def files_after(records: Iterable[Record]) -> Files:
    files: Files = {}
    for record in records:
        if isinstance(record.event, FilesChanged):
            apply(files, record.event)
        elif isinstance(record.event, SessionStarted) and not record.event.continued:
            files.clear()
    return files
