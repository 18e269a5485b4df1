"""Column generation over heats, a dive to whole ones, and then the same again for a few heats at a time."""

from collections import Counter
from math import inf
from pathlib import Path
from random import Random

import numpy as np

from scenarios.suite.inside.search import Ints
from scenarios.suite.smelting.linear import Programme
from scenarios.suite.smelting.steel_heats.solver_pricing import Heat, Kinds
from verifiers.rules.kit import Plan, Terms
from verifiers.rules.steel_heats_data import Book

FIRM_BONUS = 100_000.0
ROUNDS_PER_SECOND, HEATS_FREED, NEW_COLUMNS = 5, 14, 400


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    shop, dice = Shop(Book(case, terms)), Random(seed)
    heats = shop.heats(start) if start else Master(shop, [], shop.every_kind).dive()
    families = sorted({row["family"] for row in shop.book.grades.values()})
    for _ in range(ROUNDS_PER_SECOND * effort):
        some, day = dice.sample(families, dice.randint(1, 2)), dice.choice(list(shop.book.days))
        grades = [grade for grade, row in shop.book.grades.items() if row["family"] in some]
        heats.sort(key=lambda heat: (heat.grade not in grades, abs(heat.day - day) + 3 * dice.random()))
        freed, kept = heats[:HEATS_FREED], heats[HEATS_FREED:]
        grades += [heat.grade for heat in freed]
        days, used = shop.book.days, Counter(heat.day for heat in kept)
        kinds = [
            at for at, (on, one) in enumerate(shop.kinds.labels) if one in grades and used[on] < int(days[on]["heats"])
        ]
        found = Master(shop, kept, np.array(kinds, dtype=np.int64), freed).dive()
        heats = kept + max(found, freed, key=lambda part: sum(map(shop.value, part)))
    return shop.plan(heats)


def greedy(case: Path, terms: Terms) -> Plan:
    """Day by day, the best heat that the orders left can make, minding the firm ones that fall due."""
    shop, heats = Shop(Book(case, terms)), list[Heat]()
    book, margins = shop.book, shop.worth - FIRM_BONUS * shop.firm
    for day, row in book.days.items():
        worth = margins + FIRM_BONUS * shop.firm * [order.last_day == day for order in book.orders.values()]
        for _ in range(int(row["heats"])):
            room = sum(book.degassed(one.grade) for one in heats if one.day == day) < terms.get("degasser_heats", inf)
            kinds = [
                at for at, (on, one) in enumerate(shop.kinds.labels) if on == day and (room or not book.degassed(one))
            ]
            for _, heat in shop.kinds.best(np.array(kinds, dtype=np.int64), worth, np.zeros(len(kinds)), 1):
                heats.append(heat)
                worth[list(heat.orders)] = margins[list(heat.orders)] = -inf
    return shop.plan(heats)


def floor(case: Path, terms: Terms) -> Plan:
    return {"heats": []}


def bound(case: Path, terms: Terms) -> float:
    """The relaxation over all heats, less the bonus that every feasible plan earns for its firm orders."""
    shop = Shop(Book(case, terms))
    return float(Master(shop, [], shop.every_kind).priced(1000) - FIRM_BONUS * shop.firm.sum())


class Shop:
    def __init__(self, book: Book) -> None:
        self.book, self.kinds, self.names = book, Kinds(book), list(book.orders)
        self.firm = np.array([order.firm for order in book.orders.values()])
        self.worth = np.array([order.margin for order in book.orders.values()]) + FIRM_BONUS * self.firm
        self.every_kind = np.arange(len(self.kinds.labels))

    def value(self, heat: Heat) -> float:
        stock = self.kinds.stock_slabs(heat) * self.book.terms.get("stock_loss", 0)
        net = self.worth[list(heat.orders)] - self.kinds.scarfing[heat.day, heat.grade][list(heat.orders)]
        return float(net.sum() - stock - self.book.heat_cost[heat.grade])

    def heats(self, plan: Plan) -> list[Heat]:
        """Those of a plan's heats whose weights and widths hold under these terms too."""
        heats = [Heat(one["day"], one["grade"], tuple(map(self.names.index, one["orders"]))) for one in plan["heats"]]
        return [heat for heat in heats if self.kinds.holds(heat)]

    def plan(self, heats: list[Heat]) -> Plan:
        return {
            "heats": [
                {"day": heat.day, "grade": heat.grade, "orders": [self.names[at] for at in sorted(heat.orders)]}
                | {"stock_slabs": int(self.kinds.stock_slabs(heat))}
                for heat in sorted(heats)
            ]
        }


class Master(Programme):
    """Chooses heats of these kinds, from the orders and the room that the kept heats leave."""

    def __init__(self, shop: Shop, kept: list[Heat], kinds: Ints, known: list[Heat] | None = None) -> None:
        super().__init__()
        self.highs.setOptionValue("simplex_strategy", 4)  # The primal method, since columns are added.
        self.shop, self.kinds, self.heats, days = shop, kinds, list[Heat](), shop.book.days
        degasser = shop.book.terms.get("degasser_heats", inf)
        self.room = np.array(
            [1.0] * len(shop.names) + [n for row in days.values() for n in (int(row["heats"]), degasser)]
        )
        for heat in kept:
            self.room[self._rows(heat)] -= 1
        for most in self.room:
            self.row({}, most=most)
        self._slots = [self._rows(Heat(*shop.kinds.labels[int(kind)], ())) for kind in kinds]
        self.column(most=0)  # HiGHS solves no model without a column.
        for heat in known or ():
            self._add(heat)

    def priced(self, rounds: int) -> float:
        """Adds gainful heats. Gives a bound on the relaxation, which is exact once there are no more."""
        for _ in range(rounds):
            value, prices, orders = self.solve(), self.prices(), len(self.shop.names)
            worth = np.where(self.room[:orders] > 0, self.shop.worth - prices[:orders], -inf)
            charges = np.array([prices[rows].sum() if self.room[rows].all() else inf for rows in self._slots])
            found = list(self.shop.kinds.best(self.kinds, worth, charges, NEW_COLUMNS))
            if not found:
                return value
            for _, heat in found:
                self._add(heat)
        return float(value + found[0][0] * self.room[orders::2].sum())

    def dive(self) -> list[Heat]:
        chosen = list[Heat]()
        self.priced(25)
        while True:
            self.solve()
            shares, before = self.values()[1:], len(chosen)
            for at in np.argsort(-shares, kind="stable")[: (shares > 1e-6).sum()]:
                rows = self._rows(self.heats[at])
                if self.room[rows].all() and (len(chosen) == before or shares[at] > 0.7):
                    self.room[rows] -= 1
                    self.keep(int(at) + 1, 1, 1)
                    chosen.append(self.heats[at])
            if len(chosen) == before:
                return chosen
            self.priced(2)

    def _add(self, heat: Heat) -> None:
        self.heats.append(heat)
        self.column(self.shop.value(heat), rows=self._rows(heat))

    def _rows(self, heat: Heat) -> list[int]:
        day = len(self.shop.names) + 2 * (heat.day - 1)
        return [*heat.orders, day, *[day + 1] * self.shop.book.degassed(heat.grade)]
