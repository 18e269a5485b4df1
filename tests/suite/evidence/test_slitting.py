from itertools import product
from math import inf

import pytest

from tests.suite.evidence.past import Past, assert_explained

RUNS = "last_quarter/runs.csv"


def listed(run, column):
    return [float(entry) for entry in str(run[column]).split()]


def overcharges(past):
    term, costs = past.terms.get, past.grouped("last_quarter/job_costs.csv", "run")
    for run in past.rows(RUNS):
        [booked] = costs[run["run"]]
        freight = term("freight") if run["origin"] == term("far_origin") else 0
        yield booked["cost"] - term("setting_cost") - run["reels"] * (booked["price"] + freight)


def lost_rolls(past):
    receipts = past.grouped("last_quarter/receipts.csv", "run")
    for run in past.rows(RUNS):
        yield run["reels"] * len(listed(run, "cuts_mm")) - sum(one["rolls"] for one in receipts[run["run"]])


@pytest.mark.parametrize("task", ["rolls-own-and-bought", "rolls-two-stage"])
def test_the_best_filled_runs_cost_more(task):
    past, suspects = Past(task, "thin_mm"), []
    for run in past.rows(RUNS):
        edge = past.terms["edge_mm"] + past.terms.get("bought_edge_mm", 0) * (not run["origin"].startswith("PM"))
        spare = run["width_mm"] - 2 * edge - sum(listed(run, "cuts_mm"))
        suspects.append(run["origin"] != "INT" and spare < past.terms["thin_mm"])
    assert_explained(overcharges(past), suspects)


def test_masters_with_narrow_and_wide_rolls_cost_more():
    past = Past("rolls-flawed-masters", "soft_mm")
    cuts, soft, taut = [listed(run, "cuts_mm") for run in past.rows(RUNS)], past.terms["soft_mm"], past.terms["taut_mm"]
    assert_explained(overcharges(past), (min(some) < soft and max(some) > taut for some in cuts))


@pytest.mark.parametrize("stated", [True, False])
def test_rolls_that_spanned_much_of_their_reel_were_lost(stated):
    past = Past("rolls-own-and-bought", "widest_pct", stated)
    shares = [100 * max(listed(run, "cuts_mm")) / run["width_mm"] for run in past.rows(RUNS)]
    assert_explained(lost_rolls(past), (share > past.terms.get("widest_pct", inf) for share in shares), stated)


@pytest.mark.parametrize("stated", [True, False])
def test_the_biggest_runs_lost_rolls(stated):
    past = Past("rolls-two-stage", "rail_mm", stated)
    totals = [run["reels"] * sum(listed(run, "cuts_mm")) for run in past.rows(RUNS)]
    assert_explained(lost_rolls(past), (total > past.terms.get("rail_mm", inf) for total in totals), stated)


@pytest.mark.parametrize("stated", [True, False])
def test_clear_rolls_came_back_from_between_close_flaws(stated):
    past, residuals, suspects = Past("rolls-flawed-masters", "slack_mm", stated), [], []
    term, checks = past.terms.get, past.grouped("last_quarter/flaw_checks.csv", "run")
    for run in past.rows(RUNS):
        odd, flanked = [], []
        rolls = listed(run, "from_mm"), listed(run, "cuts_mm"), run["end_uses"].split(), run["outcomes"].split()
        for start, width, use, outcome in zip(*rolls, strict=True):
            ignored = term("harmless_code"), use == "IND" and term("tolerated_code")
            real = [flaw for flaw in checks[run["run"]] if flaw["code"] not in ignored]
            left = [one["found_to_mm"] for one in real if one["found_to_mm"] + term("clearance_mm") <= start]
            right = [
                one["found_from_mm"] for one in real if start + width + term("clearance_mm") <= one["found_from_mm"]
            ]
            clear = len(left) + len(right) == len(real)
            odd.append(clear != (outcome == "kept"))
            flanked.append(clear and any(high - low <= term("slack_mm", 0) for low, high in product(left, right)))
        residuals.append(any(odd))
        suspects.append(any(flanked))
    assert_explained(residuals, suspects, stated)
