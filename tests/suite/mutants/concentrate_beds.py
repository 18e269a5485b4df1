from copy import deepcopy
from itertools import combinations, product

from verifiers.rules.concentrate_beds_data import HOUSE, Month


def mutants(case, plan, terms):
    month = Month(case, terms)

    def lone_bed(bed, layers, days):
        """The built bed and this one, spread over these days, with the house blend for the rest."""
        beds, feed = deepcopy(month.built) | {bed: layers}, {day: {} for day in month.days}
        for name, lots in beds.items():
            for day in (some := days if name == bed else month.open_days(name)):
                feed[day][name] = sum(lots.values()) / len(some)
        for day, draws in feed.items():
            draws[HOUSE] = max(0, float(month.days[day]["max_t"]) - sum(draws.values()))
        return {"beds": beds, "feed": feed}

    owed = {name: max(lot.owed_t, terms["least_layer_t"]) for name, lot in month.lots.items() if lot.owed_t}
    for rule, source, tonnes in ("service", HOUSE, 900), ("bed-balance", "B01", -1):
        changed = lone_bed("B03", owed, month.open_days("B03"))
        changed["feed"]["1"][source] += tonnes
        yield rule, changed
    for bed, (name, lot) in product(month.beds, month.lots.items()):
        days = month.open_days(bed)
        yield "bed-days", lone_bed(bed, owed | {name: terms["least_layer_t"]}, list(month.days))
        yield "smallest-layer", lone_bed(bed, owed | {name: 10}, days)
        yield "contract", lone_bed(bed, {name: terms["least_layer_t"]}, days)
        yield "release", lone_bed(bed, owed | {name: terms["least_layer_t"]}, days)
        yield "stock", lone_bed(bed, owed | {name: lot.dry_t + 1}, days)
        for rule in "specification", "self-heating", "acid-plant", "anodes":
            for tonnes in 600, 800, 1000, 1200:
                yield rule, lone_bed(bed, owed | {name: tonnes}, days)
    ready = [name for name, lot in month.lots.items() if month.in_time(name, "B03") and not lot.self_heating]
    for names in combinations(sorted(ready, key=lambda name: month.lots[name].assay["As"]), terms["most_lots"]):
        share = (float(month.beds["B03"]["max_t"]) + 1) / sum(month.lots[name].dry_t for name in names)
        layers = {name: share * month.lots[name].dry_t for name in names}
        yield "bed-size", lone_bed("B03", layers, month.open_days("B03"))
