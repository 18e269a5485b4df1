"""Simulates experiments whose true scores are known, and says how often the 95% intervals cover them.

python -m benchmarks.intervals
"""

from collections.abc import Iterator
from functools import cache
from math import comb
from statistics import fmean

import click
import numpy as np

from replays.analysis.bootstrap import Bootstrap, best_quality

# Each task's chance of a feasible plan, as its mean and a way to draw it.
CHANCES = {
    "always": (1.0, lambda random, n: np.ones(n)),
    "never": (0.0, lambda random, n: np.zeros(n)),
    "a coin": (0.5, lambda random, n: np.full(n, 0.5)),
    "mostly passes": (0.9, lambda random, n: random.beta(4.5, 0.5, n)),
    "uniform": (0.5, lambda random, n: random.uniform(size=n)),
    "all or nothing": (0.5, lambda random, n: 1.0 * (random.uniform(size=n) < 0.5)),
    "a few impossible": (0.85, lambda random, n: 1.0 * (random.uniform(size=n) < 0.85)),
}
# And its Q.
QUALITIES = {
    "near the reference": (1.02, lambda random, n: random.normal(1.02, 0.04, n)),
    "skewed": (0.8, lambda random, n: random.beta(2, 0.5, n)),
}


@cache
def clopper_pearson_width(passes: float, tasks: int) -> float:
    """The standard interval that covers, with each task as one trial. Between whole numbers it is interpolated."""
    if (part := passes % 1) > 0:
        return (1 - part) * clopper_pearson_width(passes - part, tasks) + part * clopper_pearson_width(
            passes - part + 1, tasks
        )
    chances = np.linspace(0, 1, 2001)
    masses = np.array([comb(tasks, k) * chances**k * (1 - chances) ** (tasks - k) for k in range(tasks + 1)])
    plausible = (masses[int(passes) :].sum(0) >= 0.025) & (masses[: int(passes) + 1].sum(0) >= 0.025)
    return float(np.ptp(chances[plausible]))


def worst_coverage(tasks: int) -> float:
    """Exactly, over every true pass rate, where each task is played once."""
    bootstrap, chances = Bootstrap(0), np.linspace(0, 1, 1001)
    covered = np.zeros_like(chances)
    for k in range(tasks + 1):
        found = bootstrap.mean([1.0] * k + [0.0] * (tasks - k))
        inside = (found.low <= chances) & (chances <= found.high)
        covered += inside * comb(tasks, k) * chances**k * (1 - chances) ** (tasks - k)
    return float(covered.min())


def simulate(tasks: int, repeats: int, chance: str, quality: str, trials: int) -> dict[str, float]:
    """Each figure's coverage, and the width of Feas's interval as a share of Clopper and Pearson's."""
    random, bootstrap = np.random.RandomState(1), Bootstrap(0)
    (true_f, draw_chance), (true_q, draw_quality) = CHANCES[chance], QUALITIES[quality]
    hits, widths = {"Feas": [], "Q_feas": [], "DAQ": [], "twins": [], "gap": []}, []
    for _ in range(trials):
        chances, q = draw_chance(random, tasks), draw_quality(random, tasks)
        f, twin, weaker = (random.binomial(repeats, share * chances) / repeats for share in (1, 1, 0.7))
        best = best_quality(list(q[f > 0]), 2.0)
        found = {
            "Feas": (feasibility := bootstrap.mean(list(f)), true_f),
            "Q_feas": (bootstrap.ratio(list(f * q), list(f), best), true_q),
            "DAQ": (bootstrap.mean(list(f * q), best), true_f * true_q),
            "twins": (bootstrap.difference(list((f - twin) * q)), 0),
            "gap": (bootstrap.difference(list((f - weaker) * q)), 0.3 * true_f * true_q),
        }
        for name, (estimate, truth) in found.items():
            hits[name].append(estimate.low is None or estimate.low <= truth <= estimate.high)
        widths.append((feasibility.high - feasibility.low, clopper_pearson_width(round(f.sum(), 6), tasks)))
    return {name: fmean(some) for name, some in hits.items()} | {"width": float(np.divide(*np.sum(widths, 0)))}


def rows(sizes: tuple[int, ...], trials: int) -> Iterator[str]:
    for tasks in sizes:
        worlds = [simulate(tasks, r, chance, q, trials) for r in (1, 5) for chance in CHANCES for q in QUALITIES]
        lowest = (f"{name} {min(one[name] for one in worlds):.1%}" for name in worlds[0] if name != "width")
        widths = [one["width"] for one in worlds]
        yield (
            f"{tasks} tasks. Lowest coverage: {', '.join(lowest)}; exactly, at any pass rate, "
            f"{worst_coverage(tasks):.1%}. Width: {min(widths):.0%} to {max(widths):.0%} of Clopper-Pearson's."
        )


@click.command(help=__doc__)
@click.argument("sizes", nargs=-1, type=click.IntRange(2))
@click.option("--trials", default=1000, help="In each of the 28 worlds.")
def main(sizes: tuple[int, ...], trials: int) -> None:
    for row in rows(sizes or (3, 4, 6, 10, 31), trials):
        print(row, flush=True)


if __name__ == "__main__":
    main()
