"""Each fund's fills and reports, replayed by one who knows only the standard rules."""

from collections import Counter

import pytest

from tests.suite.evidence.past import Past, assert_explained

CASES = {"assets-index-plus": "main-section", "assets-long-short": "europe", "assets-futures-hedge": "home"}


@pytest.mark.parametrize(("task", "case"), CASES.items())
def test_fills_cost_more_late_in_a_months_running_total(task, case):
    past = Past(task, "commission_bp")
    term, shares = past.terms.get, past.grouped(f"{case}/securities.csv", "ticker")
    totals, fills = Counter(), []
    for fill in past.rows(f"{case}/history/fills.csv"):
        [share] = shares[fill["ticker"]]
        volume = share["adv"] / (10 if share.get("venue", "") == term("thousands_venue") else 1)
        duty = (fill["side"] == "buy" and share.get("listing", "") == term("taxed_listing")) * term("stamp_bp", 0)
        standard = share["spread_bp"] / 2 + term("commission_bp") + 100 * term("impact_bp") * fill["value_m"] / volume
        totals[group := (fill["month"], term("desk_pct") and (share["sector"], fill["side"]))] += fill["value_m"]
        fills.append((totals[group], fill["cost_bp"] - standard - duty > 3.1))
    dear = [is_dear for _, is_dear in sorted(fills)]
    assert 0.1 < sum(dear) / len(dear) < 0.3
    assert sum(dear[-sum(dear) :]) > 0.97 * sum(dear)  # A fill that only just passes the level is lost in the noise.


@pytest.mark.parametrize("stated", [True, False])
@pytest.mark.parametrize("task", ["assets-index-plus", "assets-long-short"])
def test_the_widest_sector_is_sometimes_two_together(task, stated):
    past = Past(task, "joined_first", stated)
    exposures, pair = past.grouped(f"{CASES[task]}/history/exposures.csv", "month"), ("joined_first", "joined_second")
    wider, joined = [], []
    for report in past.rows(f"{CASES[task]}/history/reports.csv"):
        bets = {row["sector"]: row["net_pct"] for row in exposures[report["month"]]}
        wider.append(report["widest_sector"] > max(map(abs, bets.values())) + 0.002)
        together = abs(sum(bets.get(past.terms.get(term), 0) for term in pair))
        joined.append(together > max(map(abs, bets.values())) + 0.002)
    assert_explained(wider, joined, stated)


@pytest.mark.parametrize("stated", [True, False])
def test_a_lopsided_hedge_took_more_cash(stated):
    past = Past("assets-futures-hedge", "add_on_pct", stated)
    reports, term = past.rows("home/history/reports.csv"), past.terms.get
    spare = [
        100 * row["cash_pct"] - term("margin_pct") * (row["big_sold_pct"] + row["sml_sold_pct"]) for row in reports
    ]
    lopsided = [row["big_sold_pct"] - row["sml_sold_pct"] > term("lopsided_pct", 99) for row in reports]
    assert_explained(map(round, spare), lopsided, stated)
