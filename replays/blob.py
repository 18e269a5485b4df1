"""Payloads: bytes that an event names by their hash, and that a log stores once."""

from collections.abc import Callable
from hashlib import sha256


class Blob:
    __slots__ = ("_fetch", "digest")

    def __init__(self, digest: str, fetch: Callable[[str], bytes]) -> None:
        self.digest = digest
        self._fetch = fetch

    @classmethod
    def of(cls, content: bytes | str) -> "Blob":
        data = content.encode() if isinstance(content, str) else content
        return cls(sha256(data).hexdigest(), lambda _: data)

    def read(self) -> bytes:
        return self._fetch(self.digest)

    def text(self) -> str:
        return self.read().decode(errors="replace")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blob) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"Blob({self.digest[:12]})"
