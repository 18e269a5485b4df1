"""The accounts, on a market small enough to work out on paper."""

import numpy as np
import pytest

from scenarios.authoring.new import write_folder
from scenarios.suite.asset_management.fund_mandates.solver_quadratic import GAP, minimised
from scenarios.suite.kit import csv_file, json_file
from verifiers.inside.episodes import play
from verifiers.rules.fund_mandates import episode
from verifiers.rules.fund_mandates_data import SCORES

TERMS = {"name_limit": 100, "least_active": 0, "fitted_slopes": True, "live_from": "2024-01", "missing_score": -9}
TERMS |= {"commission_bp": 5, "impact_bp": 2, "taxed_listing": "L1", "stamp_bp": 50, "special_bp": 1200}
TERMS |= {"roll_big_bp": 4, "risk_aversion": 0.01}
SHARE = {"sector": "Banks", "beta": 1, "size": 0, "specific_vol_pct": 4, "spread_bp": 10, "adv": 10, "listing": "L1"}


def run(folder, decisions, returns, index=(0, 0)):
    """The usable history gives the value score a slope of 2."""
    securities = [
        SHARE | {"ticker": "A", "index_pct": index[0]},
        SHARE | {"ticker": "B", "index_pct": index[1]},
        SHARE | {"ticker": "BIG", "index_pct": 0, "sector": "Futures", "specific_vol_pct": 0},
    ]
    past = [("2023-12", "A", 1, 50), ("2023-12", "B", 1, 50), ("2024-01", "A", 1.5, 3), ("2024-01", "B", -9, 7)]
    zeros = dict.fromkeys(SCORES, 0)
    history = [{"month": a, "ticker": b} | zeros | {"value": c, "specific_return_pct": d} for a, b, c, d in past]
    scores = {name: [0, 0, 0] for name in SCORES} | {"value": [1, -1, 0]}
    files = {
        "securities.csv": csv_file(securities),
        "fund.json": json_file({"size_m": 1, "factor_vol_pct": {"market": 3, "size": 1, "sector": 2}}),
        "history/scores.csv": csv_file(history),
        "market.json": json_file([{"scores": scores, "flags": {}, "returns": [*row, 2]} for row in returns]),
    }
    write_folder(folder, files)
    states = []
    _, result = play(episode, folder, folder, TERMS, lambda state: states.append(state) or decisions[len(states) - 1])
    return result["objective"], [state | {"case": ""} for state in states]


@pytest.mark.parametrize("returns", [[4, -5], [-30, 30]])
def test_every_cost_is_charged_and_luck_counts_for_nothing(tmp_path, returns):
    objective, _ = run(tmp_path / "fund", [{"weights": {"A": 50, "B": -20, "BIG": -10}}], [returns])
    expected = 0.5 * 200 + 0.2 * 200
    dealing, impact, stamp, borrowing, rolling = 0.8 * 10, 0.5 * 10 + 0.2 * 4 + 0.1 * 2, 0.5 * 50, 0.2 * 100, 0.1 * 4
    variance = (0.5 * 4) ** 2 + (0.2 * 4) ** 2 + (0.2 * 3) ** 2 + (0.3 * 2) ** 2
    assert objective == pytest.approx(12 * (expected - dealing - impact - stamp - borrowing - rolling - variance))


def test_holding_the_index_earns_and_costs_nothing(tmp_path):
    decisions = [{"weights": {"A": 50, "B": 50}}, {"weights": {"A": 60, "B": 40}}]
    objective, states = run(tmp_path / "fund", decisions, [[20, -20], [7, 1]], index=(50, 50))
    assert states[1]["holdings"] == states[1]["index"] == {"A": 60, "B": 40, "BIG": 0}
    assert objective == 0


def test_a_state_shows_nothing_of_its_own_months_returns(tmp_path):
    decisions = [{"weights": {"A": 50}}] * 2
    assert run(tmp_path / "a", decisions, [[1, 2], [3, 4]])[1] == run(tmp_path / "b", decisions, [[1, 2], [-9, 9]])[1]


@pytest.mark.parametrize("seed", range(5))
def test_the_quadratic_solver_finds_a_planted_optimum(seed):
    """The slopes are made from a point and prices that meet the conditions for optimality.

    Near a bound, an interior point is only as exact as the square root of its gap.
    """
    random = np.random.RandomState(seed)
    rows, curvatures, free = random.normal(size=(4, 40)), random.uniform(0.5, 5, 40), random.uniform(-0.5, 1.5, 40)
    slopes, best = rows.T @ random.normal(size=4) - curvatures * free, free.clip(0, 1)
    assert minimised(slopes, curvatures, np.ones(40), rows, rows @ best) == pytest.approx(best, abs=3 * GAP**0.5)
