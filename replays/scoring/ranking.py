"""Missing sessions never help: entrants are ranked on the tasks that they share, and one with too few is not ranked."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from replays.scoring import metrics
from replays.scoring.metrics import Trial

DIGITS = 9  # Scores that agree to so many are a tie.


class Place(Struct, frozen=True):
    rank: int
    daq: float
    tasks: frozenset[str]  # Those that all the ranked entrants share, over which `daq` is taken.


def places(trials: Mapping[str, Sequence[Trial]], alpha: float = 1.0) -> dict[str, Place]:
    """For the entrants of one arm. To be ranked, one needs a score on more than half of the tasks that any has."""
    scored = {name: frozenset(trial.task for trial in own if trial.z is not None) for name, own in trials.items()}
    total = len(frozenset[str]().union(*scored.values()))
    ranked = {name: tasks for name, tasks in scored.items() if 2 * len(tasks) > total}
    while ranked and not frozenset.intersection(*ranked.values()):
        fewest = min(map(len, ranked.values()))
        ranked = {name: tasks for name, tasks in ranked.items() if len(tasks) > fewest}
    shared = frozenset.intersection(*ranked.values()) if ranked else frozenset()
    daq = {name: metrics.daq((one for one in trials[name] if one.task in shared), alpha) or 0.0 for name in ranked}
    return {
        name: Place(1 + sum(round(other, DIGITS) > round(own, DIGITS) for other in daq.values()), own, shared)
        for name, own in daq.items()
    }
