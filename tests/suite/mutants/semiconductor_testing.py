from itertools import product

from verifiers.rules.kit import table


def mutants(case, plan, terms):
    steps, testers = plan["steps"], sorted({row["tester"] for path in case.glob("rates.*") for row in table(path)})

    def changed(step, **changes):
        return plan | {"steps": [one | changes if one is step else one for one in steps]}

    yield "coverage", plan | {"steps": steps[1:]}
    for lot in (row["lot"] for row in table(case / "lots.csv") if "quote" in row):
        kept = [step for step in steps if step["lot"] != lot]
        yield "export", {"steps": kept, "subcontracted": [*plan["subcontracted"], lot]}
    for step, tester in product(steps, testers):
        yield "tester", changed(step, tester=tester)
        yield "automotive", changed(step, tester=tester, start=1000)
    timing = "ready", "order", "wait", "window", "overlap", "temperature", "maintenance", "weekend", "tooling", "power"
    for shift, step, rule in product([-1, 1, -3, 3, -7, 7], steps, timing):
        yield rule, changed(step, start=max(0, step["start"] + shift))
