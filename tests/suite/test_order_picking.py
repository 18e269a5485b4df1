"""A batch's time on a floor small enough to work out on paper, and the search's and the scans' agreement with it."""

import json
from itertools import permutations
from random import Random

import pytest

from scenarios.authoring.new import write_folder
from scenarios.suite.catalog import recipes
from scenarios.suite.draft import draft
from scenarios.suite.kit import csv_file, json_file
from scenarios.suite.warehousing.order_picking.solver_scans import pick_seconds
from verifiers.rules import order_picking as rules

BLOCK = {"aisles": 5, "bays": 9, "bay_m": 1, "aisle_pitch_m": 3, "positions": 1, "tote_litres": 1}
TROLLEYS = {"method": "trolleys", "pace": 1}


def one_order(root, locations, site=BLOCK):
    picker = {"picker": "P", "contract": "agency", "grade": "G1", "from": "13:00", "hourly_rate": 40}
    tables = {
        "skus.csv": [{"sku": at, "location": at, "class": "GEN"} for at in locations],
        "moves.csv": [{"sku": locations[0], "to": "01-01", "state": "C"}],
        "vans.csv": [{"van": "", "departs": "14:00"}],
        "day/orders.csv": [{"order": "A", "status": "N"}],
        "day/lines.csv": [{"order": "A", "sku": at, "qty": 2} for at in locations],
        "day/pickers.csv": [picker],
    }
    files = {name: csv_file(rows) for name, rows in tables.items()} | {"site.json": json_file(site)}
    write_folder(root / "cases", files)
    return root / "cases" / "day"


def cost(case, terms, **batch):
    return rules.objective(case, {"batches": [{"orders": ["A"]} | batch]}, terms)


def test_a_route_goes_round_by_the_nearer_gangway(tmp_path):
    case = one_order(tmp_path, route := ["01-08", "03-09", "03-02"])
    assert cost(case, TROLLEYS, route=route) == 8 + 9 + 7 + 8


@pytest.mark.parametrize(("locations", "metres"), [(["02-01", "04-01"], 38), (["02-01", "04-01", "05-03"], 50)])
def test_a_snake_turns_back_only_in_an_odd_last_aisle_and_its_lines_cost_nothing(tmp_path, locations, metres):
    terms = {"method": "carts", "setup_min": 2, "pace": 10, "line_sec": 30, "markup_pct": 50}
    assert cost(one_order(tmp_path, locations), terms, picker="P") == pytest.approx(2 + metres / 10)


def test_a_wave_loses_every_minute_that_is_not_picking(tmp_path):
    case = one_order(tmp_path, ["01-01", "02-01", "03-01", "03-02"], BLOCK | {"zones": {"Z1": [1, 2], "Z2": [3]}})
    assert cost(case, {"method": "waves", "setup_min": 2, "aisle_sec": 60, "line_sec": 30}) == 2 * (2 + 3) - 2


@pytest.mark.parametrize("seed", range(8))
def test_the_search_counts_and_gives_the_shortest_of_all_routes(tmp_path, seed, monkeypatch):
    monkeypatch.setenv("SOLVER_EFFORT", "1")
    from scenarios.suite.warehousing.order_picking import solver

    locations = Random(seed).sample([f"{aisle:02}-{bay:02}" for aisle in range(1, 4) for bay in range(1, 10)], 6)
    case = one_order(tmp_path, locations)
    routes = (route for route in permutations(locations) if sorted(route, key=lambda at: at[:2]) == [*route])
    shortest = min(cost(case, TROLLEYS, route=[*route]) for route in routes)
    assert solver.Model(case, TROLLEYS).filled([]).records[0, 0] == pytest.approx(shortest)
    assert rules.objective(case, solver.greedy(case, TROLLEYS), TROLLEYS) == pytest.approx(shortest)


@pytest.mark.parametrize(("size", "seed"), [("demo", 0), ("demo", 1), ("demo", 2), ("demo", 3), ("full", 0)])
def test_the_scans_give_the_pick_times_that_the_verifier_uses(tmp_path, size, seed):
    data = draft(*recipes("warehouse-zone-waves"), size, seed).data
    (tmp_path / "scans.csv").write_bytes(data["cases/scans.csv"])
    assert pick_seconds(tmp_path / "scans.csv") == json.loads(data["truth/late-shift/pick_seconds.json"])
    assert size == "demo" or data["cases/scans.csv"].count(b"\n") > 1_000_000
