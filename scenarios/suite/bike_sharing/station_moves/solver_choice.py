"""Choosing among options that draw on shared limits: exactly, by rounding, or the best first."""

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
    shares = model.relax().values[: len(options)]
    if any(1e-9 < share < 1 - 1e-9 for share in shares):
        shares = model.solve(nodes=10, gap=0.003).values
    return [option for option, share in zip(options, shares, strict=False) if share > 0.5]


def rounded(options: Sequence[Option], limits: Limits) -> list[Option]:
    """First what the linear relaxation takes most of, and then the best of the rest."""
    shares = packing(options, limits).relax().values if options else []
    ranked = sorted(zip(shares, options, strict=True), key=lambda pair: (-pair[0], pair[1].cost))
    return _fitting([one for share, one in ranked if share > 0.5 or one.cost < 0], limits)


def best_first(options: Sequence[Option], limits: Limits) -> list[Option]:
    return _fitting(sorted((one for one in options if one.cost < 0), key=lambda one: one.cost), limits)


def _fitting(ranked: list[Option], limits: Limits) -> list[Option]:
    """In two passes, since what is collected in the first may supply the second."""
    used, chosen = Counter[str](), []
    for option in ranked * 2:
        if all(used[name] + amount <= limits.get(name, 1) for name, amount in option.uses.items()):
            used.update(option.uses)
            chosen.append(option)
    return chosen
