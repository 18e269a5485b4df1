"""A refinery's cargoes, tenders, runs and blends, week by week."""

from collections import defaultdict
from math import inf
from pathlib import Path
from typing import Any

from verifiers.rules.crude_slate_data import MODES, PIPELINE, Refinery, clash, most_run, most_sulphur, slops
from verifiers.rules.kit import AMOUNT, Misshapen, Plan, Terms, Violations, shaped

RULES = {
    "service": "DEC",
    "sales": "CON",
    "offer": "DATA",
    "seller": "CON",
    "tankage": "DYN",
    "crude-stock": "DYN",
    "throughput": "CON",
    "feed-sulphur": "CON",
    "crude-count": "DEC",
    "fouling": "CON",
    "components": "DYN",
    "octane": "CON",
    "cloud": "CON",
}
SWITCHES = {
    "seller": "seller_kt",
    "feed-sulphur": "feed_sulphur",
    "crude-count": "most_crudes",
    "fouling": "families_clash",
}
SLACK_KT = 1e-4
Amounts = dict[str, float]


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    return Accounts(Refinery(case, terms), plan).run()


def objective(case: Path, plan: Any, terms: Terms) -> float:
    accounts = Accounts(Refinery(case, terms), plan)
    list(accounts.run())
    return round(accounts.margin, 6)


class Accounts:
    """Runs a plan week by week. Crude is charged at its book price as it is run, and the rest of its cost as bought."""

    def __init__(self, site: Refinery, plan: Any) -> None:
        week = {
            "mode": frozenset(MODES),
            "run": {frozenset(site.crudes): AMOUNT},
            "blend": {frozenset(site.products): {frozenset(site.tank): AMOUNT}},
        }
        ids = {"cargoes": [frozenset(site.cargoes)], "tenders?": [frozenset(site.tenders)]}
        plan = shaped(plan, ids | {"weeks": [week]})
        if len(plan["weeks"]) != len(site.weeks):
            raise Misshapen(f"plan.weeks must have {len(site.weeks)} entries")
        self.site, self.term, self.weeks, self.margin = site, site.terms.get, plan["weeks"], 0.0
        self.cargoes = {name: cargo for name, cargo in site.cargoes.items() if name in plan["cargoes"]}
        self.tenders = [tender for name, tender in site.tenders.items() if name in plan.get("tenders", [])]
        self.stock, self.parts, self.mode = dict(site.opening), dict.fromkeys(site.tank, 0.0), site.unit["mode_now"]

    def run(self) -> Violations:
        yield from self._purchases()
        for number, week in enumerate(self.weeks, 1):
            for step in self._tanks, self._unit, self._components, self._qualities, self._sales:
                yield from ((rule, f"week {number}: {message}") for rule, message in step(number, week))

    def _purchases(self) -> Violations:
        bought = defaultdict[str, float](float)
        for name, cargo in self.cargoes.items():
            self.margin -= cargo.cost - cargo.kt * self.site.book_price[cargo.crude]
            bought[cargo.seller] += cargo.kt
            if cargo.superseded:
                yield "offer", f"{name} has been replaced by a later offer"
        for seller, kt in bought.items():
            if _over(kt, self.term("seller_kt", inf)):
                yield "seller", f"{kt:g} kt is bought from {seller}"

    def _tanks(self, number: int, week: Plan) -> Violations:
        arriving, settled = [cargo for cargo in self.cargoes.values() if cargo.week == number], dict(self.stock)
        self.margin -= self.term("demurrage_kusd", 0) * len(arriving[1:])
        for cargo in arriving:
            self.stock[cargo.crude] += cargo.kt
        if _over(held := sum(self.stock.values()), self.site.crude_room):
            yield "tankage", f"the tanks hold {held:g} kt"
        ready = settled if self.term("settles") else self.stock
        for crude, kt in week["run"].items():
            if crude != PIPELINE and _over(kt, ready[crude]):
                yield "crude-stock", f"{kt:g} kt of {crude} is run, and {ready[crude]:g} kt is ready"
            self.stock[crude] = max(0, self.stock[crude] - kt)

    def _unit(self, number: int, week: Plan) -> Violations:
        site, run, kt = self.site, week["run"], sum(week["run"].values())
        self.margin -= kt * site.running_cost(week["mode"]) + _weighed(run, site.book_price)
        landed = sum(cargo.kt for cargo in self.cargoes.values() if cargo.week == number)
        most, self.mode = most_run(site.unit, week["mode"] != self.mode, landed, site.terms), week["mode"]
        if _over(kt, most) or _over(site.unit["least_kt"], kt):
            yield "throughput", f"{kt:g} kt is run"
        if _over(_weighed(run, site.sulphur) / most_sulphur(self.mode, site.terms), kt):
            yield "feed-sulphur", "the feed is too sour"
        fed = [crude for crude in run if _over(run[crude], 0)]
        self.margin -= slops([site.residue[crude] for crude in fed], site.terms)
        if len(fed) > self.term("most_crudes", inf):
            yield "crude-count", f"{len(fed)} crudes are run"
        if clash([site.crudes[crude]["family"] for crude in fed], site.terms):
            yield "fouling", "a waxy crude is run with an asphaltic one"

    def _components(self, number: int, week: Plan) -> Violations:
        for part, room in self.site.tank.items():
            made = sum(kt * self.site.yields[week["mode"], crude][part] for crude, kt in week["run"].items())
            used, there = sum(blend.get(part, 0) for blend in week["blend"].values()), self.parts[part] + made
            if _over(used, there):
                yield "components", f"{used:g} kt of {part} is blended, and there is {there:g} kt"
            self.parts[part] = min(max(0, there - used), room)

    def _qualities(self, number: int, week: Plan) -> Violations:
        site = self.site
        for product, blend in week["blend"].items():
            kt = sum(blend.values())
            if _over(sum(blend[part] for part in blend if part not in site.allows(product)), 0):
                yield "components", f"{product} has a component that it does not list"
            if (least := site.least_octane(product)) and _over(kt, _weighed(blend, site.octane) / least):
                yield "octane", f"{product} is under {least:g} octane"
            if _over(_weighed(blend, site.cloud) / (most := site.most_cloud(product, number)), kt):
                yield "cloud", f"{product} has a cloud index over {most:g}"

    def _sales(self, number: int, week: Plan) -> Violations:
        for product in self.site.products:
            owed = [tender for tender in self.tenders if tender.product == product and number in tender.weeks]
            market = self.site.markets[number, product]
            rest = sum(week["blend"].get(product, {}).values()) - sum(tender.kt for tender in owed)
            self.margin += rest * market.price + sum(tender.kt * tender.price for tender in owed)
            if _over(market.least, rest):
                yield "service", f"{product} is {market.least - rest:g} kt short"
            if _over(rest, market.most):
                yield "sales", f"{rest:g} kt of {product} is left for a market of {market.most:g} kt"


def _over(kt: float, limit: float) -> bool:
    return kt > limit + SLACK_KT


def _weighed(amounts: Amounts, values: Amounts) -> float:
    return sum(kt * values[name] for name, kt in amounts.items())
