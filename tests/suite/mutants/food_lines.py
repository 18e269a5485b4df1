from itertools import product

from verifiers.rules.food_lines_data import Week


def mutants(case, plan, terms):
    week, runs = Week(case, terms), plan["runs"]

    def without(*names):
        rest = [run | {"orders": [name for name in run["orders"] if name not in names]} for run in runs]
        return {"runs": rest, "picked": [pick for pick in plan["picked"] if pick["order"] not in names]}

    def edited(run, **changes):
        return plan | {"runs": [one | changes if one is run else one for one in runs]}

    yield "service", without(*(name for name, one in week.orders.items() if not (one.protected or one.promised)))
    for name in week.orders:
        rest = without(name)
        yield "key-account", rest
        yield "promised", rest
        for lot in week.lots:
            yield "stock", rest | {"picked": [*rest["picked"], {"order": name, "lot": lot}]}
        for line, start in product(week.lines, range(120, 4800, 360)):
            moved = rest | {"runs": [*rest["runs"], {"line": line, "start": start, "orders": [name], "wash": True}]}
            for rule in "nut-room", "organic-room", "dispatch", "shelf-life", "nightly-stop", "base-tank":
                yield rule, moved
        for index, run in enumerate(rest["runs"]):
            others = rest["runs"][:index] + rest["runs"][index + 1 :]
            for rule in "run-contents", "batch-size", "resent":
                yield rule, rest | {"runs": [*others, run | {"orders": [*run["orders"], name]}]}
    for run in runs:
        yield "once", edited(run, orders=run["orders"] + run["orders"][:1])
        yield "overlap", edited(run, start=max(0, run["start"] - 5))
        yield "wash", edited(run, wash=False)
        yield "soil", edited(run, wash=False)
