"""What the paper's table leaves out: intervals, paired differences, arms, reliability, breakdowns and cost."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from math import comb, sqrt
from statistics import fmean
from typing import Any

from replays.analysis import arms
from replays.analysis.bootstrap import RESAMPLES, Bootstrap, best_quality, more_repeats, more_tasks
from replays.analysis.results import (
    ArmComparison,
    CostPoint,
    Difference,
    EntrantStatistics,
    Estimate,
    Shortfall,
    Slice,
    Statistics,
)
from replays.scoring import metrics
from replays.scoring.metrics import Trial
from replays.scoring.ranking import places
from replays.scoring.scores import EntrantScore, Scores
from replays.state.run import RunState

MAX_K = 20


class _Means:
    """An entrant's mean F and mean Z on each task, in the order of the tasks' names."""

    def __init__(self, trials: Iterable[Trial], cap: float) -> None:
        self.trials = sorted(trials, key=lambda trial: trial.task)
        self.passes = metrics.by_task(self.trials, lambda trial: float(trial.feasible))
        self.repeats = metrics.by_task(self.trials, lambda trial: trial.z)
        self.f = {task: fmean(values) for task, values in self.passes.items()}
        self.z = {task: fmean(values) for task, values in self.repeats.items()}
        self.noise = {task: _variance(values) / len(values) for task, values in self.repeats.items()}
        self.best = best_quality([z / self.f[task] for task, z in self.z.items() if self.f[task]], cap)


def statistics(scores: Scores, run_state: RunState, seed: int = 0) -> Statistics:
    bootstrap = Bootstrap(seed)
    ranked = scores.ranked
    trials: dict[str, list[Trial]] = {one.name: [] for one in ranked}
    for session in scores.sessions:
        if trial := session.trial:
            trials[session.entrant].append(trial)
    means = {name: _Means(own, scores.quality_cap) for name, own in trials.items()}
    arm_of = {one.name: one.arm for one in ranked}
    from_the_start = {one.name: trials[one.name] for one in ranked if not one.fork}
    ranks = {f"{alpha:.1f}": _ranks(from_the_start, arm_of, alpha) for alpha in metrics.ALPHAS}
    entrants = [_entrant(one, means[one.name], ranks, bootstrap) for one in ranked]
    pairs = (pair for pair in combinations(means, 2) if means[pair[0]].f.keys() & means[pair[1]].f.keys())
    return Statistics(
        seed=seed,
        resamples=RESAMPLES,
        entrants=entrants,
        differences=[_difference(first, second, means, bootstrap) for first, second in pairs],
        rank_stability={alpha: kendall_tau(ranks["1.0"], ranking, arm_of) for alpha, ranking in ranks.items()},
        breakdowns=list(_breakdowns(trials, run_state, bootstrap)),
        frontier=_frontier(scores, run_state),
        arms=list(_arms(run_state, {one.entrant: one.daq for one in entrants}, means, bootstrap)),
    )


def _entrant(
    score: EntrantScore, own: _Means, ranks: Mapping[str, Mapping[str, int]], bootstrap: Bootstrap
) -> EntrantStatistics:
    z, f = list(own.z.values()), [own.f[task] for task in own.z]
    lost = metrics.task_mean(own.trials, lambda one: None if one.z is None else one.feasible * max(0.0, 1 - one.z))
    won = metrics.task_mean(own.trials, lambda one: None if one.z is None else max(0.0, one.z - 1))
    return EntrantStatistics(
        entrant=score.name,
        scripted=score.scripted,
        tasks=len(own.f),
        feasibility=bootstrap.mean(list(own.f.values())),
        quality=bootstrap.ratio(z, f, own.best),
        daq=bootstrap.mean(z, own.best),
        all_pass=all_pass(list(own.passes.values())),
        shortfall=Shortfall(1 - fmean(f), lost or 0.0, won or 0.0) if z else None,
        ranks={alpha: ranking[score.name] for alpha, ranking in ranks.items() if score.name in ranking},
    )


def all_pass(tasks: Sequence[Sequence[float]]) -> dict[int, float]:
    """The unbiased estimate C(passes, k) / C(repeats, k), for each k that every task has repeats enough for."""
    most = min(map(len, tasks), default=0)
    ks = sorted({*range(1, min(most, MAX_K) + 1), most} - {0})
    return {k: fmean(comb(int(sum(runs)), k) / comb(len(runs), k) for runs in tasks) for k in ks}


def _gaps(first: Mapping[str, float], second: Mapping[str, float]) -> dict[str, float]:
    return {task: first[task] - second[task] for task in first if task in second}


def _difference(first: str, second: str, means: Mapping[str, _Means], bootstrap: Bootstrap) -> Difference:
    a, b = means[first], means[second]
    f, z = _gaps(a.f, b.f), _gaps(a.z, b.z)
    daq, tasks, repeats = bootstrap.difference(list(z.values())), None, None
    separated = daq.low is not None and daq.high is not None and not daq.low <= 0 <= daq.high
    if daq.value and daq.low is not None and not separated:
        variance, noise = _variance(list(z.values())), fmean(a.noise[task] + b.noise[task] for task in z)
        tasks = more_tasks(len(z), daq.value, variance)
        if (fewest := min(len(one.repeats[task]) for one in (a, b) for task in z)) > 1:
            repeats = more_repeats(len(z), fewest, daq.value, variance, noise)
    return Difference(first, second, len(f), bootstrap.difference(list(f.values())), daq, separated, tasks, repeats)


def _variance(values: Sequence[float]) -> float:
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values) / max(1, len(values) - 1)


def _arms(
    run_state: RunState, daq: Mapping[str, Estimate], means: Mapping[str, _Means], bootstrap: Bootstrap
) -> Iterator[ArmComparison]:
    for name, entrants in arms.counterparts(run_state):
        z = defaultdict[str, dict[str, float]](dict, {arm: means[one].z for arm, one in entrants.items()})
        gaps = (_gaps(z["ask"], z["no-ask"]), _gaps(z["told"], z["ask"]))
        asking, telling = (bootstrap.difference(list(gap.values())) for gap in gaps)
        yield ArmComparison(name, entrants, {arm: daq[one] for arm, one in entrants.items()}, asking, telling)


def _ranks(trials: Mapping[str, list[Trial]], arm_of: Mapping[str, str], alpha: float) -> dict[str, int]:
    fields = (
        {name: own for name, own in trials.items() if arm_of[name] == arm} for arm in dict.fromkeys(arm_of.values())
    )
    return {name: place.rank for field in fields for name, place in places(field, alpha).items()}


def kendall_tau(first: Mapping[str, int], second: Mapping[str, int], arm: Mapping[str, str] = {}) -> float | None:
    """Tau-b, which allows for ties, over the pairs within each arm."""
    gaps = [(first[a] - first[b], second[a] - second[b]) for a, b in combinations(first, 2) if arm.get(a) == arm.get(b)]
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
        means = _Means(slices[by, value, entrant], run_state.settings.quality_cap)
        daq = bootstrap.mean(list(means.z.values()), means.best)
        yield Slice(by, value, entrant, len(means.f), len(means.trials), metrics.feasibility(means.trials), daq)


def _frontier(scores: Scores, run_state: RunState) -> list[CostPoint]:
    """Of the ranked entrants with a priced model, on the tasks that they share. A script would hide all the rest."""
    costs = defaultdict(list)
    for session in scores.sessions:
        if session.trial:
            costs[session.entrant].append(session.cost_usd or 0.0)
    points = sorted(
        (fmean(costs[one.name]), one.shared_daq, one.name, one.cost_is_lower_bound, run_state.entrant(one.name).arm)
        for one in scores.entrants
        if one.model and one.cost_usd is not None and one.shared_daq is not None
    )

    def efficient(cost: float, daq: float, arm: str) -> bool:
        return not any(a == arm and c <= cost and d >= daq and (c, d) != (cost, daq) for c, d, _, _, a in points)

    return [CostPoint(name, cost, low, daq, efficient(cost, daq, arm), arm) for cost, daq, name, low, arm in points]
