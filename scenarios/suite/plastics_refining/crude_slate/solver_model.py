"""The refinery as a mixed-integer model that minimises the margin, negated."""

from collections.abc import Callable
from itertools import combinations, product
from math import inf

from scenarios.suite.inside.mip import Model, Values, each
from verifiers.rules.crude_slate_data import MODES, PIPELINE, Refinery, clash, most_sulphur, slops
from verifiers.rules.kit import Plan

FIXING_NODES, FIXING_GAP = 10, 0.002
# With few decisions free, plain branching finds more in a second than the heuristics of HiGHS do.
BRANCHING = {"mip_max_nodes": 200, "mip_heuristic_effort": 0.0} | {
    f"mip_heuristic_run_{name}": False for name in ("rens", "rins", "feasibility_jump", "root_reduced_cost")
}


class Slate(Model):
    def __init__(self, site: Refinery) -> None:
        super().__init__()
        self.site, self.term, weeks = site, site.terms.get, site.weeks
        self.buys = {
            name: self.variable(cargo.cost - cargo.kt * site.book_price[cargo.crude])
            for name, cargo in site.cargoes.items()
            if not cargo.superseded
        }
        self.bids = {
            name: self.variable(one.kt * sum(site.markets[week, one.product].price - one.price for week in one.weeks))
            for name, one in site.tenders.items()
        }
        self.modes = {key: self.variable() for key in product(weeks, MODES)}
        self.feeds = {key: self.variable() for key in product(weeks, site.crudes)}
        self._borrowed = {week: self.variable() for week in weeks}
        self.runs = {
            (week, mode, crude): self.amount(site.book_price[crude] + site.running_cost(mode))
            for week, mode, crude in product(weeks, MODES, site.crudes)
        }
        self.blends = {
            (week, name): {part: self.amount(-market.price) for part in site.allows(name)}
            for (week, name), market in site.markets.items()
        }
        self._stock = {(0, crude): self._constant(kt) for crude, kt in site.opening.items() if crude != PIPELINE}
        self._kept = {(week, part): self.amount(0, room) for week in weeks for part, room in site.tank.items()}
        for seller in sorted({cargo.seller for cargo in site.cargoes.values()}):
            self.limit(self._tonnes(seller=seller), most=self.term("seller_kt", inf))
        for week, step in product(weeks, (self._tanks, self._unit, self._feed, self._blending)):
            step(week)

    def decisions(self, plan: Plan) -> dict[int, float]:
        weeks = dict(enumerate(plan["weeks"], 1))
        chosen = {column: name in plan["cargoes"] for name, column in self.buys.items()}
        chosen |= {column: name in plan["tenders"] for name, column in self.bids.items()}
        chosen |= {column: weeks[week]["mode"] == mode for (week, mode), column in self.modes.items()}
        chosen |= {column: crude in weeks[week]["run"] for (week, crude), column in self.feeds.items()}
        return {column: float(yes) for column, yes in chosen.items()}

    def on_pipeline(self) -> dict[int, float]:
        """Decisions that are always feasible."""
        week = {"mode": self.site.unit["mode_now"], "run": [PIPELINE]}
        return self.decisions({"cargoes": [], "tenders": [], "weeks": [week] * len(self.site.weeks)})

    def relaxed_and_fixed(self) -> dict[int, float]:
        """Decides each fortnight's runs and the cargoes that come just before, with the later weeks left in fractions.

        It takes no tender, since a fraction of one may be all that the runs can supply.
        """
        weeks = {column: self.site.cargoes[name].week + 1 for name, column in self.buys.items()}
        weeks |= {column: week for (week, _), column in (self.modes | self.feeds).items()}
        weeks |= {column: week + 1 for week, column in self._borrowed.items()}
        whole, safe, fixed = self._whole, self.on_pipeline(), dict[int, float]()
        for first in self.site.weeks[::2]:
            now = {column for column, week in weeks.items() if first <= week <= first + 1}
            self._whole = [column in now for column in range(len(whole))]
            found = self._run(fixed, None, mip_max_nodes=FIXING_NODES, mip_rel_gap=FIXING_GAP)
            fixed |= {at: round(found.values[at]) if found.cost < inf else safe.get(at, 0) for at in now}
        self._whole = whole
        return {column: fixed.get(column, value) for column, value in safe.items()}

    def bettered(self, decisions: dict[int, float], pick: Callable[[Values], set[int]], rounds: int) -> Values:
        best = self._run(decisions, None)
        for _ in range(rounds):
            fixed = {column: round(best.values[column]) for column in decisions.keys() - pick(best.values)}
            best = min(self._run(fixed, best.values, **BRANCHING), best, key=lambda one: one.cost)
        return self._polished(best).values

    def plan(self, values: Values) -> Plan:
        def amounts(columns: dict[str, int]) -> dict[str, float]:
            return {name: round(values[column], 7) for name, column in columns.items() if values[column] > 1e-7}

        weeks = [
            {
                "mode": (mode := max(MODES, key=lambda one: values[self.modes[week, one]])),
                "run": amounts({crude: self.runs[week, mode, crude] for crude in self.site.crudes}),
                "blend": {name: amounts(self.blends[week, name]) for name in self.site.products},
            }
            for week in self.site.weeks
        ]
        return {"cargoes": [*amounts(self.buys)], "tenders": [*amounts(self.bids)], "weeks": weeks}

    def _constant(self, value: float) -> int:
        self.limit([(column := self.amount(), 1)], least=value, most=value)
        return column

    def _tonnes(self, **wanted: object) -> list[tuple[int, float]]:
        """The purchase of each cargo that has these values, weighted by its size."""
        cargoes = ((column, self.site.cargoes[name]) for name, column in self.buys.items())
        return [(at, one.kt) for at, one in cargoes if all(getattr(one, key) == wanted[key] for key in wanted)]

    def _fed(self, week: int, crude: str) -> list[int]:
        return [self.runs[week, mode, crude] for mode in MODES]

    def _tanks(self, week: int) -> None:
        opening = {crude: self._stock[week - 1, crude] for crude in self.site.crudes if crude != PIPELINE}
        self.limit(each(opening.values()), arriving := self._tonnes(week=week), most=self.site.crude_room)
        self.limit(each(column for column, _ in arriving), [(self.amount(self.term("demurrage_kusd", 0)), -1)], most=1)
        for crude, stock in opening.items():
            left, run = [(stock, 1.0), *each(self._fed(week, crude), -1)], self._tonnes(week=week, crude=crude)
            self._stock[week, crude] = self.amount()
            self.limit(left, run, [(self._stock[week, crude], -1)], least=0, most=0)
            if self.term("settles"):
                self.limit(left, least=0)

    def _unit(self, week: int) -> None:
        site, unit = self.site, self.site.unit
        self.limit(each(self.modes[week, mode] for mode in MODES), least=1, most=1)
        lost = [(self._booster(week), self.term("booster_kt", 0))]
        for mode in MODES:
            chosen, run = self.modes[week, mode], {crude: self.runs[week, mode, crude] for crude in site.crudes}
            before = self.modes[week - 1, mode] if week > 1 else self._constant(mode == unit["mode_now"])
            self.limit([(chosen, 1), (before, -1), (swing := self.amount(), -1)], most=0)
            self.limit(each(run.values()), [(chosen, -unit["most_kt"]), (swing, self.term("swing_kt", 0))], most=0)
            self.limit(each(run.values()), [(chosen, -unit["least_kt"])], least=0)
            if (most := most_sulphur(mode, site.terms)) < inf:
                self.limit(((column, site.sulphur[crude] - most) for crude, column in run.items()), most=0)
            lost += [(swing, self.term("swing_kt", 0)), *each(run.values())]
        self.limit(lost, most=unit["most_kt"])

    def _booster(self, week: int) -> int:
        """Whether the jetty has the unit's pump."""
        borrowed, arriving = self._borrowed[week], self._tonnes(week=week)
        most = self.term("landing_kt", self.site.crude_room)
        self.limit(arriving, [(borrowed, most - self.site.crude_room)], most=most)
        for column, kt in arriving:
            if kt > most:
                self.limit([(column, 1), (borrowed, -1)], most=0)
        return borrowed

    def _feed(self, week: int) -> None:
        site, feeds = self.site, {crude: self.feeds[week, crude] for crude in self.site.crudes}
        self.limit(each(feeds.values()), most=self.term("most_crudes", inf))
        for crude, fed in feeds.items():
            shares = [(self.runs[week, mode, crude], 1 / self._largest_share(mode, crude)) for mode in MODES]
            self.limit(shares, [(fed, -site.unit["most_kt"])], most=0)
        families = {crude: row["family"] for crude, row in site.crudes.items()}
        rerun = self.amount(self.term("slops_kusd", 0))
        for one, other in combinations(feeds, 2):
            if clash([families[one], families[other]], site.terms):
                self.limit(each([feeds[one], feeds[other]]), most=1)
            elif slops([site.residue[one], site.residue[other]], site.terms):
                self.limit(each([feeds[one], feeds[other]]), [(rerun, -1)], most=1)

    def _largest_share(self, mode: str, crude: str) -> float:
        """A sour crude has to be diluted, at best with the sweetest."""
        sulphur, most = self.site.sulphur, most_sulphur(mode, self.site.terms)
        sweetest = min(sulphur.values())
        return (most - sweetest) / (sulphur[crude] - sweetest) if sulphur[crude] > most else 1

    def _blending(self, week: int) -> None:
        site, blends = self.site, {name: self.blends[week, name] for name in self.site.products}
        for part in site.tank:
            made = [(self.runs[week, *key], -shares[part]) for key, shares in site.yields.items()]
            carried = [(self._kept[week, part], 1)] + ([(self._kept[week - 1, part], -1)] if week > 1 else [])
            self.limit(each(blend[part] for blend in blends.values() if part in blend), made, carried, most=0)
        for name, blend in blends.items():
            tenders = {self.bids[key]: one for key, one in site.tenders.items() if one.product == name}
            owed = [(column, -one.kt) for column, one in tenders.items() if week in one.weeks]
            market = site.markets[week, name]
            self.limit(each(blend.values()), owed, least=market.least, most=market.most)
            if least := site.least_octane(name):
                self.limit(((column, site.octane[part] - least) for part, column in blend.items()), least=0)
            if (most := site.most_cloud(name, week)) < inf:
                self.limit(((column, site.cloud[part] - most) for part, column in blend.items()), most=0)
