"""The little that a guest needs of `json`, `contextlib` and `open`.

Each session has a guest, whose start-up and memory would be half as much again with the standard library's wrappers.
So its modules import the C parts (`_json`, `_signal`, `_thread`) of the Python that the toolbox pins.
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


class ignoring:
    """As `contextlib.suppress`."""

    def __init__(self, *kinds: type[Exception]) -> None:
        self._kinds = kinds

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        return isinstance(error, self._kinds)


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
