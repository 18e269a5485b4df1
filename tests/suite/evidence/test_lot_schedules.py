"""The rules that nothing signposts show when the history is replayed by one who knows only the other facts."""

import csv
from collections import Counter, defaultdict
from itertools import count

import pytest

from scenarios.suite.catalog import recipes
from scenarios.suite.draft import draft
from verifiers.rules.lot_schedules_data import Floor


def history(task, term, applies=True):
    """The floor as read without the term, and each run with the one before it in its lot and on its machine."""
    [recipe] = recipes(f"semiconductor-{task}")
    seed = next(seed for seed in count() if (term in draft(recipe, "demo", seed).manifest["terms"]) == applies)
    made = draft(recipe, "full", seed)

    def read(name):
        return list(csv.DictReader(made.data.get(f"cases/{name}.csv", b"").decode().splitlines()))

    runs = sorted(read("history/runs"), key=lambda run: int(run["start"]))
    costs = {row["lot"]: row for row in read("history/lot_costs")}
    lots = [run | costs[run["lot"]] | {"status": "N", "revision": "1"} for run in runs]
    terms = made.manifest["terms"]
    known = {name: value for name, value in terms.items() if name not in (term, "latest_revision")}
    floor, last = Floor(lambda name: lots if name == "lots" else read(name), known), {}
    for run in runs:
        lot = floor.lots[run["lot"]]
        run |= {"start": int(run["start"]), "end": int(run["end"]), "cost": float(costs[run["lot"]]["cost"])}
        run |= {"planned": next(step for step in lot.steps if step.name == run["step"])}
        run |= {"in_lot": last.get(run["lot"]), "on_machine": last.get(run["machine"])}
        last[run["lot"]] = last[run["machine"]] = run
    return floor, runs, terms


def changed_model(floor, run):
    models = {floor.machines[one["machine"]]["model"] for one in (run, run["in_lot"] or run)}
    return int(run["qty"]) * (len(models) - 1)


def thawed(floor, run):
    return int(run["qty"]) / 1000 * ((run["on_machine"] or run)["planned"].temp < 0 < run["planned"].temp)


def changed_bench(floor, run):
    before = (run["in_lot"] or run)["in_lot"] or run
    return run["step"].endswith("READ") and before["machine"] != run["machine"]


@pytest.mark.parametrize(
    ("task", "term", "charged"),
    [
        ("wafer-sort", "model_fee", changed_model),
        ("final-test", "frost_fee", thawed),
        ("qualification", "bench_fee", changed_bench),
    ],
)
def test_some_lots_cost_more_than_their_time(task, term, charged):
    floor, runs, terms = history(task, term)
    extra = {run["lot"]: run["cost"] - floor.lots[run["lot"]].cost(run["end"]) for run in runs}
    explained = dict.fromkeys(extra, 0)
    for run in runs:
        explained[run["lot"]] += terms[term] * charged(floor, run)
    assert extra == pytest.approx(explained, abs=0.011)
    assert 0.1 < sum(amount > 1 for amount in extra.values()) / len(extra) < 0.3


@pytest.mark.parametrize("task", ["final-test", "qualification"])
@pytest.mark.parametrize("applies", [True, False])
def test_steps_overran_after_a_long_wait(task, applies):
    _, runs, terms = history(task, "shelf_hours", applies)
    runs = [run for run in runs if not run["step"].endswith("READ")]
    overran = [run["end"] - run["start"] != run["planned"].hours[run["machine"]] for run in runs]
    waits = [run["start"] - run["in_lot"]["end"] if run["in_lot"] else 0 for run in runs]
    assert overran == [applies and wait > terms["shelf_hours"] for wait in waits]
    assert not applies or 0.1 < sum(overran) / len(runs) < 0.3


@pytest.mark.parametrize("applies", [True, False])
def test_probers_stood_idle_after_so_many_wafers(applies):
    floor, runs, terms = history("wafer-sort", "upload_wafers", applies)
    card_ends, wafers, late = defaultdict(list), Counter(), Counter()
    for run in runs:
        step, before = run["planned"], run["on_machine"]
        start = run["in_lot"]["end"] + step.wait if run["in_lot"] else int(run["ready"])
        if before:
            setups = ((one["device"], one["planned"].temp) for one in (before, run))
            start = max(start, before["end"] + floor.changeover(*setups))
        ends, copies = card_ends[step.pools[0]], floor.pools[step.pools[0]]
        start = max(start, sorted([0] * copies + ends)[-copies])
        ends.append(run["end"])
        full = applies and wafers[run["machine"]] >= terms["upload_wafers"]
        late[full] += run["start"] > start
        wafers[run["machine"]] = int(run["qty"]) + (0 if full else wafers[run["machine"]])
    assert late[False] < 0.02 * len(runs)
    assert not applies or 0.1 < late[True] / len(runs) < 0.3
