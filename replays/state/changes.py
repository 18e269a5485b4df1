"""Which changes of settings would make later sessions incomparable with earlier ones."""

from collections.abc import Collection, Iterator
from typing import Any

import msgspec

from replays.settings import Section, Settings

# These say what is played, where, and for how much in all. Any other setting is a condition of every session.
FREE = {"tasks", "entrants", "repeats", "references", "concurrency", "sandbox", "launcher"}
FREE |= {"limits.max_run_cost", "limits.max_attempts"}
FOR_THE_RECORD = ("model.endpoint", "model.price", "model.price_listed")


def changed_conditions(old: Settings, new: Settings) -> Iterator[str]:
    return differences(old, new, FREE)


def differences(old: Section, new: Section, ignored: Collection[str] = ()) -> Iterator[str]:
    """A sentence for each key that differs."""
    return (f"{key} is {shown(was)} in the log and {shown(now)} now" for key, was, now in changes(old, new, ignored))


def changes(old: object, new: object, ignored: Collection[str]) -> Iterator[tuple[str, Any, Any]]:
    """Each key that differs, with both its values."""

    def compare(key: str, was: Any, now: Any) -> Iterator[tuple[str, Any, Any]]:
        if was == now or key in ignored or key.endswith(FOR_THE_RECORD):
            return
        if isinstance(was, dict) and isinstance(now, dict):
            for name in was | now:
                yield from compare(f"{key}.{name}".lstrip("."), was.get(name), now.get(name))
        else:
            yield key, was, now

    # By way of JSON, as the log holds them: there a tuple and a list are alike.
    return compare("", *(msgspec.json.decode(msgspec.json.encode(section)) for section in (old, new)))


def shown(value: object) -> str:
    return "unset" if value is None else msgspec.json.encode(value).decode()
