"""Batches built in turn at the relaxation's prices, then rebuilt a few at a time; and a best-first filling."""

from collections import Counter
from math import ceil
from pathlib import Path
from random import Random

from scenarios.suite.smelting.solver_model import Model
from scenarios.suite.smelting.solver_works import Batch, Left, Recipe, Works
from verifiers.rules.kit import Plan, Terms

WORK = 8000  # In simplex iterations, for each unit of effort.
OVERHEAD = 50  # What building a model counts for.
RELAXATIONS = 100  # The most that are solved while building the first plan.
CHARGED = 0.85  # Of a load's price in the relaxation. At the whole price no lot would be worth using.
SPARE_LOTS = 10  # Offered to each recipe in a rebuild.


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    return _plan_and_bound(case, terms, effort, seed)[0]


def bound(case: Path, terms: Terms) -> float | None:
    return _plan_and_bound(case, terms, 10, 0)[1]


def _plan_and_bound(case: Path, terms: Terms, effort: int, seed: int) -> tuple[Plan, float]:
    works, dice = Works(case, terms), Random(seed)
    bound, *_ = Model(works, [], works.recipes, works.after([]), whole=False).relax()
    best = max(_priced(works), _best_first(works), key=works.value)
    work = 0
    while work < WORK * effort:
        best, iterations = _rebuilt(works, best, dice)
        work += OVERHEAD + iterations
    return works.plan(best), ceil(bound)


def greedy(case: Path, terms: Terms) -> Plan:
    works = Works(case, terms)
    return works.plan(_best_first(works))


def _priced(works: Works) -> list[Batch]:
    """Make each batch to the recipe that the relaxation favours, charging its loads what later batches would pay."""
    batches: list[Batch] = []
    between = ceil(works.after([]).batches.total() / RELAXATIONS)
    while recipes := works.open_recipes(left := works.after(batches)):
        if len(batches) % between == 0:
            _, amounts, worth = Model(works, batches, recipes, left, whole=False).relax()
            favour = dict(zip(map(id, recipes), amounts, strict=True))
        slot = recipes[0].slot
        recipe = max((one for one in recipes if one.slot == slot), key=lambda one: favour[id(one)])
        favour[id(recipe)] -= 1
        model = Model(works, batches, [recipe], left._replace(batches=Counter([slot])), whole=True)
        model.charge({lot: CHARGED * price for lot, price in worth.items()})
        batches += model.batches() or [_fill(works, recipe, left)]
    return batches


def _rebuilt(works: Works, batches: list[Batch], dice: Random) -> tuple[list[Batch], int]:
    """Free a few batches that could trade lots, and offer their slots some other recipes too."""
    first, slots, pull = dice.choice(batches), list(works.rota), dice.choice([0, 0.3])

    def distance(batch: Batch) -> float:
        shared = sum(lot in first.recipe.loads for lot in batch.lots if lot != works.filler) / len(batch.lots)
        apart = abs(slots.index(batch.recipe.slot) - slots.index(first.recipe.slot))
        return -9 if batch is first else dice.random() - shared + pull * apart

    ranked = sorted(batches, key=distance)
    count = dice.randint(2, 3) if works.assays else dice.randint(3, 6)  # Assay limits make a model much harder.
    freed, kept = ranked[:count], ranked[count:]
    left, held = works.after(kept), {works.filler, *(lot for batch in freed for lot in batch.lots)}
    recipes = [batch.recipe for batch in freed]
    if len(works.grades) > 1:
        others = works.open_recipes(left)
        tried = [_fill(works, recipe, left) for recipe in dice.sample(others, min(len(others), 12))]
        recipes += [batch.recipe for batch in sorted(tried, key=lambda batch: -batch.value)[:2]]

    def narrowed(recipe: Recipe) -> Recipe:
        spare = [lot for lot in recipe.loads if left.loads[lot] >= works.least_loads and lot not in held]
        offered = {*held, *dice.sample(spare, min(len(spare), SPARE_LOTS))}
        return recipe._replace(loads={lot: load for lot, load in recipe.loads.items() if lot in offered})

    to_beat = works.value(batches) - sum(batch.value for batch in kept)
    offers = [narrowed(recipe) for recipe in recipes]
    model = Model(works, kept, offers, left, whole=True)
    found = model.batches(to_beat)
    rebuilt = kept + [Batch(recipes[offers.index(offer)], lots) for offer, lots in found]
    return max(rebuilt, batches, key=works.value) if found else batches, model.iterations


def _best_first(works: Works) -> list[Batch]:
    """Take the slots in order, and give each batch the recipe that fills best."""
    batches: list[Batch] = []
    while recipes := works.open_recipes(left := works.after(batches)):
        tried = (_fill(works, recipe, left) for recipe in recipes if recipe.slot == recipes[0].slot)
        batches.append(max(tried, key=lambda batch: batch.value))
    return batches


def _fill(works: Works, recipe: Recipe, left: Left) -> Batch:
    """Take as many loads as will go of each lot, best first, as long as the filler can make up a sound batch."""
    chosen: dict[str, int] = {}
    best = _topped_up(works, recipe, chosen)
    for lot, load in sorted(recipe.loads.items(), key=lambda one: -one[1].value / one[1].tonnes):
        most = min(left.loads[lot], int(recipe.most / load.tonnes)) if lot != works.filler else 0
        for count in range(most, works.least_loads - 1, -1):
            if lots := _topped_up(works, recipe, chosen | {lot: count}):
                chosen[lot], best = count, lots
                break
    return Batch(recipe, best)


def _topped_up(works: Works, recipe: Recipe, chosen: dict[str, int]) -> dict[str, int]:
    """These lots with the least filler that keeps every limit, or nothing if no amount does."""
    filler = recipe.loads[works.filler]
    tonnes = sum(recipe.loads[lot].tonnes * count for lot, count in chosen.items())
    if tonnes > recipe.most or len(chosen) > works.most_lots:
        return {}
    excess = [
        sum(recipe.loads[lot].excess[limit] * count for lot, count in chosen.items())
        for limit in range(len(filler.excess))
    ]
    fewest = max(0, ceil((recipe.least - tonnes) / filler.tonnes))
    for count in range(fewest, int((recipe.most - tonnes) / filler.tonnes) + 1):
        allowed = not count or (count >= works.least_loads and len(chosen) < works.most_lots)
        if allowed and all(over + count * each <= 0 for over, each in zip(excess, filler.excess, strict=True)):
            return chosen | ({works.filler: count} if count else {})
    return {}
