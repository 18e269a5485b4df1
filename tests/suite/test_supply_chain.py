"""The supply chain scenario against published optima, and against sums done without its code."""

from math import exp, sqrt

import numpy as np
import pytest

from scenarios.authoring.new import write_folder
from scenarios.suite.kit import csv_file, json_file
from tests.suite.published import published, solved
from tests.support import needs_shared
from verifiers.rules import depot_network, inbound_lanes, spare_levels
from verifiers.rules.spare_levels_data import audit

SITE = {"tenure": "candidate", "hub_km": 0, "planning": "P1", "licence": "WA", "bank": "east"}
SITE |= {"extension_pallets": 0, "extension_cost": 1}
CUSTOMER = {"type": "pharmacy", "service": "S1", "bank": "east", "depot": "D0"}
DESPATCH = {"month": "2026-01", "goods": "GEN", "unit": "PAL", "reason": "R1"}


def folder(path, **tables):
    files = {
        f"{name}.{'json' if isinstance(rows, dict) else 'csv'}": (json_file if isinstance(rows, dict) else csv_file)(
            rows
        )
        for name, rows in tables.items()
    }
    write_folder(path, files)
    return files


@needs_shared
async def test_the_depot_model_holds_facility_location(tmp_path):
    """In this instance no capacity binds, so the published optimum splits no customer."""
    numbers, optimum = published("facility-location", "cap71.txt")
    site_count, names = int(next(numbers)), [f"A{n}" for n in range(int(next(numbers)))]
    sites = [
        SITE | {"site": f"D{n}", "rated_pallets": next(numbers), "annual_cost": next(numbers)}
        for n in range(site_count)
    ]
    despatches, lanes = [], []
    for name in names:
        despatches.append(DESPATCH | {"account": name, "quantity": (pallets := next(numbers))})
        lanes += [{"site": site["site"], "customer": name, "per_pallet": next(numbers) / pallets} for site in sites]
    customers = [CUSTOMER | {"customer": name} for name in names]
    files = folder(case := tmp_path / "case", sites=sites, customers=customers, lanes=lanes, despatches=despatches)
    plan, bound = await solved("supply-depot-network", files, {})
    assert not list(depot_network.verify(case, plan, {}))
    assert [depot_network.objective(case, plan, {}), bound] == pytest.approx([optimum] * 2, abs=0.001)


def test_a_depot_is_costed_as_the_client_says(tmp_path):
    site = SITE | {"tenure": "lease", "rated_pallets": 40, "annual_cost": 1000, "hub_km": 50}
    rows = [("A", 10, "PAL", "R1"), ("OLD", 200, "TOT", "R1"), ("A", 99, "PAL", "R5")]
    folder(
        case := tmp_path / "case",
        sites=[site | {"site": "D0"}, site | {"site": "D1"}],
        customers=[CUSTOMER | {"customer": "A"}],
        lanes=[{"site": "D1", "customer": "A", "per_pallet": 7}],
        despatches=[DESPATCH | dict(zip(("account", "quantity", "unit", "reason"), row, strict=True)) for row in rows],
        closed_accounts=[{"account": "OLD", "successor": "A"}],
        sales_forecast=[{"customer": "A", "growth_pct": 50}],
    )
    terms = {"campaign_code": "R5", "totes_per_pallet": 20, "successors": True, "growth": True, "trunk_pence": 10}
    terms |= {"stock_pounds": 100, "exit_pct": 80, "transfer_pounds": 9}
    plan = {"open": ["D1"], "supply": {"A": "D1"}}
    assert depot_network.objective(case, plan, terms) == pytest.approx(1000 + 800 + 30 * (7 + 5) + 100 * sqrt(30) + 9)
    for usable, broken in (75, []), (74, ["capacity"]):
        assert [rule for rule, _ in depot_network.verify(case, plan, terms | {"usable_pct": usable})] == broken


def test_trailers_are_counted_by_floor_weight_frequency_and_contract(tmp_path):
    flow = {
        "supplier": "V",
        "country": "DE",
        "packaging": "KLT",
        "goods": "G1",
        "pieces_per_pallet": 10,
        "max_hours": 99,
    }
    flows = [
        flow | {"flow": "light", "plant": "W1", "pallet_kg": 100, "call_off": "JIT"},
        flow | {"flow": "heavy", "plant": "W2", "pallet_kg": 1000, "call_off": "weekly"},
    ]
    weeks = [(1, 1, 900), (2, 1, 100), (2, 2, 591), (3, 1, 300)]  # The second highest makes 60 pallets.
    rates = {("V", "W1"): 1000, ("V", "W2"): 2000, ("V", "X"): 100, ("X", "W1"): 10, ("X", "W2"): 1}
    folder(
        case := tmp_path / "case",
        flows=flows,
        call_offs=[{"flow": one["flow"], "week": a, "issue": b, "pieces": c} for one in flows for a, b, c in weeks],
        docks=[{"dock": "X", "weekly_fee": 5, "brochure_pallets": 999}],
        plants=[{"plant": "W1", "gate_slots": 1}, {"plant": "W2", "gate_slots": 3}],
        lanes=[{"from": start, "to": to, "euros": euros, "hours": 1} for (start, to), euros in rates.items()],
        standing_orders=[{"from": "V", "to": "W1", "trailers": 1}],
    )
    terms = {"floor_spaces": 33, "busy_rank": "second", "latest_issue": True, "payload_kg": 22000, "jit_trailers": 2}
    terms |= {"stackable_code": "KLT", "crush_kg": 300, "take_or_pay": True, "handling_euros": 0.5}
    direct, docked = {"docks": [], "via": {}}, {"docks": ["X"], "via": {"light": "X", "heavy": "X"}}
    assert inbound_lanes.objective(case, direct, terms) == 2 * 1000 + 3 * 2000
    assert inbound_lanes.objective(case, docked, terms) == 1000 + 3 * 100 + 10 + 3 * 1 + 5 + 60
    assert [rule for rule, _ in inbound_lanes.verify(case, direct, terms)] == ["service"]
    assert not list(inbound_lanes.verify(case, docked, terms))


def test_lumpy_demand_is_negative_binomial():
    """With a mean of 1 and a variance of 2, P(D = k) is 1/2^(k+1) over one week, and (k+1)/2^(k+2) over two."""
    found = audit(np.array([1.0]), np.array([2.0]), np.array([1]), 1)
    first, last = 2 / 2 + 1 / 4, 2 / 4 + 2 / 8
    expected = 1 - (first - last), (first + last) / 2, 1 / 2
    assert (found.unsupplied[0, 2], found.stock[0, 2], found.lines[0]) == pytest.approx(expected)


def test_a_spare_part_is_audited_as_the_client_says(tmp_path):
    """One unit in each week since it was listed, once the history is cleaned, and a lead time of two weeks."""
    part = {"part": "P2", "family": "doors", "supplier": "V", "criticality": "X", "unit_cost": 100, "litres": 1}
    rows = [(1, 103, "P0", "M1"), (2, 104, "P2", "M1"), (2, 104, "P2", "M1"), (3, 104, "P2", "M5")]
    usual = {"quantity": 1, "unit": "EA"}
    folder(
        case := tmp_path / "case",
        parts=[part | {"box_units": 1, "listed_week": 103}],
        suppliers=[{"supplier": "V", "origin": "UK", "quoted_weeks": 1, "present_cycle": 2}],
        issues=[{"docket": a, "week": b, "part": c} | usual | {"movement": d, "contract": "C1"} for a, b, c, d in rows],
        supersessions=[{"old_part": "P0", "new_part": "P1"}, {"old_part": "P1", "new_part": "P2"}],
        receipts=[{"supplier": "V", "ordered": "2026-01-01", "received": "2026-01-09"}],
        store={"racking_litres": 9, "clerk_hours": 1},
    )
    terms = dict.fromkeys(("lumpy", "since_listing", "resent_rows", "supersessions", "actual_lead_times"), True)
    terms |= {"project_code": "M5", "holding_pct": 20, "line_pounds": 2, "carriage_pounds": 3, "change_pounds": 7}
    plan = {"cycles": {"V": 1}, "levels": {"P2": 1}}
    expected = 20 * (exp(-2) + exp(-3)) / 2 + 52 * 2 * (1 - exp(-1)) + 52 * 3 + 7
    assert spare_levels.objective(case, plan, terms) == pytest.approx(expected)
    for target, broken in (8.5, []), (8.6, ["service"]):  # The fill rate is exp(-2) - exp(-3).
        assert [rule for rule, _ in spare_levels.verify(case, plan, terms | {"fill_pct": target})] == broken
