from itertools import pairwise

from verifiers.rules.kit import keyed, table


def mutants(case, plan, terms):
    yield from (depots if "supply" in plan else inbound if "routes" in plan else spares)(case, plan, terms)


def depots(case, plan, terms):
    sites, customers = keyed(table(case / "sites.xlsx"), "site"), keyed(table(case / "customers.csv"), "customer")
    spare = [site for site in sites if site not in plan["open"]]

    def supplied(name, shares):
        return plan | {"open": list(sites), "supply": plan["supply"] | {name: shares}}

    yield "capacity", plan | {"open": plan["open"][1:], "extend": []}
    yield "consent", plan | {"open": list(sites), "extend": list(sites)}
    for name, customer in customers.items():
        yield "coverage", supplied(name, {})
        for site in spare:
            if customer["account"] == terms["single_code"]:
                yield "single-source", supplied(name, dict.fromkeys([site, *plan["supply"][name]], 0.5))
            if customer["account"] == terms["dual_code"]:
                yield "second-source", supplied(name, {site: 1})
            if customer["service"] == terms["urgent_code"]:
                yield "reach", supplied(name, {site: 1})


def inbound(case, plan, terms):
    docks = list(keyed(table(case / "docks.csv"), "dock"))
    for lane, count in plan["trailers"].items():
        for rule in "floor", "payload":
            yield rule, plan | {"trailers": plan["trailers"] | {lane: count - 1}}
    for name, flow in keyed(table(case / "flows.csv"), "flow").items():
        for dock in docks:
            booked = {f"{start}-{to}": 9 for start, to in pairwise([flow["supplier"], dock, flow["plant"]])}
            moved = {"docks": docks, "routes": plan["routes"] | {name: [dock]}, "trailers": plan["trailers"] | booked}
            yield "dangerous-goods" if flow["class"] == terms["direct_class"] else "transit", moved


def spares(case, plan, terms):
    vital = [part["part"] for part in table(case / "parts.xlsx") if part["criticality"] == terms["vital_code"]]
    ample = {name: {"reorder_at": 99, "packs": 12} for name in plan["levels"]}
    bare = {name: level | {"reorder_at": 0} for name, level in plan["levels"].items()}
    yield "fill-rate", {"levels": bare | {name: ample[name] for name in vital}}
    for name in vital:
        yield "vital", {"levels": ample | {name: bare[name]}}
