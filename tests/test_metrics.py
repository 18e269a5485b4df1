"""Every expected value here was worked out by hand."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replays.blob import Blob
from replays.events import ModelReplied
from replays.scoring import metrics
from replays.scoring.metrics import Trial
from replays.state.run import Spend

MIN, MAX = True, False


@pytest.mark.parametrize(
    ("objective", "reference", "minimize", "expected"),
    [
        (125, 100, MIN, 0.8),
        (80, 100, MIN, 1.25),
        (10, 100, MIN, 2),
        (0, 100, MIN, 2),
        (-5, 100, MIN, 2),
        (80, 100, MAX, 0.8),
        (300, 100, MAX, 2),
        (0, 100, MAX, 0),
        (-80, 100, MAX, 0),
        (-80, -100, MIN, 0.8),  # A profit of 80 against 100, stored as costs.
        (-120, -100, MIN, 1.2),
        (30, -100, MIN, 0),
        (-125, -100, MAX, 0.8),  # A cost of 125 against 100, stored as profits.
        (-50, -100, MAX, 2),
        (0, -100, MAX, 2),
        (0, 0, MIN, 1),
        (0, 0, MAX, 1),
        (1, 0, MIN, 0),
        (-1, 0, MIN, 2),
        (1, 0, MAX, 2),
        (-1, 0, MAX, 0),
    ],
)
def test_quality(objective, reference, minimize, expected):
    assert metrics.quality(objective, reference, minimize, cap=2) == pytest.approx(expected)


numbers = st.floats(-1e300, 1e300)


@settings(derandomize=True, max_examples=500)
@given(numbers, numbers, numbers, st.booleans())
def test_a_better_plan_never_scores_less(one, other, reference, minimize):
    better, worse = sorted((one, other), reverse=not minimize)
    assert 2 >= metrics.quality(better, reference, minimize, 2) >= metrics.quality(worse, reference, minimize, 2) >= 0


def test_the_papers_best_row():
    trials = [Trial(f"task {n // 5}", n < 137, 0.9792 if n < 137 else 0.0) for n in range(155)]
    assert round(100 * metrics.feasibility(trials), 2) == 88.39
    assert round(100 * metrics.feasible_quality(trials), 2) == 97.92
    assert round(100 * metrics.daq(trials), 2) == 86.55


def test_the_papers_spread():
    """Its 10.28 is one task passed in 4 runs of 5, five passed in 3, and 25 passed in all."""
    passes = [4] + [3] * 5 + [5] * 25
    trials = [Trial(str(task), n < count, float(n < count)) for task, count in enumerate(passes) for n in range(5)]
    assert round(100 * metrics.daq_spread(trials), 2) == 10.28


def test_tasks_weigh_the_same_whatever_their_repeats():
    trials = [Trial("a", True, 1.0), Trial("a", False, 0.0), Trial("a", False, 0.0), Trial("b", True, 0.25)]
    assert metrics.feasibility(trials) == pytest.approx(2 / 3)
    assert metrics.daq(trials) == pytest.approx(7 / 24)
    assert metrics.feasible_quality(trials) == pytest.approx(7 / 16)
    assert metrics.daq(trials, alpha=2) == pytest.approx(25 / 144)  # ((1/3 + 1/2) / 2) squared
    assert metrics.daq_spread(trials) == pytest.approx(math.sqrt(1 / 3))


def test_a_task_with_no_reference_counts_towards_feasibility_only():
    trials = [Trial("a", True, 0.5), Trial("b", False, None)]
    assert (metrics.feasibility(trials), metrics.daq(trials), metrics.feasible_quality(trials)) == (0.5, 0.5, 0.5)


def test_what_is_undefined_is_none():
    assert [figure([]) for figure in (metrics.feasibility, metrics.daq, metrics.daq_spread)] == [None] * 3
    failed = [Trial("a", False, 0.0)]
    assert (metrics.daq(failed), metrics.feasible_quality(failed), metrics.daq_spread(failed)) == (0, None, None)


def test_j_is_the_mean_over_cases():
    assert metrics.mean_over("ab", {"a": 1.0, "b": 10.0, "c": None}) == 5.5
    assert metrics.mean_over("ab", {"a": 1.7e308, "b": 1.7e308}) == 1.7e308
    assert metrics.mean_over("ac", {"a": 1.0, "c": None}) is None


@pytest.mark.parametrize(("costs", "expected"), [([], 0), ([0.5, 0.25], 0.75), ([0.5, None], 0.5), ([None], None)])
def test_one_reply_without_a_price_does_not_hide_the_cost_of_the_rest(costs, expected):
    spend = Spend()
    for call, cost in enumerate(costs):
        spend.apply(ModelReplied(call, "", Blob.of(""), None, cost))
    assert spend.cost == expected
