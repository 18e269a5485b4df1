from verifiers.rules.kit import document, keyed, table


def mutants(case, plan, terms):
    lots, batches = keyed(table(case / "lots.csv"), "lot"), plan["batches"]
    grades, filler = keyed(document(case / "grades.json"), "grade"), next(iter(lots))
    yield "rota", {"batches": batches[1:]}
    plain = [batch | {"lots": _topped_up({}, batch["slot"], case, lots)} for batch in batches]
    for grade in grades:
        for rule in "ordered", "vacuum":
            yield rule, {"batches": [batch | {"grade": grade} for batch in plain]}
    yield "weight", {"batches": [plain[0] | {"lots": {filler: 20}}, *plain[1:]]}
    for name in list(lots)[1:]:
        for rule, count in ("draw", 1), ("supply", 2), ("release", 7), ("fumes", 1), ("due-day", 1), ("grade", 1):
            first = plain[0] | {"lots": _topped_up({name: count}, plain[0]["slot"], case, lots)}
            yield rule, {"batches": [first, *plain[1:]]}
    for place, batch in enumerate(batches):
        for grade in grades:
            yield "assay", {"batches": [*plain[:place], batch | {"grade": grade}, *plain[place + 1 :]]}


def _topped_up(chosen, slot, case, lots):
    """These lots, and enough of the first lot in the file to reach the slot's least weight."""
    limits, filler = keyed(table(case / "rota.csv"), "slot")[slot], next(iter(lots))
    tonnes = {name: float(lot["load_t"]) * (1 - float(lot.get("moisture_pct", 0)) / 100) for name, lot in lots.items()}
    short = float(limits["min_t"]) - sum(tonnes[name] * count for name, count in chosen.items())
    return chosen | {filler: max(0, 1 + int(short / tonnes[filler]))}
