"""A task, whichever layout it came from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from orsim.ledger import Ledger
from verifiers.verifier import TaskType as TaskType
from verifiers.verifier import Verifier, digest_of

Direction = Literal["minimize", "maximize"]
Size = Literal["demo", "full"]


class TaskError(Exception):
    """A task cannot be loaded. The message names the file and the cause."""


class Skipped(Struct, frozen=True):
    """A sound task that cannot run here."""

    name: str
    cause: str


class Witness(Struct, frozen=True, forbid_unknown_fields=True):
    """A plan that shows that a hidden fact matters: one that might be delivered by someone who lacks it."""

    case: str
    plan: Any
    without: tuple[str, ...]  # The terms that the fact states.


class Task(Struct, frozen=True, kw_only=True):
    name: str
    source: str  # The bundled name or the absolute folder that loads it again.
    scenario: str
    problem_class: str = ""
    type: TaskType = "static"
    direction: Direction
    size: Size | None = None
    brief: str
    instructions: str = ""  # What its layout's own runner would tell the agent beside the brief.
    ledger: Ledger
    inputs: Mapping[str, bytes]  # What the agent finds under /input, beside the brief.
    mounts: Mapping[str, Path] = {}  # Larger data that it may read, by its path in the sandbox.
    other_data: str = ""  # A digest of the data that it meets besides `inputs`: mounts, and what episodes reveal.
    references: Mapping[str, float | None]  # The expert's objective, for every case.
    groups: Mapping[str, tuple[str, ...]] = {}
    verifier: Verifier
    witnesses: Mapping[str, Witness] = {}  # By fact.
    guessable: bool = False  # Whether it was generated from a seed that could be searched for.

    @property
    def cases(self) -> tuple[str, ...]:
        return tuple(self.references)

    def loss(self, objective: float, reference: float) -> float:
        """How much worse an objective is than the reference, as a fraction of it."""
        return (objective - reference) * (1 if self.direction == "minimize" else -1) / (abs(reference) or 1)

    @property
    def digest(self) -> str:
        """Covers all that an agent meets. The verifier has a digest of its own."""
        met = [self.type, self.direction, self.brief, self.ledger.for_digest(), self.cases]
        return digest_of([*met, self.other_data] if self.other_data else met, self.inputs)
