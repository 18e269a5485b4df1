"""What slitting plans cost and break, in shops small enough to work out on paper."""

import pytest

from scenarios.authoring.new import write_folder
from scenarios.suite.kit import csv_file
from verifiers.rules import slitting as rules

ORDER = {"order": "A", "customer": "C1", "end_use": "HYG", "width": 15.5, "unit": "in", "rolls": 6, "price": 90}
STOCK = {"stock": "M", "origin": "NORD", "width_mm": 1000, "price": 50, "available": 9}
FLAW = {"stock": "M", "scan": 1, "camera": "C2", "code": "HO", "from_mm": 100, "to_mm": 150}


@pytest.fixture
def case(tmp_path):
    tables = {
        "orders": ORDER | {"deal": "spot"},
        "stock": STOCK,
        "flaws": FLAW,
        "call_offs": {"stock": "M", "reels": 5},
    }
    write_folder(tmp_path / "week", {f"{name}.csv": csv_file([row]) for name, row in tables.items()})
    return tmp_path / "week"


def test_a_run_pays_for_its_setting_and_freight_and_unused_call_offs_are_charged(case):
    terms = {"setting_cost": 300, "far_origin": "NORD", "freight": 7, "unused_fee": 20}
    plan = {"runs": [{"stock": "M", "reels": 3, "cuts": ["A", "A"]}]}
    assert rules.objective(case, plan, terms) == 300 + 3 * 57 + 2 * 20


@pytest.mark.parametrize(("start", "broken"), [(29, ["width"]), (30, []), (410, []), (411, ["flaw"])])
def test_a_roll_keeps_inside_the_trim_and_clear_of_a_mirrored_flaw(case, start, broken):
    terms = {"flawed": True, "mm_per_inch": 25.4, "edge_mm": 30, "clearance_mm": 40, "mirrored_camera": "C2"}
    plan = {"runs": [{"stock": "M", "cuts": [{"order": "A", "from_mm": start}]}]}
    assert [rule for rule, _ in rules.verify(case, plan, terms)] == broken
