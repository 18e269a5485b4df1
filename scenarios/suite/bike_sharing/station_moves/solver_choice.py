"""Choosing among options that draw on shared limits: exactly, or the best first."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scenarios.suite.inside.mip import Model

Limits = Mapping[str, float]
"""Anything without a limit here can be used once."""


class Option(NamedTuple):
    cost: float  # Above that of doing nothing.
    uses: dict[str, float]
    changes: dict[str, int]
    valet: bool = False


def packing(options: Sequence[Option], limits: Limits) -> Model:
    """A variable for each option, and first a row for each limit, in their order."""
    model, rows = Model(), defaultdict[str, list[tuple[int, float]]](list, {name: [] for name in limits})
    for option in options:
        chosen = model.variable(option.cost)
        for name, amount in option.uses.items():
            rows[name].append((chosen, amount))
    for name, row in rows.items():
        model.limit(row, most=limits.get(name, 1))
    return model


def cheapest(options: Sequence[Option], limits: Limits) -> list[Option]:
    return taken(options, packing(options, limits)) if options else []


def taken(options: Sequence[Option], model: Model) -> list[Option]:
    found = model.solve(nodes=10, gap=0.003)
    return [option for option, value in zip(options, found.values, strict=False) if value > 0.5]


def best_first(options: Sequence[Option], limits: Limits) -> list[Option]:
    """In two passes, since what is collected in the first may supply the second."""
    used, chosen = Counter[str](), []
    for option in sorted((one for one in options if one.cost < 0), key=lambda one: one.cost) * 2:
        if all(used[name] + amount <= limits.get(name, 1) for name, amount in option.uses.items()):
            used.update(option.uses)
            chosen.append(option)
    return chosen
