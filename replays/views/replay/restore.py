"""Writes a session's files into a folder. The paths are an agent's choice, so none is trusted."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from replays.events import FileChange
from replays.state.workspace import Files


def write_out(files: Files, folder: Path) -> Iterator[tuple[str, str]]:
    """Yields each file that is left out, with the reason. `folder` must be empty: then it has no link to follow."""
    for path, file in sorted(files.items()):
        if reason := _write(file, folder):
            yield path, reason


def _write(file: FileChange, folder: Path) -> str | None:
    parts = PurePosixPath(file.path.lstrip("/")).parts
    if not parts or ".." in parts or "\0" in file.path:
        return "its path is not inside the folder"
    if not file.content:
        return f"at {file.size:,} bytes it was too large for the log to keep"
    data, target = file.content.read(), folder.joinpath(*parts)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch(0o777 if file.executable else 0o666, exist_ok=False)
        target.write_bytes(data)
    except OSError as error:
        return error.strerror
    return None
