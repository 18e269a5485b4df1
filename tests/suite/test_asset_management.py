"""The accounts, on a market small enough to work out on paper."""

import pytest

from scenarios.suite.kit import csv_file, json_file
from verifiers.inside.episodes import play
from verifiers.rules.asset_management import episode

TERMS = {"name_limit": 100, "commission_bp": 5, "stamp_bp": 50, "borrow_bp": 60, "special_bp": 1200, "roll_big_bp": 4}
SHARE = {"sector": "Banks", "beta": 1, "size": 0, "spread_bp": 10}
FUTURE = {"contract": "BIG", "beta": 1, "size": 0, "multiplier": 50, "level": 2000}


def run(folder, decisions, returns, index=(0, 0)):
    shares = [
        SHARE | {"ticker": "A", "borrow": "GC", "index_pct": index[0]},
        SHARE | {"ticker": "B", "borrow": "S", "index_pct": index[1]},
    ]
    months = [{"scores": {"value": [1, -1]}, "flags": {}, "returns": row, "futures": [2]} for row in returns]
    (folder / "securities.csv").write_bytes(csv_file(shares))
    (folder / "fund.json").write_bytes(json_file({"size_m": 1, "futures": [FUTURE]}))
    (folder / "market.json").write_bytes(json_file(months))
    states = []
    _, result = play(episode, folder, folder, TERMS, lambda state: states.append(state) or decisions[len(states) - 1])
    return result["objective"], states


def test_every_cost_is_charged(tmp_path):
    objective, _ = run(tmp_path, [{"weights": {"A": 50, "B": -20}, "futures_sold": {"BIG": 3}}], [[4, -5]])
    earned = 0.5 * 400 + 0.2 * 500 - 0.3 * 200
    dealing, stamp, borrowing, rolling = 0.7 * 10, 0.5 * 50, 0.2 * 100, 0.3 * 4
    assert objective == pytest.approx(12 * (earned - dealing - stamp - borrowing - rolling))


def test_holding_the_index_earns_and_costs_nothing(tmp_path):
    decisions = [{"weights": {"A": 50, "B": 50}}, {"weights": {"A": 60, "B": 40}}]
    objective, states = run(tmp_path, decisions, [[20, -20], [7, 1]], index=(50, 50))
    assert states[1]["holdings"] == states[1]["index"] == {"A": 60, "B": 40}
    assert objective == 0


def test_a_state_shows_nothing_of_its_own_months_returns(tmp_path):
    decisions = [{"weights": {"A": 50}}] * 2
    assert run(tmp_path, decisions, [[1, 2], [3, 4]])[1] == run(tmp_path, decisions, [[1, 2], [-9, 9]])[1]
