"""What a session's earlier attempts committed, as folds over its events."""

from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from replays import events as e
from replays.state.workspace import Files, apply
from sandboxes.spec import MIB
from verifiers.episodes import Commit

# As the public benchmark's source review has them.
SOURCE_SUFFIXES = {".py", ".sh", ".bash", ".jl", ".c", ".cc", ".cpp", ".h", ".hpp", ".rs", ".r", ".R"}
MAX_SOURCES = 256
MAX_SOURCE_BYTES = 10 * MIB


def logged_commits(records: Iterable[e.Record], with_sources: bool) -> list[Commit]:
    commits = []
    files: Files = {}
    for record in records:
        match event := record.event:
            case e.SessionStarted(continued=False):
                files.clear()
            case e.FilesChanged():
                apply(files, event)
            case e.Committed():
                commits.append(Commit(event.plan.read(), sources(files) if with_sources else {}))
    return commits


def rounds_seen(records: Iterable[e.Record], history: Sequence[e.Record]) -> int:
    """How many commits' replies an agent that goes on from `history` has had. Its unfinished command runs again."""
    finished = max((record.seq for record in history if isinstance(record.event, e.CommandFinished)), default=0)
    return sum(isinstance(record.event, e.Committed) and record.seq < finished for record in records)


def sources(files: Files) -> dict[str, str]:
    """The code in /workspace. Where there is too much, what lies nearest to the top comes first."""
    kept: dict[str, str] = {}
    room = MAX_SOURCE_BYTES
    for path, file in sorted(files.items(), key=lambda item: (item[0].count("/"), item[0])):
        wanted = path.startswith("/workspace/") and PurePosixPath(path).suffix in SOURCE_SUFFIXES
        if wanted and file.content and file.size <= room and len(kept) < MAX_SOURCES:
            kept[path.removeprefix("/workspace/")] = file.content.text()
            room -= file.size
    return kept
