"""The rules that nothing signposts show when last month is replayed by one who knows only the other facts."""

import csv
from itertools import count, pairwise

import pytest

from scenarios.suite.catalog import recipes
from scenarios.suite.draft import draft
from verifiers.rules.food_lines_data import changeover, minutes_between


def history(task, term, applies=True):
    """Each run but a line's first, with the one before it, its gap and its standard changeover."""
    [recipe] = recipes(f"food-{task}")
    seed = next(seed for seed in count() if (term in draft(recipe, "demo", seed).manifest["terms"]) == applies)
    made = draft(recipe, "full", seed)

    def read(name):
        return list(csv.DictReader(made.data[f"cases/{name}.csv"].decode().splitlines()))

    terms, products = made.manifest["terms"], {row["product"]: row for row in read("products")}
    lines = {row["line"]: row for row in read("lines")}
    rows = zip(read("last_month/runs"), read("last_month/run_costs"), strict=True)
    runs = [run | cost | lines[run["line"]] | products[run["product"]] for run, cost in rows]
    for before, run in pairwise(runs):
        run["washed"], run["gap"] = run["washed_first"] == "yes", minutes_between(before["end"], run["start"])
        run["standard"] = changeover(products[before["product"]], products[run["product"]], run["washed"], terms)
    return [(before, run) for before, run in pairwise(runs) if before["line"] == run["line"]], terms


def assert_loud(found, explained):
    assert found == pytest.approx(explained, abs=0.01)
    assert 0.1 < sum(amount > 0 for amount in explained) / len(explained) < 0.3


def deeper(before, run, terms):
    return int(run["packed"]) - int(before["packed"]) > terms["tide_litres"]


def keeps_longer(before, run, terms):
    return int(run["life_days"]) - int(before["life_days"]) >= terms["swab_days"]


def after_the_night(run, terms):
    return "stop_hours" in terms and run["start"].endswith(f"{int(terms['stop_from'][:2]) + terms['stop_hours']:02}:00")


@pytest.mark.parametrize(
    ("task", "fee", "charged"),
    [
        ("soup-kettles", "sieve_fee", deeper),
        ("yoghurt-fillers", "swab_fee", keeps_longer),
        ("ready-meals", "swab_fee", keeps_longer),
    ],
)
def test_some_runs_cost_more_than_their_changeover(task, fee, charged):
    pairs, terms = history(task, fee)
    pairs = [(before, run) for before, run in pairs if not after_the_night(run, terms)]
    rate = terms["changeover_rate"]
    extra = [float(run["cost"]) - float(run.get("batch_cost", 0)) - rate * run["gap"] for _, run in pairs]
    assert_loud(extra, [terms[fee] * (charged(*pair, terms) and not pair[1]["washed"]) for pair in pairs])


@pytest.mark.parametrize("task", ["soup-kettles", "yoghurt-fillers"])
def test_washes_took_longer_soon_after_the_last(task):
    (pairs, terms), washed_at, found, explained = history(task, "caustic_min"), {}, [], []
    for before, run in pairs:
        if began := washed_at.get(run["line"]):
            soon = minutes_between(began, before["end"]) < terms["caustic_min"]
            found.append(run["gap"] - run["standard"])
            explained.append(terms["reheat_min"] * (run["washed"] and soon))
        if run["washed"]:
            washed_at[run["line"]] = run["start"]
    assert_loud(found, explained)


@pytest.mark.parametrize("applies", [True, False])
def test_rinses_took_longer_after_several(applies):
    (pairs, terms), rinses, found, explained = history("ready-meals", "strainer_min", applies), {}, [], []
    for before, run in pairs:
        line, rinsed = run["line"], not run["washed"] and run["product"] != before["product"]
        if run["washed"] or line in rinses:
            rinses[line] = 0 if run["washed"] else rinses[line] + rinsed
            if not after_the_night(run, terms):
                found.append(run["gap"] - run["standard"])
                explained.append(applies and rinsed and rinses[line] % terms["strainer_rinses"] == 0)
    if applies:
        assert_loud(found, [terms["strainer_min"] * long for long in explained])
    else:
        assert set(found) == {0}
