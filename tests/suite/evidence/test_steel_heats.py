from math import inf

import pytest

from tests.suite.evidence.past import Past, assert_explained

TASK = "smelting-heat-orders"


def with_their_orders(past):
    orders = past.grouped("history/orders.csv", "heat")
    return [(heat, orders[heat["heat"]]) for heat in past.rows("history/heats.csv")]


def test_degassed_slabs_cast_on_their_due_day_earned_less():
    past, residuals, suspects = Past(TASK, "scarfing_cost"), [], []
    grades, samples = past.grouped("grades.csv", "grade"), past.grouped("history/ladle_samples.csv", "heat")
    for heat, orders in with_their_orders(past):
        [grade], reblown = grades[heat["grade"]], samples[heat["heat"]][0]["outcome"] == "reblown"
        costs = (
            grade["heat_cost"] + heat["stock_slabs"] * past.terms["stock_loss"] + reblown * past.terms["reblow_cost"]
        )
        residuals.append(sum(order["margin"] * order["tonnes"] for order in orders) - costs - heat["earned"])
        suspects.append(grade["route"] == "VD" and any(order["due_day"] == heat["day"] for order in orders))
    assert_explained(residuals, suspects)


@pytest.mark.parametrize("stated", [True, False])
def test_heats_of_very_different_widths_gave_less_slab(stated):
    past, residuals, suspects = Past(TASK, "wedge_t", stated), [], []
    for heat, orders in with_their_orders(past):
        slab, widths = sum(one["tonnes"] for one in orders), [one["width_mm"] for one in orders]
        residuals.append(round(heat["ladle_t"] * (1 - past.terms["crop_pct"] / 100) - slab - 20 * heat["stock_slabs"]))
        suspects.append(max(widths) - min(widths) > past.terms.get("wedge_mm", inf))
    assert_explained(residuals, suspects, stated)
