"""Reads a log, whether its run is over or still being written."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from hashlib import sha256
from operator import or_
from pathlib import Path
from typing import Any

import msgspec
import zstandard

from replays.blob import Blob
from replays.chain import APPLICATION_ID, FORMAT_VERSION, GENESIS, link
from replays.events import EVENTS, Event, Record

_ROWS = "SELECT seq, at, session, kind, CAST(body AS BLOB), CAST(hash AS BLOB) FROM events"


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
        self._db = db
        self._decoder = msgspec.json.Decoder(reduce(or_, EVENTS), dec_hook=self._blob)
        self._decompressor = zstandard.ZstdDecompressor()
        self._named: list[str] = []  # The payloads of the event decoded last.
        self.refresh()

    def refresh(self) -> None:
        # Bounding each query by `last`, rather than holding a transaction open, leaves a live writer free.
        row = self._db.execute("SELECT seq, CAST(hash AS BLOB) FROM events ORDER BY seq DESC LIMIT 1").fetchone()
        self.last: int = row[0] if row else 0
        self.head: str = (row[1] if row else GENESIS).hex()

    @property
    def identity(self) -> str:
        """The same for a log and for any earlier or later copy of it."""
        row = self._db.execute("SELECT hex(hash) FROM events WHERE seq = 1").fetchone()
        return str(row[0]) if row else ""

    def seq_of(self, head: str) -> int | None:
        """The event after which this was the log's head."""
        row = self._db.execute("SELECT seq FROM events WHERE hex(hash) = ? AND seq <= ?", (head.upper(), self.last))
        return next((seq for (seq,) in row), None)

    def records(self, *kinds: type[Event], after: int = 0) -> Iterator[Record]:
        """Events of the given kinds, or of all, in order. The chain is not checked."""
        names = [kind.__name__ for kind in kinds or EVENTS]
        return self._select(f"seq > ? AND kind IN ({', '.join('?' * len(names))})", after, *names)

    def session(self, session: str | None, after: int = 0) -> Iterator[Record]:
        """One session's events or, given None, the run's own. The time this takes does not grow with the log."""
        return self._select("session IS ? AND seq > ?", session, after)

    def verified(self) -> Iterator[Record]:
        """Every event in order, each checked with its payloads. Raises `Tampered` at the first that fails."""
        intact, damaged = self._check_payloads()
        previous = GENESIS
        rows = self._db.execute(f"{_ROWS} WHERE seq <= ? ORDER BY seq", (self.last,))
        for expected, (seq, at, session, kind, body, stored) in enumerate(rows, 1):
            if seq != expected:
                raise Tampered(self.path, expected, f"event {expected} was removed")
            previous = link(previous, seq, at, session, kind, body)
            if previous != stored or session == "":
                raise Tampered(self.path, seq, f"event {seq} was edited or is out of order")
            record = Record(seq, at, session, self._decode(seq, body))
            for digest in self._named:
                if digest not in intact:
                    fate = "edited" if digest in damaged else "removed"
                    raise Tampered(self.path, seq, f"payload {digest} of event {seq} was {fate}")
            yield record

    def payload(self, digest: str) -> bytes:
        row = self._db.execute("SELECT CAST(data AS BLOB) FROM payloads WHERE digest = ?", (digest,)).fetchone()
        data = self._unpack(digest, row[0]) if row else None
        if data is None:
            raise Tampered(self.path, None, f"payload {digest} was {'edited' if row else 'removed'}")
        return data

    def _select(self, condition: str, *values: object) -> Iterator[Record]:
        query = f"{_ROWS} WHERE {condition} AND seq <= ? ORDER BY seq"
        for seq, at, session, _, body, _ in self._db.execute(query, (*values, self.last)):
            yield Record(seq, at, session, self._decode(seq, body))

    def _decode(self, seq: int, body: bytes) -> Event:
        self._named = []
        try:
            event: Event = self._decoder.decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Tampered(self.path, seq, f"event {seq} cannot be read: {error}") from None
        return event

    def _blob(self, _: type, digest: Any) -> Blob:
        self._named.append(str(digest))
        return Blob(str(digest), self.payload)

    def _check_payloads(self) -> tuple[set[str], set[str]]:
        intact: set[str] = set()
        damaged: set[str] = set()
        for digest, packed in self._db.execute("SELECT digest, CAST(data AS BLOB) FROM payloads"):
            (damaged if self._unpack(digest, packed) is None else intact).add(digest)
        return intact, damaged

    def _unpack(self, digest: str, packed: bytes) -> bytes | None:
        try:
            data = self._decompressor.decompress(packed, allow_extra_data=False)
        except (zstandard.ZstdError, MemoryError):
            return None
        return data if sha256(data).hexdigest() == digest else None


@contextmanager
def open_log(path: Path) -> Iterator[Log]:
    if not path.is_file():
        raise LogError(f"{path}: no such file")
    db = None
    try:
        db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise LogError(f"{path}: not an arena log")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
            raise LogError(f"{path}: log format {version} needs a newer or-arena; this one reads {FORMAT_VERSION}")
        yield Log(path, db)
    except sqlite3.Error as error:
        raise LogError(f"{path}: not a readable arena log ({error})") from None
    finally:
        if db:
            db.close()
