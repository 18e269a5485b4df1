"""The plastics and refining scenario against published optima, and against sums done without its code."""

import json
from itertools import product

import pytest
from msgspec import structs

from scenarios.authoring.new import write_folder
from scenarios.authoring.tester import TaskTester
from scenarios.suite import bundled
from scenarios.suite.kit import csv_file, json_file
from tests.suite.published import published
from tests.support import needs_shared
from verifiers.inside.episodes import play
from verifiers.rules import crude_slate, extrusion_lines


def one_line(scrap, orders, shifts, shifts_a_week):
    """A works whose only line is set for the first grade, and whose only customer has a contract."""
    return {
        "lines.csv": csv_file([{"line": "L1", "set_for": next(iter(scrap))}]),
        "grades.csv": csv_file([{"grade": grade} for grade in scrap]),
        "customers.csv": csv_file([{"customer": "C", "contract": "yes"}]),
        "scrap_kg.csv": csv_file([{"from": old} | row for old, row in scrap.items()]),
        "case/orders.csv": csv_file([{"customer": "C", "their_ref": ""} | order for order in orders]),
        "case/calendar.json": json_file({"shifts": shifts, "shifts_a_week": shifts_a_week}),
    }


@needs_shared
@pytest.mark.parametrize("name", ["pigment15a.psp", "pigment20a.psp"])
@pytest.mark.slow
async def test_the_line_search_and_its_bound_hold_pigment_sequencing(name, tmp_path):
    """Every order is promised and has no margin, so the profit is the published cost, negated."""
    numbers, optimum = published("lot-sizing", name)
    shifts, grades = int(next(numbers)), [f"G{n}" for n in range(int(next(numbers)))]
    due = [(grade, shift) for grade, shift in product(grades, range(1, shifts + 1)) if next(numbers)]
    orders = [{"order": f"{grade}-{shift}", "grade": grade, "due_shift": shift, "margin": 0} for grade, shift in due]
    terms = {"holding_eur": next(numbers), "scrap_eur": 1}
    scrap = {"NONE": dict.fromkeys(["NONE", *grades], 0)}
    scrap |= {old: {"NONE": 0} | {new: next(numbers) for new in grades} for old in grades}
    write_folder(tmp_path / name, files := one_line(scrap, orders, shifts, shifts))
    tester, [task] = await TaskTester.local(print), bundled("plastics-colour-campaigns", "demo")
    async with tester.solver(structs.replace(task, inputs=files)) as solver:
        plan, bound = [json.loads(await solver.plan("case", way, terms, 2)) for way in ("solve", "bound")]
    case = tmp_path / name / "case"
    assert not list(extrusion_lines.verify(case, plan, terms))
    assert extrusion_lines.objective(case, plan, terms) == -optimum
    assert -optimum - 0.001 <= bound <= -0.95 * optimum


@pytest.mark.parametrize(("shift", "broken", "profit"), [(4, [], 780), (5, [], 800), (6, ["setters"], 750)])
def test_the_night_setter_is_missed_only_from_the_week_of_the_notice(shift, broken, profit, tmp_path):
    order = {"order": "N1", "week": 1, "grade": "B", "width": 500, "resin_shift": 1, "due_shift": 5, "margin": 1000}
    write_folder(tmp_path / "works", one_line({"A": {"A": 0, "B": 100}, "B": {"A": 0, "B": 0}}, [order], 6, 2))
    terms = {"scrap_eur": 2, "holding_eur": 20, "late_shifts": 1, "late_percent": 5, "days_only_week": 3}

    def decide(state):
        return {"lines": {"L1": ["N1" if state["first_shift"] + at == shift else "IDLE" for at in (0, 1)]}}

    _, result = play(extrusion_lines.episode, case := tmp_path / "works" / "case", case, terms, decide)
    assert [violation["rule"] for violation in result["violations"]] == broken
    assert result["objective"] == profit


def test_a_refinery_keeps_its_accounts_as_the_client_says(tmp_path):
    crude = {"family": "neutral", "sulphur_pct": 1}
    cargo = {"seller": "S", "crude": "A", "week": 1, "kt": 50, "price": 410}
    tables = {
        "crudes": [
            crude | {"crude": "PIPE", "book_price": 450, "opening_kt": 0},
            crude | {"crude": "A", "book_price": 400, "opening_kt": 10},
        ],
        "components": [{"component": "oil", "octane": "", "cloud_index": "", "tank_kt": 5}],
        "yields": [{"mode": "DIESEL", "crude": name, "oil": 0.9} for name in ("PIPE", "A")],
        "products": [{"product": "FUEL", "components": "oil", "min_octane": "", "max_cloud_index": ""}],
        "case/cargoes": [cargo | {"cargo": "X1", "basis": "FOB"}, cargo | {"cargo": "X2", "basis": "CIF"}],
        "case/tenders": [
            {"tender": "T", "product": "FUEL", "first_week": 2, "last_week": 2, "kt_a_week": 10, "price": 700}
        ],
        "case/market": [{"week": at, "product": "FUEL", "price": 600, "least_kt": 0, "most_kt": 99} for at in (1, 2)],
    }
    unit = {"least_kt": 55, "most_kt": 100, "crude_tanks_kt": 200, "mode_now": "DIESEL", "weeks": 2}
    files = {f"{name}.csv": csv_file(rows) for name, rows in tables.items()}
    write_folder(tmp_path / "site", files | {"unit.json": json_file(unit)})
    terms = {"running_usd": 40, "freight_basis": "FOB", "freight_usd": 20, "demurrage_kusd": 800, "settles": True}

    def plan(last_blend):
        runs = ({"A": 10, "PIPE": 50}, 44), ({"A": 80}, last_blend)
        weeks = [{"mode": "DIESEL", "run": run, "blend": {"FUEL": {"oil": kt}}} for run, kt in runs]
        return {"cargoes": ["X1", "X2"], "tenders": ["T"], "weeks": weeks}

    # Week 1 leaves 10 kt of oil, of which its tank keeps 5. Week 2 makes 72, and 20 kt of crude are left.
    case, sales, crude_cost = tmp_path / "site" / "case", (44 + 67) * 600 + 10 * 700, 50 * (430 + 410 + 450)
    assert not list(crude_slate.verify(case, plan(77), terms))
    assert crude_slate.objective(case, plan(77), terms) == sales - crude_cost - 140 * 40 - 800 + (20 - 10) * 400
    assert [rule for rule, _ in crude_slate.verify(case, plan(77.01), terms)] == ["components"]
