from verifiers.rules.spare_levels_data import Store


def mutants(case, plan, terms):
    """The rules on single suppliers are left to a solver that is ignorant of them."""
    store, levels = Store(case, terms), plan["levels"]
    yield "service", plan | {"levels": dict(list(levels.items())[1:])}
    yield "racking", plan | {"levels": dict.fromkeys(levels, 250)}
    for name, vital in zip(store.parts, store.vital, strict=True):
        if vital and levels[name]:
            yield "vital", plan | {"levels": levels | {name: levels[name] - 1}}
    shortest = {name: 4 if store.too_often(name, 1) else 1 for name in store.suppliers}
    yield "goods-in", plan | {"cycles": shortest}
