from verifiers.rules.depot_network_data import Division


def mutants(case, plan, terms):
    division, supply = Division(case, terms), plan["supply"]
    yield "service", plan | {"supply": dict(list(supply.items())[1:])}
    yield "openings", plan | {"open": list(division.sites)}
    roomy = plan | {"extend": plan["open"]}
    for site in division.sites:
        yield "open", plan | {"extend": [*plan["extend"], site]}
        yield "capacity", plan | {"extend": [one for one in plan["extend"] if one != site]}
    for site in plan["open"]:
        crowded = dict(supply)
        for name in (name for name in supply if site in division.lanes[name]):
            if not division.licensed(name, site) or not division.in_reach(name, site):
                rule = "reach" if division.licensed(name, site) else "licence"
                yield rule, roomy | {"supply": supply | {name: site}}
            elif supply[name] != site:
                crowded = crowded | {name: site}
                yield from ((rule, roomy | {"supply": crowded}) for rule in ("capacity", "cold-room"))
