from math import inf

import pytest

from tests.suite.evidence.past import Past, assert_explained

TASK = "smelting-scrap-charges"


def with_the_melt_before(past):
    booked = past.grouped("history/accounts.csv", "melt_number")
    melts = [melt | booked[melt["number"]][0] for melt in past.rows("history/melts.csv")]
    return list(zip(melts[2:], melts, strict=False))  # Two furnaces take turns.


def test_turnings_twice_running_earned_less():
    past = Past(TASK, "dredging_cost")
    pairs, price, fee = with_the_melt_before(past), past.terms["metal_price"], past.terms["lot_fee"]
    residuals = [round(m["cast_t"] * price - m["charge_cost"] - m["lots"] * fee - m["earned"], -1) for m, _ in pairs]
    assert_explained(residuals, (melt["turnings_t"] * before["turnings_t"] > 0 for melt, before in pairs))


@pytest.mark.parametrize("stated", [True, False])
def test_a_much_fuller_melt_cast_more_iron(stated):
    past, residuals, suspects = Past(TASK, "tide_t", stated), [], []
    term = past.terms.get
    for melt, before in with_the_melt_before(past):
        wire = term("wire_iron", 0) * melt["bales_t"] * (1 - term("bales_loss_pct") / 100)
        held = melt["Fe_of_charge"] * melt["cast_t"] + wire + before["Fe_cast"] * term("heel_t")
        if not 0 < (over := melt["cast_t"] - before["cast_t"] - term("tide_t", inf)) < 0.15:  # Lost in rounding.
            residuals.append(abs(melt["Fe_cast"] - held / (melt["cast_t"] + term("heel_t"))) > 0.001)
            suspects.append(over > 0)
    assert_explained(residuals, suspects, stated)
