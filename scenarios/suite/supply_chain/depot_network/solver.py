"""Searches over the sites with customers free to split, and then gives each customer one depot."""

from collections import Counter
from functools import partial
from math import inf, sqrt
from pathlib import Path
from random import Random

from scenarios.suite.inside.mip import Solution, each
from scenarios.suite.supply_chain.site_search import Choice, SiteModel, priced
from verifiers.rules.depot_network_data import QUARTERS, Division
from verifiers.rules.kit import Plan, Terms

TRIALS_PER_SECOND = 220
FEW_CUSTOMERS = 100  # So few that the whole model can be solved.
DIVE_EFFORT = 8  # A dive takes many seconds, so a short search that has a start does without.
UNSUPPLIED = 1e6
USUAL_LOAD = 0.65


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    division = Division(case, terms)
    if len(division.customers) <= FEW_CUSTOMERS:
        network = Network(division, tight=True)
        return network.plan(network.completed({}, 50 * effort, 0.02 / effort**2))
    network = Network(division)
    promising, starts = list(division.sites), [network.choice(start)] if start else []
    if not start or effort >= DIVE_EFFORT:
        relaxed = (tight := Network(division, tight=True)).relax().values
        promising = [site for site, column in tight.opened.items() if relaxed[column] > 0.05]
        starts.append(tight.dive(network.choices))
    choice = min(starts, key=partial(priced, network.relaxation()))
    choice = network.searched(choice, partial(network.changed, promising), TRIALS_PER_SECOND * effort, seed)
    return network.plan(network.completed(choice, 5 * effort, 0.0015 + 0.005 / effort))


def greedy(case: Path, terms: Terms) -> Plan:
    """Close nothing, and add what is needed."""
    network = Network(division := Division(case, terms))
    kept = {network.opened[site]: 1 for site in division.sites if not division.is_new(site)}
    return network.plan(network.completed(kept, 200, 0.04))


def floor(case: Path, terms: Terms) -> Plan:
    return {"open": [], "extend": [], "supply": {}}


def bound(case: Path, terms: Terms) -> float:
    network = Network(Division(case, terms), tight=True, underestimate=True)
    return network.relax().cost + sum(map(network.division.closing_cost, network.division.sites))


class Network(SiteModel):
    """Stock costs a square root: a tangent stands in for it, or for a bound the chord, which is never above it."""

    def __init__(self, division: Division, tight: bool = False, underestimate: bool = False) -> None:
        super().__init__()
        self.division, sites = division, division.sites
        self.opened = {
            site: self.variable(float(row["annual_cost"]) - division.closing_cost(site)) for site, row in sites.items()
        }
        self.extended = {site: self.variable(float(row["extension_cost"])) for site, row in sites.items()}
        self.choices = [*self.opened.values(), *self.extended.values()]
        self.supplies: dict[str, dict[str, int]] = {site: {} for site in sites}
        for customer in division.customers:
            self._add_customer(customer, tight)
        for site in sites:
            self._add_limits(site)
            self._add_stock(site, underestimate)
        for near in division.standbys().values():
            self.limit(each(self.opened[site] for site in near), [(self.amount(UNSUPPLIED), 1)], least=2)
        self.new = [self.opened[site] for site in sites if division.is_new(site)]
        self.limit(each(self.new), most=division.terms.get("new_sites", inf))
        shared = {site: Counter(one for name in self.supplies[site] for one in division.lanes[name]) for site in sites}
        self.rivals = {site: [one for one, _ in shared[site].most_common(11) if one != site] for site in sites}

    def choice(self, plan: Plan) -> Choice:
        opened = {column: float(site in plan["open"]) for site, column in self.opened.items()}
        return opened | {column: float(site in plan["extend"]) for site, column in self.extended.items()}

    def changed(self, promising: list[str], choice: Choice, dice: Random) -> Choice:
        """A promising site is opened, or an open one closed or resized, and perhaps some of its rivals change too."""
        choice = dict(choice)

        def resize(site: str, opened: bool) -> None:
            choice[self.opened[site]] = opened
            choice[self.extended[site]] = opened and dice.random() < 0.25

        if (closed := [site for site in promising if not choice[self.opened[site]]]) and dice.random() < 0.5:
            choice[self.opened[site := dice.choice(closed)]] = 1
            rivals = [one for one in self.rivals[site] if choice[self.opened[one]]]
            for rival in dice.sample(rivals, min(len(rivals), dice.choice([0, 1, 1, 1, 2]))):
                resize(rival, False)
        else:
            site = dice.choice([site for site, column in self.opened.items() if choice[column]])
            resize(site, dice.random() < 0.3)
            for rival in dice.sample(self.rivals[site], min(len(self.rivals[site]), dice.choice([0, 1, 1, 1, 2]))):
                resize(rival, not choice[self.opened[rival]] or dice.random() < 0.6)
        new = [site for site, column in self.opened.items() if choice[column] and self.division.is_new(site)]
        for site in dice.sample(new, max(0, len(new) - self.division.terms.get("new_sites", len(new)))):
            resize(site, False)
            if old := [one for one in self.rivals[site] if not self.division.is_new(one)]:
                resize(dice.choice(old), True)
        return choice

    def plan(self, found: Solution) -> Plan:
        def chosen(columns: dict[str, int]) -> list[str]:
            return [name for name, column in columns.items() if found.values[column] > 0.5]

        supply = {customer: site for site, columns in self.supplies.items() for customer in chosen(columns)}
        return {"open": chosen(self.opened), "extend": chosen(self.extended), "supply": supply}

    def _add_customer(self, name: str, tight: bool) -> None:
        division = self.division
        sites = [
            site for site in division.lanes[name] if division.licensed(name, site) and division.in_reach(name, site)
        ]
        for site in sites:
            self.supplies[site][name] = column = self.variable(division.supply_cost(name, site))
            if tight:
                self.limit([(column, 1), (self.opened[site], -1)], most=0)
        self.limit(each(self.supplies[site][name] for site in sites), [(self.amount(UNSUPPLIED), 1)], least=1, most=1)

    def _add_limits(self, site: str) -> None:
        division, opened, extended = self.division, self.opened[site], self.extended[site]
        room, supplies = division.capacity(site, False), self.supplies[site].items()
        self.limit([(extended, 1), (opened, -1)], most=0)
        for quarter in QUARTERS:
            load = ((column, division.load(name, site)[quarter]) for name, column in supplies)
            self.limit(load, [(opened, -room), (extended, room - division.capacity(site, True))], most=0)
            if (trailer := division.terms.get("trailer_pallets", inf)) < division.capacity(site, True):
                load = ((column, division.pallets[name][quarter]) for name, column in supplies)
                self.limit(load, [(opened, -trailer), (self.amount(division.terms["courier_pounds"]), -1)], most=0)
            if "cold_rooms" in division.terms:
                load = ((column, division.cold[name][quarter]) for name, column in supplies)
                self.limit(load, [(opened, -float(division.sites[site]["cold_pallets"]))], most=0)

    def _add_stock(self, site: str, underestimate: bool) -> None:
        division, opened, extended = self.division, self.opened[site], self.extended[site]
        rate, volumes = division.terms.get("stock_pounds", 0), []
        for is_extended, in_use in (False, [(opened, 1), (extended, -1)]), (True, [(extended, 1)]):
            most = len(QUARTERS) * division.capacity(site, is_extended)
            usual = sqrt(USUAL_LOAD * most)
            volumes.append(self.amount(rate / sqrt(most) if underestimate else rate / usual / 2))
            self.limit([(volumes[-1], 1)], ((column, -most * sign) for column, sign in in_use), most=0)
            for column, sign in [] if underestimate else in_use:
                self.costs[column] += sign * rate * usual / 2
        supplied = ((column, sum(division.pallets[name])) for name, column in self.supplies[site].items())
        self.limit(supplied, each(volumes, -1), least=0, most=0)
