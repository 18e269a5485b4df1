"""The supply chain and plastics scenarios against published optima, and against sums done without their code."""

import csv
import json
from itertools import combinations, product
from math import exp
from random import Random

import pytest
from msgspec import structs

from scenarios.authoring.new import write_folder
from scenarios.authoring.tester import TaskTester
from scenarios.suite import bundled, program
from scenarios.suite.kit import csv_file, json_file, xlsx_file
from tests.support import SHARED, needs_shared
from verifiers.inside.episodes import play
from verifiers.rules import plastics_refining, supply_chain
from verifiers.rules.kit import table


def published(family, name):
    """The numbers in an instance's file, and its optimum."""
    with (SHARED / "instances" / "optima.csv").open() as file:
        [optimum] = (float(row[2]) for row in csv.reader(file) if row[:2] == [family, name])
    return map(float, (SHARED / "instances" / family / name).read_text().split()), optimum


async def solved(name, files, terms):
    """The plan and the bound that a task's solver gives for these files, in a sandbox."""
    bench, [task] = await TaskTester.local(print), bundled(name, "demo")
    task = structs.replace(task, inputs={f"case/{path}": content for path, content in files.items()})
    async with bench.solver(task) as solver:
        return [json.loads(await solver.plan("case", way, terms, program.EFFORT[None])) for way in ("solve", "bound")]


def facility_location(numbers):
    site_count, customer_count = int(next(numbers)), int(next(numbers))
    unused = {"tenure": "candidate", "extension_pallets": 0, "extension_cost": 1, "planning": "P1"}
    sites = [
        {"site": f"D{n}", "rated_pallets": next(numbers), "annual_cost": next(numbers)} | unused
        for n in range(site_count)
    ]
    customers, lanes = [], []
    for name in (f"A{n}" for n in range(customer_count)):
        customers.append({"customer": name, "account": "C3", "service": "S1", "pallets": (pallets := next(numbers))})
        lanes += [{"site": site["site"], "customer": name, "per_pallet": next(numbers) / pallets} for site in sites]
    return {
        "sites.xlsx": xlsx_file({"Sites": sites}),
        "customers.csv": csv_file(customers),
        "lanes.csv": csv_file(lanes),
    }


def pigment_sequencing(numbers):
    """Every order is firm and has no margin, so the profit is the published cost, negated."""
    shifts, grades = int(next(numbers)), [f"G{n}" for n in range(int(next(numbers)))]
    orders = [
        {"order": f"{grade}-{due}", "grade": grade, "status": "A", "from_shift": 1, "due_shift": due, "margin": 0}
        for grade, due in product(grades, range(1, shifts + 1))
        if next(numbers)
    ]
    terms = {"firm_status": "A", "holding_eur": next(numbers)}
    return terms, {
        "orders.csv": csv_file(orders),
        "grades.csv": csv_file([{"grade": grade} for grade in grades]),
        "scrap_kg.csv": csv_file([{"from": old} | {new: next(numbers) for new in grades} for old in grades]),
        "lines.csv": csv_file([{"line": "L1", "set_for": ""}]),
        "calendar.json": json_file({"shifts": shifts}),
    }


@needs_shared
@pytest.mark.parametrize("name", ["cap41", "cap44", "cap63", "cap71"])
async def test_the_depot_model_holds_capacitated_facility_location(name, tmp_path):
    numbers, optimum = published("facility-location", f"{name}.txt")
    write_folder(case := tmp_path / name, files := facility_location(numbers))
    plan, bound = await solved("supply-depot-network", files, {})
    assert not list(supply_chain.verify(case, plan, {}))
    assert [supply_chain.objective(case, plan, {}), bound] == pytest.approx([optimum] * 2, abs=0.001)
    dice, sites, judged = Random(0), [site["site"] for site in table(case / "sites.xlsx")], []
    for _ in range(60):
        customer, site = dice.choice(list(plan["supply"])), dice.choice(sites)
        moved = plan | {"supply": plan["supply"] | {customer: {site: dice.choice([1, 1, 0.9])}}}
        if not list(supply_chain.verify(case, moved, {})):
            judged.append(supply_chain.objective(case, moved, {}))
    assert min(judged) >= optimum - 0.001


@needs_shared
@pytest.mark.parametrize("name", ["pigment15a", "pigment15b", "pigment20a", "pigment30a"])
async def test_the_line_model_holds_pigment_sequencing(name, tmp_path):
    numbers, optimum = published("lot-sizing", f"{name}.psp")
    terms, files = pigment_sequencing(numbers)
    write_folder(case := tmp_path / name, files)
    plan, bound = await solved("plastics-colour-campaigns", files, terms)
    assert not list(plastics_refining.verify(case, plan, terms))
    assert [plastics_refining.objective(case, plan, terms), bound] == pytest.approx([-optimum] * 2, abs=0.001)
    judged = []
    for a, b in combinations(range(len(plan["lines"]["L1"])), 2):
        shifts = list(plan["lines"]["L1"])
        shifts[a], shifts[b] = shifts[b], shifts[a]
        if not list(plastics_refining.verify(case, swapped := {"lines": {"L1": shifts}}, terms)):
            judged.append(plastics_refining.objective(case, swapped, terms))
    assert min(judged) < max(judged) <= -optimum


def test_a_spare_part_is_audited_as_the_brief_says(tmp_path):
    """Two units a month since listing and a lead time of 15 days, so the demand over it has a mean of 1."""
    part = {"part": "P1", "family": "doors", "criticality": "X", "unit_cost": 100, "pack": 2, "listed": "2025-02"}
    usage = [{"part": "P1", "movement": code, "2025-01": 0, "2025-02": 1, "2025-03": 3} for code in ("M21", "M26")]
    files = {
        "parts.xlsx": xlsx_file({"Parts": [part | {"supplier": "S"}]}),
        "usage.csv": csv_file(usage),
        "receipts.csv": csv_file([{"supplier": "S", "ordered": "2025-01-01", "received": "2025-01-13"}]),
    }
    write_folder(case := tmp_path / "store", files)
    terms = {"project_code": "M26", "inspection_days": 3, "holding_percent": 20, "order_cost": 10, "vital_code": "Y"}
    plan = {"levels": {"P1": {"reorder_at": 0, "packs": 1}}}
    # At positions 1 and 2 the fill rates are 1/e and 2/e, a mean of 55.2%, and the shelf holds 1/e and 3/e.
    assert supply_chain.objective(case, plan, terms) == pytest.approx(20 * 2 * exp(-1) + 10 * 12)
    for target, broken in (55, []), (56, ["fill-rate"]):
        limits = terms | {"fill_percent": target, "orders_a_month": 1}
        assert [rule for rule, _ in supply_chain.verify(case, plan, limits)] == broken


@pytest.mark.parametrize(("shift", "broken"), [(4, []), (5, []), (6, ["setter"])])
def test_the_night_setter_is_missed_only_from_the_week_of_the_notice(shift, broken, tmp_path):
    order = {"order": "N1", "grade": "B", "status": "A", "from_shift": 1, "due_shift": 5, "margin": 1000, "week": 1}
    files = {
        "orders.csv": csv_file([order]),
        "grades.csv": csv_file([{"grade": "A"}, {"grade": "B"}]),
        "scrap_kg.csv": csv_file([{"from": "A", "B": 50}]),
        "lines.csv": csv_file([{"line": "L1", "set_for": "A"}]),
        "calendar.json": json_file({"shifts": 6, "shifts_a_week": 2}),
    }
    write_folder(case := tmp_path / "works", files)
    terms = {"days_only_week": 3, "holding_eur": 20, "scrap_eur": 4, "late_shifts": 1, "late_percent": 5}

    def decide(state):
        return {"lines": {"L1": ["N1" if state["first_shift"] + at == shift else "IDLE" for at in (0, 1)]}}

    _, result = play(plastics_refining.episode, case, case, terms, decide)
    assert [violation["rule"] for violation in result["violations"]] == broken
    assert result["objective"] == {4: 780, 5: 800, 6: 750}[shift]
