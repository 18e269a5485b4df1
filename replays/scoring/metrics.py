"""The paper's arithmetic. docs/scoring.md gives the definitions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean, mean, stdev

from msgspec import Struct

ALPHAS = tuple(tenths / 10 for tenths in range(10, 31))
TIE = 1e-9


class Trial(Struct, frozen=True):
    """One scored session."""

    task: str
    feasible: bool
    z: float | None  # Q if feasible and 0 if not. None where the task has no reference.


def mean_over(cases: Iterable[str], objectives: Mapping[str, float | None]) -> float | None:
    """J for these cases, if every one of them has an objective."""
    values = [objectives[case] for case in cases]
    return None if None in values else mean(value for value in values if value is not None)


def quality(objective: float, reference: float, minimize: bool, cap: float) -> float:
    if reference < 0:  # A profit stored as a negative cost, or the reverse.
        return quality(-objective, -reference, not minimize, cap)
    if reference == 0:
        return 1.0 if abs(objective) <= TIE else cap if (objective < 0) == minimize else 0.0
    if minimize:
        return min(cap, reference / objective) if objective > 0 else cap
    return min(cap, max(0.0, objective / reference))


def by_task(trials: Iterable[Trial], value: Callable[[Trial], float | None]) -> dict[str, list[float]]:
    values = defaultdict(list)
    for trial in trials:
        if (number := value(trial)) is not None:
            values[trial.task].append(number)
    return values


def task_mean(trials: Iterable[Trial], value: Callable[[Trial], float | None]) -> float | None:
    """Tasks weigh the same, however many repeats each has."""
    tasks = by_task(trials, value).values()
    return fmean(map(fmean, tasks)) if tasks else None


def feasibility(trials: Iterable[Trial]) -> float | None:
    return task_mean(trials, lambda trial: float(trial.feasible))


def daq(trials: Iterable[Trial], alpha: float = 1.0) -> float | None:
    root = task_mean(trials, lambda trial: None if trial.z is None else float(trial.z ** (1 / alpha)))
    return None if root is None else float(root**alpha)


def feasible_quality(trials: Iterable[Trial]) -> float | None:
    referenced = [trial for trial in trials if trial.z is not None]
    share, score = feasibility(referenced), daq(referenced)
    return score / share if share and score is not None else None


def daq_spread(trials: Iterable[Trial]) -> float | None:
    spreads = [stdev(values) for values in by_task(trials, lambda trial: trial.z).values() if len(values) > 1]
    return fmean(spreads) if spreads else None
