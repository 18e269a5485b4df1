from math import inf

import pytest

from tests.suite.evidence.past import Past, assert_explained

TASK = "smelting-concentrate-blend"


def test_beds_with_a_wide_range_of_moisture_earned_less():
    past = Past(TASK, "crusher_cost")
    layers, residuals, suspects = past.grouped("history/layers.csv", "bed"), [], []
    for bed in past.rows("history/beds.csv"):
        standard = sum(one["margin"] * one["dry_t"] - past.terms["layer_cost"] for one in layers[bed["bed"]])
        moistures = [one["moisture_pct"] for one in layers[bed["bed"]]]
        residuals.append(round(standard - bed["earned"], -1))
        suspects.append(max(moistures) - min(moistures) > past.terms["moisture_gap"])
    assert_explained(residuals, suspects)


@pytest.mark.parametrize("stated", [True, False])
def test_more_arsenic_came_back_after_two_heavy_days(stated):
    past = Past(TASK, "silo_t", stated)
    days, residuals, suspects = past.rows("history/furnace.csv"), [], []
    burnt = [day["As_at_burner"] * day["dry_t"] / 100 for day in days]
    for at, day in enumerate(days[2:], 2):
        usual = (day["As_blended"] * day["dry_t"] + burnt[at - 1] * past.terms["dust_pct"]) / 100
        if not 0 < (over := burnt[at - 1] + burnt[at - 2] - past.terms.get("silo_t", inf)) < 0.05:  # Lost in rounding.
            residuals.append(abs(burnt[at] - usual) > 0.01)
            suspects.append(over > 0)
    assert_explained(residuals, suspects, stated)
