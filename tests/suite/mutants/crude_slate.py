from copy import deepcopy
from itertools import combinations

from verifiers.rules.crude_slate_data import PIPELINE, Refinery


def mutants(case, plan, terms):
    site = Refinery(case, terms)

    def last_week(run=(), **blends):
        """Nothing follows the last week, so an edit there breaks least."""
        edited = deepcopy(plan)
        week = edited["weeks"][-1]
        week["run"] |= dict(run)
        week["blend"] |= blends
        return edited

    run, blend = plan["weeks"][-1]["run"], plan["weeks"][-1]["blend"]
    petrol, diesel, residue = blend["PETROL"], blend["DIESEL"], blend["FUEL_OIL"]["residue"]
    yield "service", last_week(DIESEL={})
    yield "components", last_week(FUEL_OIL={"residue": residue + 50})
    yield "sales", plan | {"tenders": []}
    yield "octane", last_week(PETROL=petrol | {"reformate": petrol["reformate"] - 0.5})
    yield "cloud", last_week(DIESEL=diesel | {"gasoil": diesel["gasoil"] - 0.5})
    yield "cloud", last_week(DIESEL=diesel | {"kerosene": 0})
    for crude in run:
        yield "throughput", last_week({crude: run[crude] + 0.01})
    for name in plan["cargoes"]:
        yield "crude-stock", plan | {"cargoes": [other for other in plan["cargoes"] if other != name]}
    for name in site.cargoes:
        yield "offer", plan | {"cargoes": [*plan["cargoes"], name]}
    piped = {"PETROL": {"reformate": 7, "cracked": 2}, "DIESEL": {"kerosene": 4, "gasoil": 8}}
    week = {
        "mode": site.unit["mode_now"],
        "run": {PIPELINE: site.unit["most_kt"] - terms.get("booster_kt", 0)},
        "blend": piped,
    }
    idle = {"cargoes": [], "tenders": [], "weeks": [week] * len(site.weeks)}
    yield "throughput", idle | {"weeks": [week | {"run": {PIPELINE: 101}}] * len(site.weeks)}
    for name in site.cargoes:
        yield "offer", idle | {"cargoes": [name]}
    for pair in combinations(site.cargoes, 2):
        yield "seller", idle | {"cargoes": [*pair]}
    one_a_seller = {cargo.seller: name for name, cargo in site.cargoes.items() if not cargo.superseded}
    yield "tankage", idle | {"cargoes": [*one_a_seller.values()]}
