from itertools import groupby

import pytest

from scenarios.suite.bike_sharing.night_vans import generator
from tests.suite.evidence.past import Past, assert_explained
from verifiers.rules.kit import keyed, minutes


@pytest.mark.parametrize("stated", [True, False])
def test_the_van_logs_and_costs_show_the_long_drives_and_the_bikes_brought_back(stated, monkeypatch):
    monkeypatch.setattr(generator, "TRIPS_A_STATION", 1)  # The million trips play no part here.
    past = Past("bike-night-routes", "strap_km", stated)
    term, roads, sites = (
        past.terms.get,
        keyed(past.rows("road_km.csv"), "from"),
        keyed(past.rows("stations.csv"), "station"),
    )
    rates = {van["vehicle"]: van["night_rate"] for van in past.rows("vans.csv")}
    routes = [
        list(calls)
        for _, calls in groupby(past.rows("history/van_calls.csv"), lambda one: (one["night"], one["vehicle"]))
    ]
    slow, far, extra, loaded = [], [], [], []
    for calls, paid in zip(routes, past.rows("history/van_costs.csv"), strict=True):
        for before, call in zip([None, *calls], calls, strict=False):
            gate = term("slow_min") if sites[call["station"]]["site"] == term("slow_site") else 0
            slow.append(abs((minutes(call["left"]) - minutes(call["arrived"])) % 1440 - term("stop_min") - gate) > 1)
            far.append(bool(before) and roads[before["station"]][call["station"]] > term("strap_km", 99))
        extra.append(round(paid["cost"] - rates[paid["vehicle"]] - term("cost_per_km") * paid["km"]))
        loaded.append(calls[0]["set_out_with"] - sum(call["change"] for call in calls) > term("rack_bikes"))
    assert_explained(slow, far, stated)
    assert_explained(extra, loaded)
