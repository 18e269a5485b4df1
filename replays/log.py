"""Reads a log, whether its run is over or still being written."""

import logging
import math
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import reduce
from hashlib import sha256
from operator import or_
from pathlib import Path
from typing import Any

import msgspec
import zstandard

from replays.blob import Blob
from replays.chain import APPLICATION_ID, FORMAT_VERSION, GENESIS, link
from replays.events import EVENTS, Event, Record, RunEnded
from replays.log_files import IDENTITY, beside, connect, has_stray_wal, holds_data, lacks_wal, stray

REMEMBERED = 200_000  # Payloads that were found intact. Older ones are checked again if they are named again.
_ROWS = "SELECT seq, at, session, kind, CAST(body AS BLOB), CAST(hash AS BLOB) FROM events"
_open: list[tuple[int, int]] = []  # The device and inode of each log that this process has open.


class LogError(Exception):
    """A file cannot be used as a log."""


class Tampered(LogError):
    """The log is not what was written. `seq` is the first event affected, if any is."""

    def __init__(self, path: Path, seq: int | None, problem: str) -> None:
        super().__init__(f"{path}: {problem}")
        self.seq = seq
        self.problem = problem


class Log:
    """One consistent view of a log: events that a live run adds later are not in it until `refresh`."""

    def __init__(self, path: Path, db: sqlite3.Connection) -> None:
        self.path = path
        self.missing: str | None = None  # Why it may lack its last events.
        self._db = db
        self._decoder = msgspec.json.Decoder(reduce(or_, EVENTS), dec_hook=self._blob)
        self._decompressor = zstandard.ZstdDecompressor()
        self._named: list[str] = []  # The payloads of the event decoded last.
        self._read_ahead_to = 0  # A payload's rowid.
        self.refresh()

    def refresh(self) -> None:
        # Bounding each query by `last`, rather than holding a transaction open, leaves a live writer free.
        row = self._db.execute("SELECT seq, CAST(hash AS BLOB) FROM events ORDER BY seq DESC LIMIT 1").fetchone()
        self.last: int = row[0] if row else 0
        self.head: str = (row[1] if row else GENESIS).hex()

    @property
    def identity(self) -> str:
        """The same for a log and for any earlier or later copy of it."""
        row = self._db.execute(IDENTITY).fetchone()
        return str(row[0]) if row else ""

    def seq_of(self, head: str) -> int | None:
        """The event after which this was the log's head."""
        row = self._db.execute("SELECT seq FROM events WHERE hex(hash) = ? AND seq <= ?", (head.upper(), self.last))
        return next((seq for (seq,) in row), None)

    def records(self, *kinds: type[Event], after: int = 0) -> Iterator[Record]:
        """Events of the given kinds, or of all, in order. The chain is not checked."""
        names = [kind.__name__ for kind in kinds]
        return self._select(after, f"kind IN ({', '.join('?' * len(names))})" if names else "1", *names)

    def session(self, session: str | None, after: int = 0) -> Iterator[Record]:
        """One session's events or, given None, the run's own. The time this takes does not grow with the log."""
        return self._select(after, "session IS ?", session)

    def verified(self) -> Iterator[Record]:
        """Every event in order, each checked with its payloads. Raises `Tampered` at the first that fails."""
        intact, previous = set[str](), GENESIS
        self._read_ahead_to = 0
        rows = self._pages(f"{_ROWS} WHERE seq <= ? AND seq > ? ORDER BY seq LIMIT 512", self.last)
        for expected, (seq, at, session, kind, body, stored) in enumerate(rows, 1):
            if seq != expected:
                raise Tampered(self.path, expected, f"event {expected} was removed")
            previous = link(previous, seq, at, session, kind, body)
            if previous != stored or session == "":
                raise Tampered(self.path, seq, f"event {seq} was edited or is out of order")
            record = Record(seq, at, session, self._decode(seq, body))
            for digest in self._named:
                if digest not in intact and (fate := self._check_payload(digest, intact)):
                    raise Tampered(self.path, seq, f"payload {digest} of event {seq} was {fate}")
            yield record

    def payload(self, digest: str) -> bytes:
        row = self._db.execute("SELECT CAST(data AS BLOB) FROM payloads WHERE digest = ?", (digest,)).fetchone()
        data = self._unpack(digest, row[0]) if row else None
        if data is None:
            raise Tampered(self.path, None, f"payload {digest} was {'edited' if row else 'removed'}")
        return data

    def _select(self, after: int, condition: str, *values: object) -> Iterator[Record]:
        query = f"{_ROWS} WHERE {condition} AND seq <= ? AND seq > ? ORDER BY seq LIMIT 512"
        for seq, at, session, _, body, _ in self._pages(query, *values, self.last, after=after):
            yield Record(seq, at, session, self._decode(seq, body))

    def _pages(self, query: str, *values: object, after: float = -math.inf) -> Iterator[Any]:
        """Rows by their first column. No query stays open, since off WAL that would hold up the writer."""
        while rows := self._db.execute(query, (*values, after)).fetchall():
            yield from rows
            after = rows[-1][0]

    def _decode(self, seq: int, body: bytes) -> Event:
        self._named = []
        try:
            event: Event = self._decoder.decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            if self._is_chained(seq):
                raise LogError(f"{self.path}: event {seq} needs a later release of or-arena ({error})") from None
            raise Tampered(self.path, seq, f"event {seq} cannot be read: {error}") from None
        return event

    def _is_chained(self, seq: int) -> bool:
        *before, (*columns, stored) = self._db.execute(f"{_ROWS} WHERE seq IN (?, ?) ORDER BY seq", (seq - 1, seq))
        return bool(link(before[0][-1] if before else GENESIS, *columns) == stored)

    def _blob(self, _: type, digest: Any) -> Blob:
        self._named.append(str(digest))
        return Blob(str(digest), self.payload)

    def _check_payload(self, digest: str, intact: set[str]) -> str | None:
        """What is wrong with it, if anything. Those stored after it are named next, so they join `intact` now."""
        if not (row := self._db.execute("SELECT rowid FROM payloads WHERE digest = ?", (digest,)).fetchone()):
            return "removed"
        if len(intact) > REMEMBERED:
            intact.clear()
        query = "SELECT rowid, digest, CAST(data AS BLOB) FROM payloads WHERE rowid >= ? ORDER BY rowid LIMIT ?"
        rows = self._db.execute(query, (row[0], 64 if row[0] > self._read_ahead_to else 1)).fetchall()
        intact.update([name for _, name, packed in rows if self._unpack(name, packed) is not None])
        self._read_ahead_to = max(self._read_ahead_to, rows[-1][0])
        return None if digest in intact else "edited"

    def _unpack(self, digest: str, packed: bytes) -> bytes | None:
        try:
            data = self._decompressor.decompress(packed, allow_extra_data=False)
        except (zstandard.ZstdError, MemoryError):
            return None
        return data if sha256(data).hexdigest() == digest else None


@contextmanager
def open_log(file: str | Path) -> Iterator[Log]:
    if not (path := Path(file)).is_file():
        raise LogError(f"{path}: no such file")
    try:
        with _connected(path) as (db, parted):
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise LogError(f"{path}: not an arena log")
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
                raise LogError(f"{path}: log format {version} needs a newer or-arena; this one reads {FORMAT_VERSION}")
            log = Log(path, db)
            if parted and not any(log.records(RunEnded, after=log.last - 1)):
                log.missing = f"part of the log is missing, since it was being written and {path.name}-wal is not here"
                logging.getLogger(__name__).warning("%s: %s", path, log.missing)
            yield log
    except sqlite3.Error as error:
        raise LogError(f"{path}: not a readable arena log ({error})") from None


@contextmanager
def _connected(path: Path) -> Iterator[tuple[sqlite3.Connection, bool]]:
    """Also gives whether the log has been parted from its -wal file."""
    status = path.stat()
    file = status.st_dev, status.st_ino
    try:
        # Only if it is not open, since a look at the file drops the locks that SQLite holds on it for this process.
        parted = file not in _open and lacks_wal(path)
        if file not in _open and has_stray_wal(path):
            raise LogError(stray(beside(path, "-wal")))
    except OSError as error:
        raise LogError(f"{path}: {error.strerror}") from None
    # The usual way would make an empty -wal file for a parted log, and could not undo a commit that was cut short.
    how = "immutable=1" if parted else "mode=rw" if holds_data(beside(path, "-journal")) else "mode=ro"
    with closing(connect(path, how)) as db:
        _open.append(file)
        try:
            yield db, parted
        finally:
            _open.remove(file)
