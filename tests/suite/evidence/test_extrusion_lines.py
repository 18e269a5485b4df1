"""Last year's runs, replayed with the ordinary rules, leave cleanings and takings that one further rule explains."""

from itertools import pairwise
from math import inf

import pytest

from tests.suite.evidence.past import Past, assert_explained
from verifiers.rules.extrusion_lines_data import exchange_rate, levy, needs_cleaning, rebate
from verifiers.rules.kit import keyed

COLOUR, FILM = "plastics-colour-campaigns", "plastics-film-orders"
RUNS = {COLOUR: "last_year/runs.csv", FILM: "last_year/job_cards.csv"}


def odd_cleanings(past, task):
    """Each change of grade: whether it had a needless cleaning, and whether it was a long or double purge."""
    grades, scrap = keyed(past.rows("grades.csv"), "grade"), keyed(past.rows("scrap_kg.csv"), "from")
    ordinary = {term: value for term, value in past.terms.items() if term not in ("double_purge", "purge_kg")}
    for runs in past.grouped(RUNS[task], "line").values():
        made = [(at, run) for at, run in enumerate(runs) if run["grade"] != "CLEANING"]
        for (before, last), (after, run) in pairwise(made):
            old, new, cleaned = grades[last["grade"]], grades[run["grade"]], after > before + 1
            if old is not new and (cleaned or int(run["shift"]) % (15 if task == COLOUR else 10) != 1):
                needless = not needs_cleaning(old, new, 0, ordinary)
                if task == COLOUR:
                    long = "double_purge" in past.terms and all(old[key] != new[key] for key in ("carrier", "pigment"))
                else:
                    long = int(scrap[old["grade"]][new["grade"]]) > past.terms.get("purge_kg", inf)
                yield cleaned and needless, long and needless


def with_neighbours(past, task, step):
    """Each batch, its grade, and the grades that ran on the lines this many numbers away."""
    grades = keyed(past.rows("grades.csv"), "grade")
    runs = {(run["shift"], int(run["line"][1:])): run for run in past.rows(RUNS[task]) if run["grade"] in grades}
    for (shift, line), run in runs.items():
        beside = [grades[runs[shift, at]["grade"]] for at in (line - step, line + step) if (shift, at) in runs]
        yield run, grades[run["grade"]], beside


def short_sales(past):
    terms, customers = past.terms, keyed(past.rows("customers.csv"), "customer")
    sales = keyed(past.rows("last_year/sales.csv"), "batch")
    for run, grade, beside in with_neighbours(past, COLOUR, 1):
        if (sale := sales[run["batch"]])["outcome"] == "accepted":
            customer = customers[sale["customer"]]
            due = int(sale["margin"]) / exchange_rate(customer, terms) * (1 - rebate(customer, terms))
            dusty = any(int(other["shade"]) - int(grade["shade"]) >= terms["dust_shades"] for other in beside)
            yield abs(int(sale["banked_eur"]) - due) > 1, dusty


def short_jobs(past):
    terms = past.terms
    for card, grade, beside in with_neighbours(past, FILM, 2):
        if int(card["shift"]) <= int(card["due_shift"]):
            shaken = any(int(other["microns"]) >= terms["draught_ratio"] * int(grade["microns"]) for other in beside)
            yield int(card["banked_eur"]) != int(card["margin"]) - levy(grade, terms), shaken


@pytest.mark.parametrize("stated", [True, False])
@pytest.mark.parametrize(
    ("task", "term", "takings"), [(COLOUR, "double_purge", short_sales), (FILM, "purge_kg", short_jobs)]
)
def test_the_rows_that_do_not_reconcile_are_those_with_the_pattern(task, term, takings, stated):
    past = Past(task, term, stated)
    assert_explained(*zip(*odd_cleanings(past, task), strict=True), stated)
    if stated:
        assert_explained(*zip(*takings(past), strict=True))
