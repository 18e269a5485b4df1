"""A multi-period refinery model, and a buyer's rule of thumb that looks one week ahead."""

from math import inf
from pathlib import Path
from random import Random
from typing import NamedTuple

from scenarios.suite.inside.mip import Model, Values, each
from verifiers.rules.kit import Plan, Row, Terms, document, keyed, table

MODES = "MOGAS", "DIESEL"
WINDOW = 5  # Weeks.
NODES = 300  # For each unit of effort.
NOTHING = 1e-9

Stock = dict[str, float]


class Refinery:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.unit, book = terms, document(case / "unit.json"), case / "refinery.xlsx"
        self.crudes, self.products = keyed(table(book, "Crudes"), "crude"), keyed(table(book, "Products"), "product")
        self.components = keyed(table(book, "Components"), "component")
        self.yields = {(row["crude"], row["mode"]): row for row in table(book, "Yields")}
        self.spot = {(int(row["week"]), row["product"]): row for row in table(case / "spot.csv")}
        self.cargoes, self.tenders = table(case / "cargoes.csv"), table(case / "tenders.csv")
        self.weeks = range(1, self.unit["weeks"] + 1)
        self.opening = {name: float(crude["opening_kt"]) for name, crude in self.crudes.items()}

    def solve(self, effort: int, seed: int) -> tuple[Plan, float]:
        whole = Campaign(self, self.weeks, self.opening, self.unit["mode_now"], trading=True)
        if len(self.weeks) <= WINDOW:
            best = whole.model.solve(NODES * effort)
        else:
            first, dice = whole.model.solve(NODES), Random(seed)
            start = {one: first.values[one] for one in whole.choices(self.weeks)}
            best = whole.model.improve(start, lambda now: whole.choices(self._window(dice)), effort, bounded=False)
            best = best._replace(bound=first.bound)
        book_value = sum(kt * float(self.crudes[name]["book_price"]) for name, kt in self.opening.items())
        return whole.plan(best.values), -best.bound - book_value

    def greedy(self) -> Plan:
        """Take no tenders. Make the most of each week by itself, and buy the crude for the next."""
        stock, mode, cargoes, weeks = dict(self.opening), self.unit["mode_now"], [], []
        for week in self.weeks:
            alone = Campaign(self, range(week, week + 1), stock, mode, trading=False)
            weeks += alone.plan(alone.model.solve(NODES).values)["weeks"]
            mode, room = weeks[-1]["mode"], self.terms["tank_kt"] - sum(stock.values())
            stock = {name: max(0, kt - weeks[-1]["run"].get(name, 0)) for name, kt in stock.items()}
            for cargo in sorted((one for one in self.cargoes if int(one["week"]) == week), key=self._loss):
                if float(cargo["kt"]) <= room and self._wanted(cargo, stock, len(self.weeks) - week):
                    stock[cargo["crude"]] += float(cargo["kt"])
                    room -= float(cargo["kt"])
                    cargoes.append(cargo["cargo"])
        return {"cargoes": cargoes, "tenders": [], "weeks": weeks}

    def landed(self, cargo: Row) -> float:
        chartered = cargo["basis"] == self.terms.get("freight_basis")
        return float(cargo["price"]) + (float(self.terms["freight_usd"]) if chartered else 0)

    def sourness(self, crude: str) -> float:
        """Its sulphur over the limit for the feed."""
        return float(self.crudes[crude]["sulphur"]) - float(self.terms.get("feed_sulphur", 100))

    def _window(self, dice: Random) -> range:
        first = dice.randint(-1, len(self.weeks) - 2)
        return range(first, first + WINDOW)

    def _loss(self, cargo: Row) -> float:
        """A tonne's price less its worth, with each component at the best spot price that it could meet by itself."""
        worth = 0.0
        for name, part in self.components.items():
            prices = [
                float(self.spot[int(cargo["week"]), product]["price"])
                for product, spec in self.products.items()
                if name in spec["components"].split()
                and float(part["sulphur"]) <= float(spec["max_sulphur"])
                and float(part["octane"]) >= float(spec["min_octane"])
            ]
            worth += max(prices) * float(self.yields[cargo["crude"], MODES[0]][name])
        return self.landed(cargo) - worth

    def _wanted(self, cargo: Row, stock: Stock, weeks_left: int) -> bool:
        """Whether it is sweet enough to run alone, and the pumps could not otherwise fill the unit next week."""
        ready = sum(sorted(stock.values(), reverse=True)[: self.terms.get("most_crudes")])
        time_to_run = sum(stock.values()) + float(cargo["kt"]) <= self.terms["unit_kt"] * (weeks_left + 0.25)
        return bool(weeks_left and time_to_run and ready < self.terms["unit_kt"] and self.sourness(cargo["crude"]) <= 0)


class Week(NamedTuple):
    modes: dict[str, int]
    pumped: dict[str, int]
    runs: dict[tuple[str, str], int]  # By crude and mode.
    blends: dict[str, dict[str, int]]


class Campaign:
    """The model of some weeks, from the stock and mode that they open with."""

    def __init__(self, refinery: Refinery, weeks: range, stock: Stock, mode: str, trading: bool) -> None:
        self.refinery, self.terms, self.model = refinery, refinery.terms, Model()
        cargoes, tenders = (refinery.cargoes, refinery.tenders) if trading else ([], [])
        self.cargoes = [(one, self.model.variable(float(one["kt"]) * refinery.landed(one))) for one in cargoes]
        self.tenders = [(one, self.model.variable(-_revenue(one))) for one in tenders]
        self.weeks: dict[int, Week] = {}
        held = {name: self._constant(kt) for name, kt in stock.items()}
        modes = {one: self._constant(one == mode) for one in (*MODES, "IDLE")}
        for number in weeks:
            week = self._add_unit(modes)
            held, modes = self._add_tanks(number, week, held), week.modes
            self._add_blending(number, week)
            self.weeks[number] = week

    def choices(self, weeks: range) -> set[int]:
        """The yes-or-no decisions that bear on these weeks."""
        units = (week.modes | week.pumped for number, week in self.weeks.items() if number in weeks)
        cargoes = {one for cargo, one in self.cargoes if int(cargo["week"]) in weeks}
        tenders = {one for tender, one in self.tenders if set(_span(tender)) & set(weeks)}
        return cargoes | tenders | {one for unit in units for one in unit.values()}

    def plan(self, values: Values) -> Plan:
        def used(variables: dict[str, int]) -> dict[str, float]:
            return {name: round(values[one], 10) for name, one in variables.items() if values[one] > NOTHING}

        weeks = []
        for week in self.weeks.values():
            [mode] = used(week.modes)
            run = used({crude: one for (crude, its_mode), one in week.runs.items() if its_mode == mode})
            weeks.append({"mode": mode, "run": run, "blend": {name: used(some) for name, some in week.blends.items()}})
        return {
            "cargoes": [*used({cargo["cargo"]: one for cargo, one in self.cargoes})],
            "tenders": [*used({tender["tender"]: one for tender, one in self.tenders})],
            "weeks": weeks,
        }

    def _constant(self, value: float) -> int:
        self.model.limit([(fixed := self.model.amount(), 1)], least=value, most=value)
        return fixed

    def _add_unit(self, before: dict[str, int]) -> Week:
        model, refinery, term, most = self.model, self.refinery, self.terms.get, self.terms["unit_kt"]
        modes, swing = {mode: model.variable() for mode in before}, model.amount(term("swing_kusd", 0))
        runs = {pair: model.amount(refinery.unit["running_cost"]) for pair in refinery.yields}
        model.limit(each(modes.values()), least=1, most=1)
        for mode, chosen in modes.items():
            model.limit([(chosen, 1), (before[mode], -1), (swing, -1)], most=0)
        for mode in MODES:
            feed = [runs[crude, mode] for crude in refinery.crudes]
            model.limit(each(feed), [(modes[mode], -most)], most=0)
            model.limit(each(feed), [(modes[mode], -most * term("turndown_percent", 0) / 100)], least=0)
            model.limit(((runs[crude, mode], refinery.sourness(crude)) for crude in refinery.crudes), most=0)
        pumped = {crude: model.variable() for crude in refinery.crudes}
        model.limit(each(pumped.values()), most=term("most_crudes", inf))
        for crude, pump in pumped.items():
            model.limit(each(runs[crude, mode] for mode in MODES), [(pump, -most)], most=0)
        return Week(modes, pumped, runs, {})

    def _add_tanks(self, number: int, week: Week, held: dict[str, int]) -> dict[str, int]:
        arriving = [(cargo, one) for cargo, one in self.cargoes if int(cargo["week"]) == number]
        self.model.limit(
            each(held.values()), ((one, float(cargo["kt"])) for cargo, one in arriving), most=self.terms["tank_kt"]
        )
        left = {crude: self.model.amount() for crude in held}
        for crude, opening in held.items():
            drawn = [(opening, 1), *each((week.runs[crude, mode] for mode in MODES), -1)]
            landed = ((one, float(cargo["kt"])) for cargo, one in arriving if cargo["crude"] == crude)
            self.model.limit(drawn, landed, [(left[crude], -1)], least=0, most=0)
            if "settling" in self.terms:
                self.model.limit(drawn, least=0)
        return left

    def _add_blending(self, number: int, week: Week) -> None:
        model, refinery = self.model, self.refinery
        for name, product in refinery.products.items():
            blend = week.blends[name] = {part: model.amount() for part in product["components"].split()}
            market = refinery.spot[number, name]
            spot = model.amount(-float(market["price"]), float(market["most_kt"]))
            owed = (
                (one, -float(row["kt_a_week"]))
                for row, one in self.tenders
                if row["product"] == name and number in _span(row)
            )
            model.limit(each(blend.values()), owed, [(spot, -1)], least=0, most=0)
            parts = [(one, refinery.components[part]) for part, one in blend.items()]
            model.limit(
                ((one, float(part["sulphur"]) / float(product["max_sulphur"]) - 1) for one, part in parts), most=0
            )
            if octane := float(product["min_octane"]):
                octane += self.terms.get("octane_margin", 0)
                model.limit(((one, float(part["octane"]) - octane) for one, part in parts), least=0)
        for part in refinery.components:
            made = ((one, -float(refinery.yields[pair][part])) for pair, one in week.runs.items())
            model.limit(each(blend[part] for blend in week.blends.values() if part in blend), made, most=0)


def _span(tender: Row) -> range:
    return range(int(tender["first_week"]), int(tender["last_week"]) + 1)


def _revenue(tender: Row) -> float:
    return len(_span(tender)) * float(tender["kt_a_week"]) * float(tender["price"])
