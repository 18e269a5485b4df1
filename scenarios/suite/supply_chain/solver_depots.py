"""Capacitated facility location: whole where it is small, and otherwise one district at a time."""

from collections import Counter, defaultdict
from pathlib import Path
from random import Random

from scenarios.suite.inside.mip import Model, Values, each
from verifiers.rules.kit import Plan, Row, Terms, keyed, table

DISTRICT = 26  # Sites.
NODES = 100  # For each unit of effort.
NOTHING = 1e-9


class Depots:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.model = terms, Model()
        self.sites = keyed(table(case / "sites.xlsx"), "site")
        self.customers = keyed(table(case / "customers.csv"), "customer")
        self.pallets = {name: float(row["pallets"]) for name, row in self.customers.items()}
        self.opened = {
            name: self.model.variable(float(site["annual_cost"]) - self._exit(site))
            for name, site in self.sites.items()
        }
        self.extended = {
            name: self.model.variable(float(site["extension_cost"]))
            for name, site in self.sites.items()
            if site["planning"] != terms.get("no_build_code")
        }
        self.shares = defaultdict[str, dict[str, int]](dict)  # By customer, then by site.
        for lane in table(case / "lanes.csv"):
            self._add_lane(lane)
        for shares in self.shares.values():
            self.model.limit(each(shares.values()), least=1, most=1)
        for site in self.sites:
            self._add_capacity(site)

    def solve(self, effort: int, seed: int) -> tuple[Plan, float]:
        if len(self.sites) <= DISTRICT:
            best = self.model.solve(NODES * effort)
        else:
            dice = Random(seed)
            best = self.model.improve(dict(enumerate(self._fill())), lambda now: self._district(dice, now), 2 * effort)
        return self._plan(best.values), best.bound + sum(map(self._exit, self.sites.values()))

    def greedy(self) -> Plan:
        return self._plan(self._fill())

    def _exit(self, site: Row) -> float:
        return (
            float(site["annual_cost"]) * float(self.terms.get("exit_percent", 0)) / 100 * (site["tenure"] == "current")
        )

    def _room(self, site: str, column: str) -> float:
        return float(self.sites[site][column]) * float(self.terms.get("usable_percent", 100)) / 100

    def _single(self, customer: str) -> bool:
        return self.customers[customer]["account"] == self.terms.get("single_code")

    def _largest_share(self, customer: str) -> float:
        dual = self.customers[customer]["account"] == self.terms.get("dual_code")
        return self.terms["dual_percent"] / 100 if dual else 1

    def _add_lane(self, lane: Row) -> None:
        customer, site = lane["customer"], lane["site"]
        urgent = self.customers[customer]["service"] == self.terms.get("urgent_code")
        if not urgent or float(lane["drive_min"]) <= self.terms["reach_min"]:
            share = self.model.variable(self.pallets[customer] * float(lane["per_pallet"]), 1, self._single(customer))
            self.model.limit([(share, 1), (self.opened[site], -self._largest_share(customer))], most=0)
            self.shares[customer][site] = share

    def _add_capacity(self, site: str) -> None:
        load = [(shares[site], self.pallets[name]) for name, shares in self.shares.items() if site in shares]
        room = [(self.opened[site], -self._room(site, "rated_pallets"))]
        if site in self.extended:
            room.append((self.extended[site], -self._room(site, "extension_pallets")))
            self.model.limit([(self.extended[site], 1), (self.opened[site], -1)], most=0)
        self.model.limit(load, room, most=0)

    def _district(self, dice: Random, now: Values) -> set[int]:
        """The sites that share most customers with a random one, and the supply of all whom they serve."""
        centre = dice.choice(list(self.sites))
        rivals = Counter(site for shares in self.shares.values() if centre in shares for site in shares)
        sites = {site for site, _ in rivals.most_common(DISTRICT)}
        served = (one for one in self.shares.values() if any(now[one[site]] > NOTHING for site in sites & one.keys()))
        built = {choice[site] for choice in (self.opened, self.extended) for site in sites & choice.keys()}
        return built | {share for shares in served for share in shares.values()}

    def _fill(self) -> Values:
        """Customers with the least choice go first, each to the site with the lowest further cost for a pallet."""
        values, load = [0.0] * len(self.model.costs), dict.fromkeys(self.sites, 0.0)
        for name in sorted(self.shares, key=lambda name: (len(self.shares[name]), -self.pallets[name])):
            left, unused = 1.0, dict(self.shares[name])
            while left > NOTHING:
                share = min(left, self._largest_share(name))
                pallets = share * self.pallets[name]
                needs = {site: self._buildings(site, load[site] + pallets) for site in unused}
                costs = {
                    site: self.model.costs[unused[site]] / self.pallets[name]
                    + sum(self.model.costs[one] / room for one, room in needed.items() if not values[one])
                    for site, needed in needs.items()
                    if needed
                }
                site = min(costs, key=costs.__getitem__)
                for building in needs[site]:
                    values[building] = 1
                values[unused.pop(site)] = share
                load[site] += pallets
                left -= share
        return values

    def _buildings(self, site: str, pallets: float) -> dict[int, float]:
        """What the site needs for this load, with the room that each gives. Empty if the load is too much."""
        needed = {self.opened[site]: self._room(site, "rated_pallets")}
        if pallets > sum(needed.values()) and site in self.extended:
            needed[self.extended[site]] = self._room(site, "extension_pallets")
        return needed if pallets <= sum(needed.values()) else {}

    def _plan(self, values: Values) -> Plan:
        def used(variables: dict[str, int]) -> dict[str, float]:
            return {name: round(values[one], 12) for name, one in variables.items() if values[one] > NOTHING}

        supply = {name: used(shares) for name, shares in self.shares.items()}
        return {"open": [*used(self.opened)], "extend": [*used(self.extended)], "supply": supply}
