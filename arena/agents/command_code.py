"""A copy of an agent's folder: the same for every session, readable by the sandbox's user, and with no secret in it."""

import re
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path

import scenarios
from arena.agents.secret_finder import SecretFinder
from arena.errors import UsageError
from replays.chain import APPLICATION_ID
from sandboxes.cache import built, cache_folder
from scenarios.task import Task

MAX_BYTES = 2 << 30
MAX_ENTRIES = 200_000
MADE_OF_A_LOG = re.compile(
    rb'<!doctype html>.*<title>or-arena report|\{"seq":1,.*"kind":"RunStarted"|\{\s*"schema_version": "ATIF-', re.DOTALL
)


def frozen_copy(folder: Path, tasks: Sequence[Task], secrets: Sequence[bytes]) -> tuple[Path, str]:
    """The copy, and a digest of its content. It blocks."""
    folder = folder.resolve()
    own_tasks = [Path(task.source) for task in tasks if Path(task.source).is_absolute()]
    for hidden in Path(scenarios.__file__).parent, cache_folder(), *own_tasks:
        if hidden.resolve().is_relative_to(folder):
            raise UsageError(f"{folder}: it holds {hidden}, which an agent may not see; mount the agent's code alone")
    try:
        paths = _within_limits(folder)
        digest = _digest(folder, paths, SecretFinder(tasks, secrets))
        return built(f"agent-{digest[:16]}", partial(_copy, folder, paths)) / "code", digest
    except OSError as error:
        raise UsageError(f"{error.filename or folder}: {error.strerror}") from None


def _within_limits(folder: Path) -> list[Path]:
    paths, size = [], 0
    for path in _walk(folder):
        paths.append(path)
        if (size := size + path.lstat().st_size) > MAX_BYTES or len(paths) > MAX_ENTRIES:
            raise UsageError(f"{folder}: an agent's code is at most {MAX_BYTES >> 30} GiB in {MAX_ENTRIES:,} files")
    return paths


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_symlink() or (path.is_file() and not _is_log(path)):
            yield path
        elif path.is_dir() and path.name != ".git":
            yield path
            yield from _walk(path)


def _is_log(path: Path) -> bool:
    """A run's log holds the hidden facts, so it is left out, as are its side files, reports and exports."""
    path = path.with_name(path.name.removesuffix("-wal").removesuffix("-shm") or path.name)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(1024)
    if header.startswith(b"SQLite"):
        return int.from_bytes(header[68:72]) == APPLICATION_ID
    return bool(MADE_OF_A_LOG.match(header))


def _digest(folder: Path, paths: Sequence[Path], secrets: SecretFinder) -> str:
    digest = sha256()
    for path in paths:
        content = bytes(path.readlink()) if path.is_symlink() else b"" if path.is_dir() else path.read_bytes()
        if secret := secrets.found_in(content):
            raise UsageError(f"{path}: it holds {secret}, which must stay out of the sandbox")
        digest.update(b"%b\0%d %d\0" % (bytes(path.relative_to(folder)), path.lstat().st_mode, len(content)) + content)
    return digest.hexdigest()


def _copy(folder: Path, paths: Sequence[Path], into: Path) -> None:
    into.chmod(0o700)  # What lies within is open to all, and must not be so to the host's other users.
    for path in folder, *paths:
        copy = into / "code" / path.relative_to(folder)
        if path.is_dir() and not path.is_symlink():
            copy.mkdir()
        else:
            shutil.copyfile(path, copy, follow_symlinks=False)
        if not path.is_symlink():
            copy.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
