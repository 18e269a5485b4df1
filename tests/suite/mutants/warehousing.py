from itertools import combinations

from verifiers.rules.kit import keyed, table


def mutants(case, plan, terms):
    orders, batches = keyed(table(case / "orders.csv"), "order"), plan["batches"]
    skus, lines = keyed(table(case / "skus.csv"), "sku"), table(case / "lines.csv")
    due = [name for name, order in orders.items() if order["status"] != terms["hold_status"]]

    def together(*names):
        """The plan with these orders moved to a last batch of their own, which passes every location."""
        rest = [batch | {"orders": [name for name in batch["orders"] if name not in names]} for batch in batches]
        return {
            "batches": [*rest, batches[-1] | {"orders": list(names), "route": [s["location"] for s in skus.values()]}]
        }

    def most(amount):
        return sorted(
            due, key=lambda name: -sum(amount(line | skus[line["sku"]]) for line in lines if line["order"] == name)
        )

    yield "coverage", {"batches": batches[1:]}
    yield from (("held", together(name)) for name in orders if name not in due)
    if "free_route" in terms:
        yield "route", {"batches": [batches[0] | {"route": batches[0]["route"][1:]}, *batches[1:]]}
        yield "positions", together(*most(lambda line: int(line["qty"]) * float(line["kg"]))[-11:])
        yield from (("weight", together(*some)) for some in combinations(most(lambda line: float(line["kg"]))[:6], 3))
        food, chemical = (most(lambda line, c=c: line["class"] == c)[0] for c in ("FOOD", terms["chemical_class"]))
        yield "mixing", together(food, chemical)
    if "checking_min" in terms:
        yield "cut-off", {"batches": batches[::-1]}
        for moved in batches:
            yield "sign-off", {"batches": [one | {"picker": "P06"} if one is moved else one for one in batches]}
    if "ship_together" in terms:
        addresses = [orders[name]["ship_to"] for name in due]
        alone = [name for name in most(lambda line: int(line["qty"])) if addresses.count(orders[name]["ship_to"]) == 1]
        bulky = [name for name in alone if orders[name]["carton"] == terms["bulky_carton"]]
        yield "together", together(next(name for name in due if name not in alone))
        yield "bulky", together(*bulky[-terms["deep_cubbies"] - 1 :])
        yield "units", together(*[name for name in alone if name not in bulky][:10])
