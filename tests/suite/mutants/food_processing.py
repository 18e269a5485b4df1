from datetime import datetime, timedelta
from itertools import product

from verifiers.rules.kit import document, keyed, table


def mutants(case, plan, terms):
    orders, lines = keyed(table(case / "orders.csv"), "order"), keyed(table(next(case.glob("lines.*"))), "line")
    runs, zero = plan["runs"], datetime.fromisoformat(document(case / "handover.json")["plan_from"])

    def changed(run, **changes):
        return plan | {"runs": [one | changes if one is run else one for one in runs]}

    def only(runs=[], picked=[]):
        """A plan that shorts every other order."""
        met = {name for entry in [*runs, *picked] for name in entry.get("orders") or [entry["order"]]}
        return {"runs": runs, "picked": picked, "shorted": [name for name in orders if name not in met]}

    def dispatch(name):
        return (datetime.fromisoformat(orders[name]["dispatch"]) - zero) / timedelta(minutes=1)

    yield "coverage", plan | {"runs": runs[:-1]}
    yield "cip", plan | {"clean_before": []}
    for run in runs:
        for rule in "changeover", "handover", "shelf-life":
            yield rule, changed(run, start=max(0, run["start"] - 1))
        for line in lines if "pot_min" in terms else ():
            yield "pots", changed(run, line=line, start=9000)
        if "tank_hours" in terms:
            yield "tank", changed(run, start=9000) | {"clean_before": [*plan["clean_before"], run["order"]]}
    if "fill_percent" in terms:
        for a, b in product(orders, orders):
            rule = "fill" if orders[a]["product"] == orders[b]["product"] else "recipe"
            yield rule, only([{"line": "K3", "start": dispatch(a) - 400, "orders": [a, b]}])
    if "held_status" in terms:
        for name, line in product(orders, lines):
            midnight = dispatch(name) // 1440 * 1440
            for rule, start in ("nuts", 12 * 60), ("hours", 3 * 60), ("dispatch", 36 * 60):
                yield rule, only([{"line": line, "start": midnight + start, "order": name}])
        for name, lot in product(orders, table(case / "stock.xlsx")):
            rule = "quarantine" if lot["status"] == terms["held_status"] else "stock"
            yield rule, only(picked=[{"order": name, "lot": lot["lot"]}])
