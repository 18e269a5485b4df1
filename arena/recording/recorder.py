"""The log's one writer. Events that arrive while a commit is under way share the next one."""

import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path

import aiosqlite
import msgspec
import trio
import zstandard

from arena.errors import WriteFailed
from arena.recording.file_system import is_local, new_log_file, sole_writer
from arena.scopes import background
from replays.blob import Blob
from replays.chain import GENESIS, SCHEMA, link
from replays.events import Event, Record
from replays.log import LogError, open_log
from sandboxes.bridge import on_asyncio

Row = tuple[object, ...]
Batch = list[tuple[str, Sequence[Row]]]

_ADD_PAYLOAD = "INSERT INTO payloads SELECT ?, zstd(?) WHERE NOT EXISTS (SELECT 1 FROM payloads WHERE digest = ?)"
_ADD_EVENT = "INSERT INTO events VALUES (?, ?, ?, ?, CAST(? AS TEXT), ?)"


class Recorder:
    def __init__(self, path: Path, last: int, head: str) -> None:
        self.path = path
        self.observers: list[Callable[[Record], None]] = []
        self._seq = self._durable = self._found = last
        self._head = bytes.fromhex(head)
        self._rows: list[Row] = []
        self._payloads: dict[str, bytes] = {}
        self._encoder = msgspec.json.Encoder(enc_hook=self._store)
        self._work = trio.Event()
        self._committed = trio.Event()

    @property
    def head(self) -> str:
        return self._head.hex()

    def note(self, session: str | None, event: Event, at: int | None = None) -> Record:
        """Append an event. Those noted with no `await` between them are committed together or not at all."""
        record = Record(self._seq + 1, at or time.time_ns() // 1_000_000, session, event)
        body = self._encoder.encode(event)
        # One event that cannot be read back would make the whole log unreadable.
        msgspec.json.decode(body, type=type(event), dec_hook=lambda _, digest: Blob(digest, self._payloads.__getitem__))
        columns = (record.seq, record.at, session, type(event).__name__, body)
        self._seq, self._head = record.seq, link(self._head, *columns)
        self._rows.append((*columns, self._head))
        self._work.set()
        for observe in self.observers:
            observe(record)
        return record

    async def flush(self) -> None:
        """Wait until all that has been noted is on disk."""
        wanted = self._seq
        while self._durable < wanted:
            await self._committed.wait()

    def take(self) -> Batch:
        """The statements that write what has been noted since they were last taken."""
        payloads = [(digest, data, digest) for digest, data in self._payloads.items()]
        rows, self._rows, self._payloads = self._rows, [], {}
        return [(statement, some) for statement, some in ((_ADD_PAYLOAD, payloads), (_ADD_EVENT, rows)) if some]

    def _store(self, blob: Blob) -> str:
        self._payloads[blob.digest] = blob.read()
        return blob.digest

    async def keep_writing(self, db: aiosqlite.Connection) -> None:
        """Commit until cancelled, and then commit what is left."""
        try:
            while True:
                await self._work.wait()
                await self._commit(db)
        except trio.Cancelled:
            await self._commit(db)
            raise

    async def _commit(self, db: aiosqlite.Connection) -> None:
        batch, last, self._work = self.take(), self._seq, trio.Event()
        try:
            with trio.CancelScope(shield=True):
                await on_asyncio(_insert(db, batch, checkpoint=self._durable == self._found))
        except sqlite3.Error as error:
            raise WriteFailed(f"{self.path}: cannot write the log: {error}") from None
        self._durable = last
        self._committed.set()
        self._committed = trio.Event()


def create_log(path: Path, opening: Iterable[tuple[str | None, Event]], copied: Iterable[Record] = ()) -> None:
    """Write a new log with its first events in one go, so that any log which exists can be resumed."""
    recorder = Recorder(path, 0, GENESIS.hex())
    for session, event in opening:
        recorder.note(session, event)
    for record in copied:
        recorder.note(record.session, record.event, record.at)
    try:
        with new_log_file(path) as draft, closing(sqlite3.connect(draft)) as db:
            db.create_function("zstd", 1, zstandard.compress)
            db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {SCHEMA}")
            for statement, rows in recorder.take():
                db.executemany(statement, rows)
            db.commit()
    except (OSError, sqlite3.Error) as error:
        raise LogError(f"{path}: cannot create the log: {getattr(error, 'strerror', error)}") from None


@asynccontextmanager
async def open_recorder(path: Path, read: Callable[[Record], None] = lambda _: None) -> AsyncIterator[Recorder]:
    """Append to an existing log, whose events `read` is given first.

    If it cannot be written, the block is cancelled and `WriteFailed` is raised.
    """
    with ExitStack() as reading:
        log = reading.enter_context(open_log(path))  # Refuses a stray side file, before anything could write it in.
        if log.missing:
            raise LogError(f"{path}: {log.missing}. To go on without it, put an empty file in its place")
        with sole_writer(path):
            log.refresh()
            recorder = Recorder(path, log.last, log.head)
            for record in log.verified():  # Before a connection that could make any damage last.
                read(record)
            db = await on_asyncio(_connect(path))
            try:
                async with background() as tasks:
                    tasks.start_soon(recorder.keep_writing, db)
                    yield recorder
            finally:
                reading.close()  # Or the log could not become one file.
                with trio.CancelScope(shield=True):
                    await on_asyncio(_close(db))


async def _connect(path: Path) -> aiosqlite.Connection:
    """WAL needs readers to share memory with the writer. Where other machines may read, a journal takes its place."""
    mode = "WAL" if is_local(path) else "TRUNCATE"
    db = await aiosqlite.connect(path, timeout=60)
    try:
        await db.create_function("zstd", 1, zstandard.ZstdCompressor().compress)  # Runs on the database's thread.
        await db.executescript(f"PRAGMA journal_mode = {mode}; PRAGMA synchronous = FULL; PRAGMA user_version;")
    except sqlite3.Error as error:
        await db.close()
        raise WriteFailed(f"{path}: cannot write the log: {error}") from None
    return db


async def _insert(db: aiosqlite.Connection, batch: Batch, checkpoint: bool) -> None:
    for statement, rows in batch:
        await db.executemany(statement, rows)
    await db.commit()
    if checkpoint:  # So that the main file alone never passes for a run that has ended.
        await db.executescript("PRAGMA wal_checkpoint(PASSIVE)")


async def _close(db: aiosqlite.Connection) -> None:
    with suppress(sqlite3.Error):  # A reader may have it open. The log is whole either way.
        await db.rollback()
        await db.executescript("PRAGMA busy_timeout = 2000; PRAGMA wal_checkpoint(FULL); PRAGMA journal_mode = DELETE;")
    await db.close()
