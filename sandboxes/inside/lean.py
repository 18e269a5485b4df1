"""JSON and small files, for a guest.

Each session has a guest. Importing `json`, `re` and `signal` would add a third to its start-up and its memory, and
`open` makes twice the system calls that these do. The toolbox pins the Python whose C modules are used in their place.
"""

import os
from _json import encode_basestring_ascii, make_encoder, make_scanner
from types import SimpleNamespace

_NUMBERS = {"parse_int": int, "parse_float": float, "parse_constant": float}
_scan = make_scanner(SimpleNamespace(strict=True, object_hook=None, object_pairs_hook=None, **_NUMBERS))  # type: ignore[arg-type]
_encode = make_encoder(None, repr, encode_basestring_ascii, None, ":", ",", False, False, True)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def from_json(text: bytes) -> "Any":
    return _scan(text.decode(), 0)[0]


def to_json(value: object) -> bytes:
    return "".join(_encode(value, 0)).encode()


def read(path: str) -> bytes:
    """A file that cannot be read counts as empty."""
    try:
        file = os.open(path, os.O_RDONLY)
        try:
            return b"".join(iter(lambda: os.read(file, 1 << 14), b""))
        finally:
            os.close(file)
    except OSError:
        return b""


def write(path: str, data: bytes | memoryview) -> None:
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    try:
        while data:
            data = data[os.write(file, data) :]
    finally:
        os.close(file)
