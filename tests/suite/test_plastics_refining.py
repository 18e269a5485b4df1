"""The plastics scenario against published optima, and against sums done without its code."""

from itertools import combinations, product

import pytest

from scenarios.authoring.new import write_folder
from scenarios.suite.kit import csv_file, json_file
from tests.suite.published import published, solved
from tests.support import needs_shared
from verifiers.inside.episodes import play
from verifiers.rules import plastics_refining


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
