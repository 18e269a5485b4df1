from itertools import product

from verifiers.rules.extrusion_lines_data import IDLE, Works
from verifiers.rules.kit import table


def mutants(case, plan, terms):
    """The plan's contract orders alone, and then with one order more. A limit that takes more is left to the solver."""
    works, rolling = Works(case, terms), isinstance(plan, list)
    orders = works.orders(table((case.parents[1] / "future" / case.name if rolling else case) / "orders.csv"))
    weeks = plan if rolling else [plan]
    cells = [(line, shift) for line in works.lines for shift in range(1, works.shifts + 1)]
    names = [name for line in works.lines for week in weeks for name in week["lines"][line]]
    made = {cell: name for cell, name in zip(cells, names, strict=True) if name != IDLE}
    promised = {cell: name for cell, name in made.items() if orders[name].promised}

    def planned(jobs):
        length = works.shifts // len(weeks)
        parts = [range(first, first + length) for first in range(1, works.shifts + 1, length)]
        plans = [
            {"lines": {line: [jobs.get((line, at), IDLE) for at in part] for line in works.lines}} for part in parts
        ]
        return plans if rolling else plans[0]

    yield "service", planned({})
    for (name, order), (line, shift) in product(orders.items(), cells):
        if (line, shift) in promised or not order.first - 1 <= shift <= order.last:
            continue
        rules = ["once"] if name in promised.values() else [order.barred] if order.barred else []
        rules += ["timing"] * (shift < order.first) + ["maintenance"] * ((line, shift) in works.stopped)
        if shift == order.due:
            rules += ["hygiene", "width"] if rolling else ["screw"]
        yield from ((rule, planned(promised | {(line, shift): name})) for rule in rules)
        if shift == order.due and name not in made.values():
            yield from ((rule, planned(made | {(line, shift): name})) for rule in ("setters", "cleaning"))
