"""One question and what came of it."""

from msgspec import Struct

from orsim.controller import Withheld


class Selection(Struct, frozen=True):
    """What a selector proposes."""

    facts: tuple[str, ...]
    too_general: bool = False


class Exchange(Struct, frozen=True):
    question: str
    selected: tuple[str, ...]
    disclosed: tuple[str, ...]
    withheld: tuple[Withheld, ...]
    reply: str
    rejected_draft: str | None = None  # A model's wording that failed the grounding check. The agent never saw it.
    ungrounded: tuple[str, ...] = ()  # What that draft added or dropped.
    too_general: bool = False  # The agent was asked to be specific.
    check: int = 1  # The version of the fixed lines and the grounding check that the reply was made under.
