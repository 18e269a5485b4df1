"""The disclosure rule. It is pure, so an audit can run it again over a log."""

from collections.abc import Collection, Iterable
from typing import Literal

from msgspec import Struct

from orsim.ledger import Ledger

PolicyName = Literal["paper", "released"]
Reason = Literal["unknown_fact", "dataset", "external_system", "or_expert", "cap", "budget"]


class Policy(Struct, frozen=True):
    name: PolicyName
    max_questions: int

    @property
    def cap(self) -> int | None:
        """How many new facts beyond the brief one question may draw."""
        return 3 if self.name == "paper" else None

    def admits(self, asked: int) -> bool:
        return asked < self.max_questions


class Withheld(Struct, frozen=True):
    fact: str
    reason: Reason


class Decision(Struct, frozen=True):
    disclosed: tuple[str, ...]
    withheld: tuple[Withheld, ...]


def decide(policy: Policy, ledger: Ledger, told: Collection[str], asked: int, proposal: Iterable[str]) -> Decision:
    """Rule on each proposed fact in order, given the facts `told` so far and how many questions were `asked`."""
    facts = {fact.id: fact for fact in ledger.facts}
    disclosed: list[str] = []
    withheld: list[Withheld] = []
    new = 0
    for name in dict.fromkeys(proposal):
        fact = facts.get(name)
        if fact is None:
            withheld.append(Withheld(name, "unknown_fact"))
        elif fact.owner != "client":
            withheld.append(Withheld(name, fact.owner))
        elif not policy.admits(asked):
            withheld.append(Withheld(name, "budget"))
        elif fact.in_brief or name in told:
            disclosed.append(name)
        elif new == policy.cap:
            withheld.append(Withheld(name, "cap"))
        else:
            disclosed.append(name)
            new += 1
    return Decision(tuple(disclosed), tuple(withheld))
