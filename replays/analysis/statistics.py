"""What the paper's table leaves out: intervals, paired differences, reliability, breakdowns and cost."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from math import comb, sqrt
from statistics import fmean
from typing import Any

from replays.analysis.bootstrap import DIGITS, RESAMPLES, Bootstrap
from replays.analysis.results import CostPoint, Difference, EntrantStatistics, Shortfall, Slice, Statistics
from replays.scoring import metrics
from replays.scoring.metrics import Trial
from replays.scoring.scores import EntrantScore, Scores
from replays.state.run import RunState

MAX_K = 20


class _Means:
    """An entrant's mean F and mean Z on each task, in the order of the tasks' names."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        self.trials = sorted(trials, key=lambda trial: trial.task)
        self.passes = metrics.by_task(self.trials, lambda trial: float(trial.feasible))
        self.f = {task: fmean(values) for task, values in self.passes.items()}
        self.z = {task: fmean(values) for task, values in metrics.by_task(self.trials, lambda trial: trial.z).items()}


def statistics(scores: Scores, run_state: RunState, seed: int) -> Statistics:
    bootstrap = Bootstrap(seed)
    ranked = sorted(scores.entrants, key=lambda one: 1 if one.daq is None else -one.daq)
    trials: dict[str, list[Trial]] = {one.name: [] for one in ranked}
    for session in scores.sessions:
        if trial := session.trial:
            trials[session.entrant].append(trial)
    means = {name: _Means(own) for name, own in trials.items()}
    ranks = {f"{alpha:.1f}": _ranks(ranked, f"{alpha:.1f}") for alpha in metrics.ALPHAS}
    return Statistics(
        seed=seed,
        resamples=RESAMPLES,
        entrants=[_entrant(one, means[one.name], ranks, bootstrap) for one in ranked],
        differences=list(_differences(means, bootstrap)),
        rank_stability={alpha: kendall_tau(ranks["1.0"], ranking) for alpha, ranking in ranks.items()},
        breakdowns=list(_breakdowns(trials, run_state, bootstrap)),
        frontier=_frontier(scores),
    )


def _entrant(
    score: EntrantScore, own: _Means, ranks: Mapping[str, Mapping[str, int]], bootstrap: Bootstrap
) -> EntrantStatistics:
    z, f = list(own.z.values()), [own.f[task] for task in own.z]
    return EntrantStatistics(
        entrant=score.name,
        scripted=score.scripted,
        tasks=len(own.f),
        feasibility=bootstrap.mean(list(own.f.values())),
        quality=bootstrap.ratio(z, f),
        daq=bootstrap.mean(z),
        all_pass=all_pass(list(own.passes.values())),
        shortfall=Shortfall(1 - fmean(f), fmean(f) - fmean(z)) if z else None,
        ranks={alpha: ranking[score.name] for alpha, ranking in ranks.items() if score.name in ranking},
    )


def all_pass(tasks: Sequence[Sequence[float]]) -> dict[int, float]:
    """The unbiased estimate C(passes, k) / C(repeats, k), for each k that every task has repeats enough for."""
    most = min(map(len, tasks), default=0)
    ks = sorted({*range(1, min(most, MAX_K) + 1), most} - {0})
    return {k: fmean(comb(int(sum(runs)), k) / comb(len(runs), k) for runs in tasks) for k in ks}


def _differences(means: Mapping[str, _Means], bootstrap: Bootstrap) -> Iterator[Difference]:
    for (first, a), (second, b) in combinations(means.items(), 2):
        if f := [a.f[task] - b.f[task] for task in a.f if task in b.f]:
            z = [a.z[task] - b.z[task] for task in a.z if task in b.z]
            yield Difference(first, second, len(f), bootstrap.mean(f), bootstrap.mean(z))


def _ranks(entrants: Sequence[EntrantScore], alpha: str) -> dict[str, int]:
    values = {one.name: round(value, DIGITS) for one in entrants if (value := one.daq_alpha[alpha]) is not None}
    return {name: 1 + sum(other > value for other in values.values()) for name, value in values.items()}


def kendall_tau(first: Mapping[str, int], second: Mapping[str, int]) -> float | None:
    """Tau-b, which allows for ties."""
    gaps = [(first[a] - first[b], second[a] - second[b]) for a, b in combinations(first, 2)]
    untied = sum(x != 0 for x, _ in gaps) * sum(y != 0 for _, y in gaps)
    return sum((x * y > 0) - (x * y < 0) for x, y in gaps) / sqrt(untied) if untied else None


def _breakdowns(trials: Mapping[str, list[Trial]], run_state: RunState, bootstrap: Bootstrap) -> Iterator[Slice]:
    slices: dict[tuple[Any, str, str], list[Trial]] = defaultdict(list)
    for entrant, own in trials.items():
        arm = run_state.entrant(entrant).arm
        for trial in own:
            task = run_state.tasks[trial.task]
            for by, value in ("scenario", task.scenario), ("class", task.problem_class), ("arm", arm):
                slices[by, value, entrant].append(trial)
    for by, value, entrant in sorted(slices, key=lambda key: key[:2]):
        means = _Means(slices[by, value, entrant])
        daq = bootstrap.mean(list(means.z.values()))
        yield Slice(by, value, entrant, len(means.f), len(means.trials), metrics.feasibility(means.trials), daq)


def _frontier(scores: Scores) -> list[CostPoint]:
    """Of the entrants with a priced model. A script costs nothing, and would hide all the rest."""
    costs = defaultdict(list)
    for session in scores.sessions:
        if session.trial:
            costs[session.entrant].append(session.cost_usd or 0.0)
    points = sorted(
        (fmean(costs[one.name]), one.daq, one.name, one.cost_is_lower_bound)
        for one in scores.entrants
        if one.model and one.cost_usd is not None and one.daq is not None
    )
    return [
        CostPoint(
            name, cost, bound, daq, not any(c <= cost and d >= daq and (c, d) != (cost, daq) for c, d, *_ in points)
        )
        for cost, daq, name, bound in points
    ]
