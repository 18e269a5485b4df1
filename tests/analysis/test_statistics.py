from collections import Counter

import pytest
from pytest import approx

from benchmarks import intervals
from replays import events as e
from replays.analysis.agreement import kappa
from replays.analysis.bootstrap import Bootstrap
from replays.analysis.experiment import analyze
from replays.analysis.statistics import kendall_tau
from replays.settings import Entrant, Model, Price
from replays.state.experiment import open_experiment
from tests.analysis.story import ask, deliver, paid, plans, task, verdict, write_log

PRICED = Model(name="openai/m", price=Price(input=1, output=1))


def analysis(*paths):
    with open_experiment(paths) as experiment:
        return analyze(experiment)


@pytest.fixture
def log(tmp_path):
    """Bold is at the reference or infeasible. Steady is always feasible, at Q = 1/2."""
    results = {
        ("bold", "a"): (20, 20),
        ("bold", "b"): (20, "weight"),
        ("steady", "a"): (40, 40),
        ("steady", "b"): (40, 40),
    }
    sessions = [(*key, [ask(), deliver(result)]) for key, some in results.items() for result in some]
    sessions.append(("bold", "b", [ask(), e.Faulted("model", "down")]))
    return write_log(tmp_path / "run.db", sessions, [task("a"), task("b", scenario="other")])


def test_statistics_worked_by_hand(log):
    stats = analysis(log).statistics
    bold, steady = stats.entrants
    assert bold.daq.low < 0.5 < bold.daq.value == 0.75 < bold.daq.high < 1
    assert (bold.all_pass, steady.all_pass) == ({1: 0.75, 2: 0.5}, {1: 1.0, 2: 1.0})
    assert [(one.shortfall.infeasibility, one.shortfall.quality) for one in stats.entrants] == [(0.25, 0), (0, 0.5)]
    (difference,) = stats.differences
    assert (difference.first, difference.daq.value, difference.separated) == ("bold", 0.25, False)
    # 0.75 ** alpha falls below 0.5 at alpha = 2.41.
    assert [(bold.ranks[alpha], stats.rank_stability[alpha]) for alpha in ("2.4", "2.5")] == [(1, 1), (2, -1)]
    slices = {(one.value, one.entrant): one.daq for one in stats.breakdowns if one.by == "scenario"}
    assert (slices["other", "bold"].value, slices["other", "bold"].low) == (0.5, None)


def test_an_interval_is_close_to_the_normal_one():
    estimate = Bootstrap(0).mean([0.0, 1.0] * 200)  # The standard error is 0.025.
    assert (estimate.low, estimate.high) == approx((0.451, 0.549), abs=0.004)
    roots = [number**0.5 for number in range(20)]
    assert Bootstrap(1).mean(roots) == Bootstrap(1).mean(roots) != Bootstrap(2).mean(roots)


@pytest.mark.parametrize("tasks", [3, 4, 5, 8, 12, 31])
def test_intervals_cover_at_any_pass_rate_and_are_no_wider_than_clopper_and_pearsons(tasks):
    assert intervals.worst_coverage(tasks) >= 0.93
    for passes in range(tasks + 1):
        found = Bootstrap(0).mean([1.0] * passes + [0.0] * (tasks - passes))
        assert found.high - found.low <= intervals.clopper_pearson_width(passes, tasks) + 0.001


@pytest.mark.parametrize("chance", ["always", "uniform"])
def test_identical_entrants_seldom_differ_on_four_tasks(chance):
    found = intervals.simulate(4, 5, chance, "near the reference", 150)
    assert min(found[name] for name in ("Feas", "Q_feas", "DAQ", "twins", "gap")) >= 0.93


def grid(tmp_path, results, entrants=None):
    """`results` has each entrant's objectives, task by task and then repeat by repeat."""
    sessions = [
        (name, f"task-{number}", [paid(1), deliver(one)])
        for name, tasks in results.items()
        for number, repeats in enumerate(tasks)
        for one in repeats
    ]
    return analysis(write_log(tmp_path / f"{len(sessions)}.db", sessions, entrants=entrants)).statistics


def test_the_tasks_said_to_be_needed_do_separate_two_entrants(tmp_path):
    def difference(tasks):
        return grid(tmp_path, {"good": [[20]] * tasks, "poor": [[25]] * tasks}).differences[0]

    few = difference(3)
    assert (few.separated, few.more_repeats) == (False, None)
    assert difference(3 + few.more_tasks).separated
    assert not difference(3 + few.more_tasks - 4).separated


def test_more_repeats_help_only_against_noise_between_repeats(tmp_path):
    always, half = [20, 20], [20, "weight"]
    noisy = [always, half, half]
    found = grid(tmp_path, {"good": [half, always, always] * 10, "poor": noisy * 10}).differences[0]
    assert not found.separated and found.more_repeats
    tied = grid(tmp_path, {"good": noisy, "poor": noisy}).differences[0]
    assert (tied.more_tasks, tied.more_repeats) == (None, None)


def test_arms_stand_side_by_side_and_do_not_compete(tmp_path):
    results = {"no-ask": "weight", "ask": 25, "told": 20}
    entrants = [Entrant(name=f"m [{arm}]", agent="shell", model=PRICED, arm=arm) for arm in results]
    stats = grid(tmp_path, {f"m [{arm}]": [[one]] * 3 for arm, one in results.items()}, entrants)
    (row,) = stats.arms
    assert (row.name, {arm: one.value for arm, one in row.daq.items()}) == (
        "m",
        approx({"no-ask": 0, "ask": 0.8, "told": 1}),
    )
    assert (row.asking_gap.value, row.telling_gap.value) == approx((0.8, 0.2))
    assert [(one.ranks["1.0"], point.efficient) for one, point in zip(stats.entrants, stats.frontier, strict=True)] == [
        (1, True)
    ] * 3


def test_a_plan_that_beats_the_reference_is_a_gain_and_no_negative_loss(tmp_path):
    short = grid(tmp_path, {"x": [[16], [40]]}).entrants[0].shortfall
    assert (short.infeasibility, short.quality, short.gain) == (0, 0.25, 0.125)


def test_precision_and_recall_leave_out_distractors(tmp_path):
    asked = [ask("weight", "colour"), ask("weight"), ask("colour"), ask("cost", "every-box"), deliver(20)]
    found = analysis(write_log(tmp_path / "run.db", [("x", "a", asked), ("mute", "a", deliver(20))]))
    assert [(one.precision, one.recall) for one in found.asking] == [(0.5, approx(2 / 3)), (None, 0)]
    assert (found.missed[0].fact, found.missed[0].sessions, found.missed[0].cue.why) == ("glass", ["1", "2"], "Glass.")


def test_kappa_and_tau_worked_by_hand():
    assert kappa(Counter({(1, 1): 20, (1, 0): 5, (0, 1): 10, (0, 0): 15})) == approx(0.4)
    assert kappa(Counter({(1, 1): 9})) is None
    assert kendall_tau({"a": 1, "b": 2, "c": 3}, {"a": 1, "b": 1, "c": 3}) == approx(2 / 6**0.5)


def test_stage_shares_weigh_tasks_equally(tmp_path):
    sessions = [("x", "a", [ask(), ask(), ask(), deliver(20)]), ("x", "b", [plans("a"), ask(), deliver(20)])]
    rates = analysis(write_log(tmp_path / "run.db", sessions)).stages
    assert [(one.share, one.resolution) for one in rates[::4]] == [(0.5, 0), (0.5, 0)]
    assert (rates[1].share, rates[1].resolution) == (0, None)


def test_the_frontier_leaves_out_what_is_dearer_and_worse(tmp_path):
    results = {"cheap": (1, 40), "poor": (2, 50), "best": (3, 20)}
    entrants = [Entrant(name=name, agent="shell", model=PRICED) for name in results]
    sessions = [(name, "a", [paid(cost), deliver(result)]) for name, (cost, result) in results.items()]
    frontier = analysis(write_log(tmp_path / "run.db", sessions, entrants=entrants)).statistics.frontier
    assert [(one.entrant, one.efficient) for one in frontier] == [("cheap", True), ("poor", False), ("best", True)]


def test_daq_against_cost_follows_the_candidates(tmp_path):
    early = e.CandidateJudged(8, verdict(40))  # The log's first four events open the run and the session.
    sessions = [
        ("x", "a", [ask(), paid(1), plans("a"), paid(2, call=2), deliver(20), early]),
        ("x", "a", [paid(1), deliver("weight")]),
    ]
    log = write_log(tmp_path / "run.db", sessions, entrants=[Entrant(name="x", agent="shell", model=PRICED)])
    assert [(one.budget, one.daq) for one in analysis(log).anytime if one.by == "cost_usd"] == [(1, 0.25), (3, 0.5)]


def test_a_session_of_unknown_cost_is_left_out_of_daq_against_cost(tmp_path):
    sessions = [("x", "a", [paid(1), deliver(20)]), ("x", "a", [paid(None), deliver(40)])]
    log = write_log(tmp_path / "run.db", sessions, entrants=[Entrant(name="x", agent="shell", model=PRICED)])
    assert [(one.budget, one.daq) for one in analysis(log).anytime if one.by == "cost_usd"] == [(1, 1)]


def test_logs_with_different_policies_are_told_apart(tmp_path):
    sessions = [("x", "a", [ask(), deliver("weight")])]
    result = analysis(*(write_log(tmp_path / name, sessions, client_policy=name) for name in ("paper", "released")))
    assert [one.entrant for one in result.causes] == ["x (log 1)", "x (log 2)"]
    assert [one.session for one in result.violations] == ["1:1", "2:1"]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_the_same_bytes_twice(arena, log, flags):
    first = arena("analyze", log, *flags, env={"PYTHONHASHSEED": "1"}).stdout
    moved = log.rename(log.with_name("moved.db"))
    assert arena("analyze", moved, *flags, env={"PYTHONHASHSEED": "2"}).stdout == first
    assert "never_disclosed" in first


def test_an_unfinished_log_gets_a_plain_statement(arena):
    write_log(arena.log, [("x", "a", [ask()])])
    assert "No session has a verdict yet" in arena("analyze", arena.log).stdout
    assert arena.json("analyze", arena.log)["statistics"]["entrants"][0]["daq"]["value"] is None


def test_an_agents_question_stays_text(arena):
    write_log(arena.log, [("x", "a", [ask(question="\x1b[2J[bold]How heavy may a crate weigh?"), deliver("weight")])])
    assert "\\x1b[2J[bold]How heavy" in arena("analyze", arena.log).stdout
