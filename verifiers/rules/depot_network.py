"""A wholesaler's depots, and the one that supplies each customer. Every limit has the kit's tolerance."""

from math import fsum, inf, sqrt
from pathlib import Path
from typing import Any

from verifiers.rules.depot_network_data import QUARTERS, Division
from verifiers.rules.kit import Terms, Violations, exceeds, shaped

RULES = {
    "service": "DEC",
    "open": "DEC",
    "capacity": "CON",
    "cold-room": "CON",
    "licence": "DATA",
    "reach": "CON",
    "standby": "UNC",
    "openings": "CON",
}
SWITCHES = {
    "cold-room": "cold_rooms",
    "standby": "standby_minutes",
    "openings": "new_sites",
    "reach": "same_day",
    "licence": "vault_licence",
}


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    division = Division(case, terms)
    opened, extended, supply = _parts(division, plan)
    for name in division.customers:
        if (site := supply.get(name, "")) not in division.lanes[name]:
            yield "service", f"{name} is not supplied over a quoted lane"
            continue
        if not division.licensed(name, site):
            yield "licence", f"{site} may not supply controlled drugs to {name}"
        if not division.in_reach(name, site):
            yield "reach", f"{site} is too far from {name}"
    yield from (("open", f"{site} is used, but not open") for site in sorted({*extended, *supply.values()} - opened))
    if (new := sum(map(division.is_new, opened))) > terms.get("new_sites", inf):
        yield "openings", f"{new} new sites are opened"
    for name, near in division.standbys().items():
        if len(opened.intersection(near)) < 2:
            yield "standby", f"{name} has fewer than two open depots near it"
    for site in sorted(opened):
        yield from _loads(division, site, site in extended, [name for name in supply if supply[name] == site])


def objective(case: Path, plan: Any, terms: Terms) -> float:
    division = Division(case, terms)
    opened, extended, supply = _parts(division, plan)
    costs = [division.supply_cost(name, site) for name, site in supply.items()]
    for site, row in division.sites.items():
        volumes = [fsum(division.pallets[name][n] for name in supply if supply[name] == site) for n in QUARTERS]
        by_courier = sum(max(0, volume - terms.get("trailer_pallets", inf)) for volume in volumes)
        costs.append(float(row["annual_cost"]) if site in opened else division.closing_cost(site))
        costs.append((site in extended) * float(row["extension_cost"]))
        costs.append(terms.get("stock_pounds", 0) * sqrt(sum(volumes)) + terms.get("courier_pounds", 0) * by_courier)
    return round(fsum(costs), 4)


def _parts(division: Division, plan: Any) -> tuple[set[str], set[str], dict[str, str]]:
    site = frozenset(division.sites)
    plan = shaped(plan, {"open": [site], "extend?": [site], "supply": {frozenset(division.customers): site}})
    return set(plan["open"]), set(plan.get("extend", [])), plan["supply"]


def _loads(division: Division, site: str, extended: bool, customers: list[str]) -> Violations:
    cold_room = float(division.sites[site]["cold_pallets"]) if "cold_rooms" in division.terms else inf
    loads = {name: division.load(name, site) for name in customers}
    limits = ("capacity", loads, division.capacity(site, extended)), ("cold-room", division.cold, cold_room)
    for rule, volumes, limit in limits:
        for quarter in QUARTERS:
            if exceeds(load := fsum(volumes[name][quarter] for name in customers), limit):
                yield rule, f"{site} has a load of {load:g} pallets in quarter {quarter + 1}, and room for {limit:g}"
