"""The times of a batch, on a floor small enough to work out on paper, and the search's own count of them."""

from itertools import permutations
from random import Random

import pytest

from scenarios.suite.kit import csv_file, json_file, xlsx_file
from scenarios.suite.warehousing.solver_floor import Floor, Picker
from verifiers.rules import warehousing as rules

BLOCK = {"bays": 9, "bay_m": 1, "aisle_pitch_m": 3, "positions": 1}
ROUTED = {"free_route": True, "setup_min": 0, "pace": 1}


def one_order(case, site, locations):
    (case / "site.json").write_bytes(json_file(site))
    (case / "orders.csv").write_bytes(csv_file([{"order": "A", "status": "N", "van": "City"}]))
    (case / "skus.csv").write_bytes(csv_file([{"sku": at, "location": at} for at in locations]))
    (case / "lines.csv").write_bytes(csv_file([{"order": "A", "sku": at, "qty": 2} for at in locations]))


def test_a_route_goes_round_by_the_nearer_gangway(tmp_path):
    one_order(tmp_path, BLOCK, route := ["01-08", "03-09", "03-02"])
    assert rules.objective(tmp_path, {"batches": [{"orders": ["A"], "route": route}]}, ROUTED) == 8 + 9 + 7 + 8


@pytest.mark.parametrize(("locations", "metres"), [(["02-01", "04-01"], 38), (["02-01", "04-01", "05-03"], 50)])
def test_a_serpentine_turns_back_only_in_an_odd_last_aisle(tmp_path, locations, metres):
    one_order(tmp_path, BLOCK, locations)
    picker = {"picker": "P", "contract": "agency", "from": "13:00", "hourly_rate": 40, "signed_off": "N"}
    (tmp_path / "rota.xlsx").write_bytes(
        xlsx_file({"Pickers": [picker], "Vans": [{"van": "City", "departs": "14:00"}]})
    )
    terms = {"checking_min": 0, "setup_min": 2, "pace": 10, "line_sec": 30, "agency_pct": 50}
    cost = rules.objective(tmp_path, {"batches": [{"orders": ["A"], "picker": "P"}]}, terms)
    assert cost == pytest.approx(2 + metres / 10 + len(locations) / 2)


def test_a_wave_lasts_as_long_as_its_slowest_zone(tmp_path):
    one_order(tmp_path, {"positions": 1, "zones": {"Z1": [1, 2], "Z2": [3]}}, ["01-01", "02-01", "03-01", "03-02"])
    terms = {"setup_min": 2, "aisle_sec": 60, "stop_sec": 30}
    assert rules.objective(tmp_path, {"batches": [{"orders": ["A"]}]}, terms) == 5


@pytest.mark.parametrize("seed", range(20))
def test_the_search_counts_the_shortest_of_all_routes(tmp_path, seed):
    locations = Random(seed).sample([f"{aisle:02}-{bay:02}" for aisle in range(1, 6) for bay in range(1, 10)], 6)
    one_order(tmp_path, BLOCK, locations)
    judged, searched = rules.Floor(tmp_path, {"batches": []}, ROUTED), Floor(tmp_path, ROUTED)
    shortest = min(judged.duration({"orders": ["A"], "route": route}) for route in permutations(locations))
    assert searched.batch(tuple(searched.jobs), Picker()).minutes == pytest.approx(shortest)
