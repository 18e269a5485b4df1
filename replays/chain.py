"""How events lie in a log file, and the hash chain that binds them."""

from hashlib import sha256

APPLICATION_ID = int.from_bytes(b"ORAR")
FORMAT_VERSION = 1
GENESIS = bytes(32)

_APPEND_ONLY = "".join(
    f"CREATE TRIGGER {table}_no_{verb} BEFORE {verb} ON {table} BEGIN SELECT RAISE(ABORT, 'append-only'); END;"
    for table in ("events", "payloads")
    for verb in ("update", "delete")
)

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE events (
    seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, session TEXT, kind TEXT NOT NULL,
    body TEXT NOT NULL, hash BLOB NOT NULL
);
CREATE INDEX events_by_session ON events (session);
CREATE TABLE payloads (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
{_APPEND_ONLY}
"""


def link(previous: bytes, seq: int, at: int, session: str | None, kind: str, body: bytes) -> bytes:
    """An event's hash. It covers every column of its row, and the hash of the row before."""
    return sha256(previous + f"{seq}\n{at}\n{session or ''}\n{kind}\n".encode() + body).digest()
