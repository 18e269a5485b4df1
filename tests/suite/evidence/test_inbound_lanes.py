"""The trial's consignments, replayed by one who knows only the standard rules."""

from collections import Counter

import pytest

from tests.suite.evidence.past import Past, assert_explained


@pytest.mark.parametrize("stated", [True, False])
def test_split_loads_cost_more_and_long_runs_wait_longer(stated):
    past = Past("supply-inbound-lanes", "sort_lane_hours", stated)
    term, rows = past.terms.get, past.rows("spring/trial/consignments.csv")
    sent = Counter((row["week"], row["supplier"]) for row in rows)
    overcharges = [row["billed"] - row["pallets"] * term("handling_euros") for row in rows]
    assert_explained(overcharges, [sent[row["week"], row["supplier"]] > 2 for row in rows])

    hours = {(row["from"], row["to"]): row["hours"] for row in past.rows("spring/lanes.csv")}
    abroad = {row["flow"] for row in past.rows("spring/flows.csv") if row["country"] == term("customs_country")}
    waits = [row["hours_at_dock"] - (row["flow"] in abroad) * term("customs_hours", 0) for row in rows]
    far = [hours[row["supplier"], row["dock"]] > term("sort_lane_hours", 99) for row in rows]
    assert_explained([abs(wait - term("dwell_hours")) > 2 for wait in waits], far, stated)
