"""Last month's log, replayed with the ordinary rules, leaves rows that only one further rule explains."""

from math import ceil

import pytest

from tests.suite.evidence.records import Records, assert_explained
from verifiers.rules.kit import minutes

TROLLEYS, CARTS, WAVES = "warehouse-trolley-routes", "warehouse-cut-offs", "warehouse-zone-waves"


def batches(records, parts="orders"):
    grouped = records.grouped(f"last_month_{parts}.csv", "batch")
    return [(row, grouped[row["batch"]]) for row in records.rows("last_month.csv")]


def walking(row, terms):
    gates = sum(int(aisle) <= terms.get("gated_aisles", 0) for aisle in row["aisles"].split())
    return terms["setup_min"] + int(row["metres"]) / terms["pace"] + gates * terms.get("gate_sec", 0) / 60


def slowness(row, terms):
    return 1 + (row["contract"] == "agency") * terms.get("slower_pct", 0) / 100


def extra_totes(records):
    for row, orders in batches(records):
        totes = [ceil(float(order["litres"]) / (40 * records.terms["fill_pct"] / 100)) for order in orders]
        yield int(row["totes"]) != sum(totes), sum(count > 1 for count in totes) > 1


def slow_trolleys(records):
    terms = records.terms
    for row, _ in batches(records):
        far, heavy = int(row["aisles"].split()[-1]) >= terms["ramp_aisle"], float(row["goods_kg"]) > terms["ramp_kg"]
        yield abs(float(row["minutes_not_picking"]) - walking(row, terms)) > 0.2, far and heavy


def slow_carts(records):
    terms = records.terms
    for row, _ in batches(records):
        standard = slowness(row, terms) * (walking(row, terms) + int(row["lines"]) * terms["line_sec"] / 60)
        yield abs(float(row["minutes"]) - standard) > 0.2, int(row["lines"]) > terms.get("handset_lines", 0)


def dear_carts(records):
    terms, departs = records.terms, {row["van"]: minutes(row["departs"]) for row in records.rows("vans.csv")}
    for row, orders in batches(records):
        standard = float(row["paid_per_hour"]) / 60 * slowness(row, terms) * walking(row, terms)
        times = [departs[order["van"]] for order in orders]
        yield abs(float(row["booked_cost"]) - standard) > 0.1, max(times) - min(times) > terms["cage_gap_min"]


def odd_jams(records):
    term = records.terms.get
    for row, zones in batches(records, "zones"):
        loads = {
            one["zone"]: int(one["units"]) + int(one["of_which_paper"]) * (term("paper_units") - 1) for one in zones
        }
        over, together = max(loads.values()) > term("conveyor_units"), loads["Z4"] + loads[term("joined_zone", "Z3")]
        yield (row["jammed"] == "yes") != over, not over and together > term("chute_units", 0)


def long_changeovers(records):
    term = records.terms.get
    for row, zones in batches(records, "zones"):
        standard = term("setup_min") + term("check_min", 0) * (term("checked_class") in row["classes"].split())
        aisles = {int(aisle) for zone in zones for aisle in zone["aisles"].split()}
        yield (
            abs(float(row["minutes_to_next_wave"]) - standard) > 0.2,
            any({at, at + 1} <= aisles for at in (8, 16, 24)),
        )


@pytest.mark.parametrize(
    ("task", "replays"),
    [
        (TROLLEYS, (extra_totes, slow_trolleys)),
        (CARTS, (slow_carts, dear_carts)),
        (WAVES, (odd_jams, long_changeovers)),
    ],
)
def test_the_rows_that_do_not_reconcile_are_those_with_the_pattern(task, replays):
    records = Records(task)
    for replay in replays:
        assert_explained(replay(records))


@pytest.mark.parametrize(
    ("task", "term", "replay"),
    [(TROLLEYS, "spacer_totes", extra_totes), (CARTS, "reload_min", slow_carts), (WAVES, "chute_units", odd_jams)],
)
def test_every_row_reconciles_where_the_rule_is_denied(task, term, replay):
    assert not any(failed for failed, _ in replay(Records.denying(task, term)))
