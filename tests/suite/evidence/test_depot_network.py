"""Last year's depot log, replayed by one who knows only the standard rules."""

from collections import Counter

import pytest

from tests.suite.evidence.past import Past, assert_explained


@pytest.mark.parametrize("stated", [True, False])
def test_busy_quarters_cost_more_and_long_lanes_cause_backlogs(stated):
    past = Past("supply-depot-network", "staging_minutes", stated)
    terms, log, sites = past.terms, past.rows("south/depot_log.csv"), past.grouped("south/sites.csv", "site")
    standard = [row["pallets"] * sites[row["depot"]][0]["hub_km"] * terms["trunk_pence"] / 100 for row in log]
    dearer = [row["trunking_cost"] > cost + 1 for row, cost in zip(log, standard, strict=True)]
    assert dearer == [row["pallets"] > terms["trailer_pallets"] for row in log]
    assert 0.1 < sum(dearer) / len(log) < 0.4

    minutes = {(row["site"], row["customer"]): row["minutes"] for row in past.rows("south/lanes.csv")}
    successors = {row["account"]: row["successor"] for row in past.rows("south/closed_accounts.csv")}
    load = Counter()
    for row in past.rows("south/despatches.csv"):
        lane = row["depot"], successors.get(row["account"], row["account"])
        pallets = row["quantity"] / (terms["totes_per_pallet"] if row["unit"] == "TOT" else 1)
        quarter = f"2026-Q{(int(row['month'][5:]) + 2) // 3}"
        load[row["depot"], quarter] += pallets * (1 + (minutes.get(lane, 0) > terms.get("staging_minutes", 999)))
    room = {name: site["rated_pallets"] * terms["usable_pct"] / 100 for name, [site] in sites.items()}
    suspects = [row["pallets"] <= room[row["depot"]] < round(load[row["depot"], row["quarter"]]) for row in log]
    assert_explained([row["backlog_days"] * (row["pallets"] <= room[row["depot"]]) for row in log], suspects, stated)
