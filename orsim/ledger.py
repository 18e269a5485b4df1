"""What the client knows, and who owns each piece of it."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import product
from typing import Any, Literal

from msgspec import Struct, structs, to_builtins

Owner = Literal["client", "dataset", "external_system", "or_expert"]


class Cue(Struct, frozen=True, forbid_unknown_fields=True):
    """The place in the visible material that would make a careful consultant ask for a hidden fact."""

    file: str  # brief.md, or a file's path in /input or in a case's folder.
    shows: str  # Text that stands in that file.
    why: str  # What is to be noticed there.
    seen_by: Literal["reading", "analysis", "planning"] = "reading"


class Fact(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    text: str
    description: str = ""  # The topic, without the answer.
    owner: Owner = "client"
    in_brief: bool = False
    rules: tuple[str, ...] = ()  # The verifier's rules that this fact explains.
    objective: tuple[str, ...] = ()  # The terms of the objective that it explains.
    questions: tuple[str, ...] = ()  # Examples of questions that it answers.
    follows: str | None = None  # The fact of which this is an exception or a detail.
    cue: Cue | None = None

    def __post_init__(self) -> None:
        if self.owner == "client" and not self.text.strip():
            raise ValueError(f"fact {self.id!r} belongs to the client but has no text")

    @property
    def hidden(self) -> bool:
        """Whether the agent can learn it only by asking."""
        return self.owner == "client" and not self.in_brief

    @property
    def required(self) -> bool:
        """Whether it must be asked for: it is hidden, and not to know it can cost a score."""
        return self.hidden and bool(self.rules or self.objective)


class Amendment(Struct, frozen=True, forbid_unknown_fields=True):
    """A change of mind: from some point on, a fact has a new text."""

    fact: str
    text: str
    round: int | None = None  # It takes effect as this round opens or, with none, after the first complete candidate.


class Ledger(Struct, frozen=True, forbid_unknown_fields=True):
    facts: tuple[Fact, ...]
    amendments: tuple[Amendment, ...] = ()
    persona: str = ""
    refusals: dict[str, str] = {}  # The task's own wording, keyed by owner, "unknown" or "too_general".
    unanswered: tuple[str, ...] = ()  # Examples of questions that no fact answers.

    def __post_init__(self) -> None:
        for kind, ids in ("fact", [f.id for f in self.facts]), ("amendment of", [a.fact for a in self.amendments]):
            if repeated := [name for name, count in Counter(ids).items() if count > 1]:
                raise ValueError(f"{kind} {repeated[0]!r} appears more than once")
        owned = {fact.id for fact in self.facts if fact.owner == "client"}
        for fact in self.facts:
            if fact.follows is not None and fact.follows not in owned - {fact.id}:
                raise ValueError(f"fact {fact.id!r} follows {fact.follows!r}, which is no other fact of the client's")
        for amendment in self.amendments:
            if amendment.fact not in owned:
                raise ValueError(f"an amendment names {amendment.fact!r}, which is not one of the client's facts")

    @property
    def wording(self) -> str:
        return "\n".join(f"{fact.description} {fact.text}" for fact in self.facts)

    @property
    def objectives(self) -> list[Fact]:
        """The facts that explain the objective. The first is its headline."""
        return [fact for fact in self.facts if fact.objective and fact.owner == "client"]

    def for_digest(self) -> dict[str, Any]:
        """Fields that release 0.1.0 lacked count only where they are used, so that its runs can be resumed."""
        plain: dict[str, Any] = to_builtins(self)
        for fact, field in product(plain["facts"], ("questions", "follows", "cue")):
            if not fact[field]:
                del fact[field]
        return {key: value for key, value in plain.items() if value or key != "unanswered"}

    def named(self, names: Iterable[str]) -> list[Fact]:
        facts = {fact.id: fact for fact in self.facts}
        return [facts[name] for name in names]

    def amended(self, facts: Collection[str]) -> "Ledger":
        """The ledger as it stands once the amendments to these facts have taken effect."""
        texts = {amendment.fact: amendment.text for amendment in self.amendments if amendment.fact in facts}
        current = tuple(structs.replace(fact, text=texts.get(fact.id, fact.text)) for fact in self.facts)
        return structs.replace(self, facts=current)
