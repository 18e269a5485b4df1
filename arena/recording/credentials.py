"""Settings are logged, and logs are shared. So settings that hold a credential are refused."""

import re
from collections.abc import Iterator, Sequence

import msgspec

from arena.errors import UsageError
from replays.settings import Settings

# Where a parameter's path, such as `extra_headers.Authorization`, says that its value is a credential.
NAMED = re.compile(
    r"\.parameters\b.*(headers\..*|\.key|\.token|(api|access|auth|bearer|session).?(key|token)|authorization|secret|password)$",
    re.IGNORECASE,
)
SHAPED = re.compile(r"(?<![\w-])((sk|xai|gsk)[-_][\w-]{20}|AIza[\w-]{30}|Bearer [\w.-]{20})")


def refuse_credentials(settings: Settings, keys: Sequence[bytes]) -> None:
    """`keys` are those known to be in use. Others are told by their name or their shape."""
    for path, text in _texts(msgspec.to_builtins(settings), "settings"):
        if NAMED.search(path) or SHAPED.search(text) or any(key.decode(errors="replace") in text for key in keys):
            raise UsageError(
                f"settings are logged, so they may not hold a key, as {path.partition('.')[2]} does. "
                "Name its environment variable in the model's key_variable, and the arena adds it to each call"
            )


def _texts(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for name, part in value.items():
            yield "a.name", str(name)
            yield from _texts(part, f"{path}.{name}")
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _texts(part, path)
