from itertools import groupby, pairwise

import pytest

from scenarios.suite.grocery_delivery.store_runs import generator
from tests.suite.evidence.past import Past, assert_explained
from verifiers.rules.kit import minutes


@pytest.mark.parametrize("stated", [True, False])
def test_the_drops_and_costs_show_the_short_hops_and_the_long_second_trips(stated, monkeypatch):
    monkeypatch.setattr(generator, "LAST_MONTH", generator.LAST_MONTH[:6])
    past = Past("grocery-store-runs", "short_hop_km", stated)
    term, roads, shops = past.terms.get, past.grouped("road_km.csv", "from"), past.grouped("shops.csv", "shop")
    slow, hops, kms = [], [], {}
    for (*lorry, _), trip in groupby(
        past.rows("last_month/drops.csv"), lambda one: (one["date"], one["lorry"], one["left_depot"])
    ):
        drops = list(trip)
        legs = [roads[start][0][to] for start, to in pairwise(["DEPOT", *(one["shop"] for one in drops), "DEPOT"])]
        kms.setdefault(tuple(lorry), []).append(round(sum(legs), 1))
        for drop, km in zip(drops, legs, strict=False):
            kerb = term("kerb_min") if shops[drop["shop"]][0]["format"] == term("slow_format") else 0
            standard = term("stop_min") + drop["cages"] * (term("cage_min") + kerb)
            slow.append(abs(minutes(drop["left"]) - minutes(drop["unloading_began"]) - standard) > 2)
            hops.append(drop is not drops[0] and km < term("short_hop_km", 0))
    assert_explained(slow, hops, stated)
    rates, days = (
        {one["vehicle"]: one["day_rate"] for one in past.rows("fleet.csv")},
        past.rows("last_month/lorry_costs.csv"),
    )
    extra = [round(one["cost"] - rates[one["lorry"].split("-")[0]] - term("cost_per_km") * one["km"]) for one in days]
    assert_explained(extra, [trips[-1] > trips[0] for trips in kms.values()])
