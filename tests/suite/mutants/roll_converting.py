from itertools import product

from verifiers.rules.kit import keyed, table


def mutants(case, plan, terms):
    runs, orders = plan["runs"], keyed(table(case / "orders.csv"), "order")
    stock = keyed(table(next(case.glob("stock.*"))), "stock")
    for place, run in enumerate(runs):
        rest = runs[:place] + runs[place + 1 :]
        for rule, changed in _placed(run) if "reels" not in run else _counted(run, orders, stock, terms):
            yield rule, {"runs": [*rest, *changed]}
    for name, other in product(orders, stock) if "setup_cost" in terms else ():
        rest = [run | {"cuts": [cut for cut in run["cuts"] if cut != name]} for run in runs]
        reels, spare = divmod(int(orders[name]["rolls"]), too_many := terms["across"] + 1)
        alone = [{"stock": other, "reels": reels, "cuts": [name] * too_many}]
        yield "knives", {"runs": [*rest, *alone, {"stock": other, "reels": 1, "cuts": [name] * spare}]}


def _counted(run, orders, stock, terms):
    yield "demand", []
    yield "intermediates", [run | {"cuts": [name for name in run["cuts"] if name in orders]}]
    yield "overrun", [run, run | {"cuts": run["cuts"][:1]}]
    for other in stock:
        for rule in "width", "food", "narrow":
            yield rule, [run | {"stock": other}]


def _placed(run):
    first, *others = run["cuts"]
    yield "stock", [run | {"cuts": [first]}, run | {"cuts": others}]
    for shift in -25, -5, 5, 25:
        for rule in "overlap", "flaw":
            yield rule, [run | {"cuts": [first | {"from_mm": max(0, first["from_mm"] + shift)}, *others]}]
