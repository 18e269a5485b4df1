from itertools import product

from verifiers.rules.scrap_charges_data import PRIME, Yard


def mutants(case, plan, terms):
    yard = Yard(case, terms)

    def diluted(melt, loads):
        """These loads in one melt, and prime for everything else."""
        charges = {name: {PRIME: 2 * int(row["max_t"])} for name, row in yard.melts.items()}
        room = int(yard.melts[melt]["max_t"]) - sum(yard.lots[lot].metal_t * count for lot, count in loads.items())
        return {"charges": charges | {melt: loads | {PRIME: max(0, int(2 * room))}}}

    yield "service", {"charges": {}}
    for melt, lot in product(yard.melts, [lot for lot in yard.lots if lot != PRIME]):
        usable = [name for name in yard.lots if name != PRIME and not yard.barred(name, melt)]
        yield "charge-card", diluted(melt, dict.fromkeys(usable[: terms["most_lots"]], 1))
        yield yard.barred(lot, melt), diluted(melt, {lot: 1})
        yield "stock", diluted(melt, {lot: yard.lots[lot].loads + 1})
        for rule in "painted", "specification", "sludge":
            yield rule, diluted(melt, {lot: yard.lots[lot].loads})
