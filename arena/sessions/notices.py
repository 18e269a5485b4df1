"""Notices of requirements that change. No rule is enforced that the agent was not sent.

A notice falls due as its round opens or, with no round, at the first of: a real plan for every case, three quarters of
any budget, and the agent's attempt to finish. It is written to a file at once. A model has been sent it only when it
stands in a request that the model has answered, and the session does not end before that.
"""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from arena.models.wire import encode
from orsim.client import notice
from orsim.ledger import Ledger
from replays.blob import Blob
from replays.events import FactAmended, Record
from sandboxes.sandbox import File

NOTICES = "/input/notices.md"
SHORTEST_PROGRAM = 200  # Characters.


class Notices:
    def __init__(self, ledger: Ledger, history: Sequence[Record]) -> None:
        self._amendments = ledger.amendments
        self.given = {one.event.fact: one.event.notice for one in history if isinstance(one.event, FactAmended)}
        self.sent: set[str] = set()  # Those in the last request that the model answered.
        self.handed: set[str] = set()  # Those that a program has been given, as by `commit_period`.

    @property
    def unsent(self) -> list[str]:
        return [text for text in self.given.values() if text not in self.sent]

    def pending(self, round: int | None = None) -> list[FactAmended]:
        """What will be due as `round` opens or, with None, at a first delivery."""
        due = (one for one in self._amendments if one.round == round and one.fact not in self.given)
        return [FactAmended(one.fact, notice(one)) for one in due]

    def absent_from(self, messages: Sequence[bytes]) -> list[str]:
        spelt = {text: encode(text)[1:-1] for text in self.given.values()}
        return [text for text in spelt if not any(spelt[text] in message for message in reversed(messages))]

    def hand_over(self) -> list[str]:
        """Those that a program has had by no way yet."""
        fresh = [text for text in self.unsent if text not in self.handed]
        self.handed.update(fresh)
        return fresh

    def answered(self, messages: Sequence[bytes]) -> None:
        self.sent = {*self.given.values()} - {*self.absent_from(messages)}

    def after(self, instructions: str) -> str:
        return "\n".join([instructions, *self.given.values(), ""]) if self.given else instructions

    def file(self) -> dict[str, File]:
        return {NOTICES: File("\n\n".join(self.given.values()).encode() + b"\n", 0o444)} if self.given else {}


@lru_cache(64)
def is_real(plan: Blob) -> bool:
    """Whether it is more than a placeholder. The verifier is not asked, since the notice would then leak a verdict."""
    try:
        parsed = json.loads(plan.read())
        if not isinstance(parsed, dict):
            return isinstance(parsed, list) and _holds_something(parsed)
        numbers = [part for part in parsed.values() if isinstance(part, int | float) and part]
        return len(numbers) > 2 or any(
            len(part) >= SHORTEST_PROGRAM
            if isinstance(part, str)
            else isinstance(part, dict | list) and _holds_something(part)
            for part in parsed.values()
        )
    except (ValueError, RecursionError):
        return False


def _holds_something(part: Any) -> bool:
    if isinstance(part, dict | list):
        return any(map(_holds_something, part.values() if isinstance(part, dict) else part))
    return bool(part)
