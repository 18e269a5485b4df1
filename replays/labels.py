"""What a model or a person can say of a session. These types are part of the log's format.

A label is one source's whole finding on one aspect of a session, so an empty one means "looked, and found none", and
a later one replaces it. Events are cited by their `seq`.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from verifiers.verdict import Category

LETTERS = "HCAEU"
Grade = Literal[1, 2, 3]
Citations = Annotated[tuple[int, ...], Meta(min_length=1)]


class Step(Struct, frozen=True):
    grade: Grade
    events: Citations


class Chain(Struct, frozen=True):
    """A research opportunity, and the steps taken from it: those of H, C, A, E and U, up to the first one missing."""

    opportunity: int
    steps: Annotated[tuple[Step, ...], Meta(max_length=len(LETTERS))] = ()
    note: str = ""


class Mistake(Struct, frozen=True):
    category: Category
    events: Citations
    note: str = ""


class Miss(Struct, frozen=True):
    """A question that asked for a fact which the selector did not pick."""

    fact: str
    question: int
    note: str = ""


class Aspect(Struct, frozen=True, tag=True, tag_field="kind"):
    pass


class Chains(Aspect, frozen=True):
    found: tuple[Chain, ...]


class Mistakes(Aspect, frozen=True):
    found: tuple[Mistake, ...]


class Misses(Aspect, frozen=True):
    found: tuple[Miss, ...]


class Progress(Aspect, frozen=True):
    """What one part of a long transcript added. It lets the reading resume, and no analysis counts it."""

    through: int
    chains: tuple[Chain, ...]
    mistakes: tuple[Mistake, ...]


Label = Chains | Mistakes | Misses | Progress
