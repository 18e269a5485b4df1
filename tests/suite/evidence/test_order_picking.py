"""Last month's log, replayed with the ordinary rules, leaves rows that only one further rule explains."""

from math import ceil, inf

import pytest

from tests.suite.evidence.past import Past, assert_explained
from verifiers.rules.kit import minutes

TROLLEYS, CARTS, WAVES = "warehouse-trolley-routes", "warehouse-cut-offs", "warehouse-zone-waves"


def batches(past, parts="orders"):
    grouped = past.grouped(f"last_month_{parts}.csv", "batch")
    return [(row, grouped[row["batch"]]) for row in past.rows("last_month.csv")]


def walking(row, terms):
    gates = sum(int(aisle) <= terms.get("gated_aisles", 0) for aisle in row["aisles"].split())
    return terms["setup_min"] + int(row["metres"]) / terms["pace"] + gates * terms.get("gate_sec", 0) / 60


def slowness(row, terms):
    return 1 + (row["contract"] == "agency") * terms.get("slower_pct", 0) / 100


def extra_totes(past):
    for row, orders in batches(past):
        totes = [ceil(float(order["litres"]) / (40 * past.terms["fill_pct"] / 100)) for order in orders]
        yield int(row["totes"]) != sum(totes), sum(count > 1 for count in totes) > 1 and "spacer_totes" in past.terms


def slow_trolleys(past):
    terms = past.terms
    for row, _ in batches(past):
        far, heavy = int(row["aisles"].split()[-1]) >= terms["ramp_aisle"], float(row["goods_kg"]) > terms["ramp_kg"]
        yield abs(float(row["minutes_not_picking"]) - walking(row, terms)) > 0.2, far and heavy


def slow_carts(past):
    terms = past.terms
    for row, _ in batches(past):
        standard = slowness(row, terms) * (walking(row, terms) + int(row["lines"]) * terms["line_sec"] / 60)
        yield abs(float(row["minutes"]) - standard) > 0.2, int(row["lines"]) > terms.get("handset_lines", inf)


def dear_carts(past):
    terms, departs = past.terms, {row["van"]: minutes(row["departs"]) for row in past.rows("vans.csv")}
    for row, orders in batches(past):
        standard = float(row["paid_per_hour"]) / 60 * slowness(row, terms) * walking(row, terms)
        times = [departs[order["van"]] for order in orders]
        yield abs(float(row["booked_cost"]) - standard) > 0.1, max(times) - min(times) > terms["cage_gap_min"]


def odd_jams(past):
    term = past.terms.get
    for row, zones in batches(past, "zones"):
        loads = {
            one["zone"]: int(one["units"]) + int(one["of_which_paper"]) * (term("paper_units") - 1) for one in zones
        }
        over, together = max(loads.values()) > term("conveyor_units"), loads["Z4"] + loads[term("joined_zone", "Z3")]
        yield (row["jammed"] == "yes") != over, not over and together > term("chute_units", inf)


def long_changeovers(past):
    term = past.terms.get
    for row, zones in batches(past, "zones"):
        standard = term("setup_min") + term("check_min", 0) * (term("checked_class") in row["classes"].split())
        aisles = {float(aisle) for zone in zones for aisle in str(zone["aisles"]).split()}
        yield (
            abs(float(row["minutes_to_next_wave"]) - standard) > 0.2,
            any({at, at + 1} <= aisles for at in (8, 16, 24)),
        )


@pytest.mark.parametrize("stated", [True, False])
@pytest.mark.parametrize(
    ("task", "term", "rule", "cost"),
    [
        (TROLLEYS, "spacer_totes", extra_totes, slow_trolleys),
        (CARTS, "reload_min", slow_carts, dear_carts),
        (WAVES, "chute_units", odd_jams, long_changeovers),
    ],
)
def test_the_rows_that_do_not_reconcile_are_those_with_the_pattern(task, term, rule, cost, stated):
    past = Past(task, term, stated)
    assert_explained(*zip(*rule(past), strict=True), stated)
    if not stated:  # Every client has the cost, so one of the two is enough.
        assert_explained(*zip(*cost(past), strict=True))
