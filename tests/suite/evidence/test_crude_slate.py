"""The unit's log, replayed with the ordinary rules, leaves weeks that only one further rule explains."""

from itertools import pairwise
from math import inf

import pytest

from tests.suite.evidence.past import Past, assert_explained

TASK = "refinery-crude-slate"


def short_weeks(past):
    terms, landed = past.terms, past.grouped("history/cargo_invoices.csv", "week")
    for before, week in pairwise(past.rows("history/unit_log.csv")):
        standard = 100 - terms["swing_kt"] * (week["mode"] != before["mode"])
        kt = sum(int(cargo["kt"]) for cargo in landed[week["week"]] if cargo["year"] == week["year"])
        yield abs(float(week["run_kt"]) - standard) > 1, kt > terms.get("landing_kt", inf)


def dear_weeks(past):
    terms, residue = past.terms, {row["crude"]: float(row["residue"]) for row in past.rows("yields.csv")}
    for week in past.rows("history/unit_log.csv"):
        standard = float(week["run_kt"]) * (terms["running_usd"] + terms["petrol_usd"] * (week["mode"] == "PETROL"))
        fed = [residue[crude] for crude in week["crudes"].split()]
        yield abs(int(week["running_kusd"]) - standard) > 20, max(fed) - min(fed) > terms["residue_gap"]


@pytest.mark.parametrize("stated", [True, False])
def test_the_weeks_that_do_not_reconcile_are_those_with_the_pattern(stated):
    past = Past(TASK, "booster_kt", stated)
    assert_explained(*zip(*short_weeks(past), strict=True), stated)
    if stated:
        assert_explained(*zip(*dear_weeks(past), strict=True))
