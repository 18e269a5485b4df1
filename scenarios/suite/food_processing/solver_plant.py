"""The places that an order can go to. Each prices a sequence of orders, run as early as the rules allow."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from math import inf
from pathlib import Path
from typing import NamedTuple, Protocol

from verifiers.rules.kit import Plan, Row, Terms, document, keyed, minutes, table

DAY = 1440
BREAK = -1  # In a sequence: close the batch, clean the filler, or stop for the night.
UNMET = 1e6  # The price of leaving out an order that may not be shorted.


class Order(NamedTuple):
    name: str
    product: str
    qty: float
    release: float  # Started any earlier, it would be too old at dispatch.
    deadline: float
    dispatch: float
    short_cost: float


class Place(Protocol):
    def takes(self, order: Order) -> bool: ...

    def cost(self, sequence: Sequence[int], plan: Plan | None = None) -> float:
        """Infinite if the sequence breaks a rule. Given a plan, it also writes the sequence into it."""


class Plant:
    def __init__(self, case: Path, terms: Terms) -> None:
        handover = document(case / "handover.json")
        self.terms, self.zero = terms, datetime.fromisoformat(handover["plan_from"])
        self.products = keyed(table(next(case.glob("products.*"))), "product")
        self.orders = [self._order(row) for row in table(case / "orders.csv")]
        self.changes = {a: {b: self._change(a, b) for b in self.products} for a in ("", *self.products)}
        states, lines = keyed(handover["lines"], "line"), table(next(case.glob("lines.*")))
        self.places: list[Place] = [
            Shorted(self),
            *((Kettle if "litres" in row else Filler)(self, row, states[row["line"]]) for row in lines),
            *(Lot(self, row) for path in case.glob("stock.*") for row in table(path)),
        ]

    def minute(self, time: str) -> float:
        return (datetime.fromisoformat(time) - self.zero) / timedelta(minutes=1)

    def _order(self, row: Row) -> Order:
        term, dispatch = self.terms.get, self.minute(row["dispatch"])
        oldest = DAY * float(self.products[row["product"]]["life_days"]) * (100 - term("life_left", 0)) / 100
        if "value" in row:
            deadline, short_cost = dispatch, float(row["value"]) * (1 + term("short_fine", 0) / 100)
        else:
            filled = self.minute(row["tank_filled"]) if row["tank_filled"] else inf
            deadline, short_cost = filled + 60 * term("tank_hours", inf), UNMET
        return Order(row["order"], row["product"], float(row["qty"]), dispatch - oldest, deadline, dispatch, short_cost)

    def _change(self, last: str, following: str) -> tuple[float, float, bool]:
        """The minutes as the sequence requires, the minutes with a full clean, and whether it requires one."""
        wash = self.terms.get("wash_min", 0)
        if last in ("", following):
            return 0, wash, False
        old, new = self.products[last], self.products[following]
        refit = self.terms.get("pot_min", 0) * (old.get("pot") != new.get("pot"))
        washed = wash > 0 and not {*old["allergens"].split()} <= {*new["allergens"].split()}
        return refit + (wash if washed else self.terms.get("rinse_min", 0)), refit + wash, washed


class Shorted:
    def __init__(self, plant: Plant) -> None:
        self.orders = plant.orders

    def takes(self, order: Order) -> bool:
        return True

    def cost(self, sequence: Sequence[int], plan: Plan | None = None) -> float:
        orders = [self.orders[one] for one in sequence if one != BREAK]
        if plan is not None:
            plan["shorted"] += [order.name for order in orders]
        return sum(order.short_cost for order in orders)


class Lot:
    def __init__(self, plant: Plant, row: Row) -> None:
        self.orders, self.row, self.made = plant.orders, row, plant.minute(row["made"])
        self.free = 0 if row["status"] == plant.terms.get("held_status") else float(row["qty"])

    def takes(self, order: Order) -> bool:
        return order.product == self.row["product"] and order.release <= self.made and order.qty <= self.free

    def cost(self, sequence: Sequence[int], plan: Plan | None = None) -> float:
        orders = [self.orders[one] for one in sequence if one != BREAK]
        if plan is not None:
            plan["picked"] += [{"order": order.name, "lot": self.row["lot"]} for order in orders]
        return 0 if all(map(self.takes, orders)) and sum(order.qty for order in orders) <= self.free else inf


class Line:
    def __init__(self, plant: Plant, row: Row, state: Row) -> None:
        self.plant, self.row, self.free_at = plant, row, plant.minute(state["free_at"])
        self.last = state["last_product"] if plant.terms.get("left_dirty") else ""
        self.change_cost: float = plant.terms.get("changeover_cost", 0) / 60


class Kettle(Line):
    def __init__(self, plant: Plant, row: Row, state: Row) -> None:
        super().__init__(plant, row, state)
        term, self.batch_cost = plant.terms.get, float(row["batch_cost"])
        self.room: float = float(row["litres"]) * term("fill_percent", 100) / (100 + term("extra_percent", 0))
        self.cook = {name: float(product["cook_min"]) for name, product in plant.products.items()}

    def takes(self, order: Order) -> bool:
        return order.qty <= self.room

    def cost(self, sequence: Sequence[int], plan: Plan | None = None) -> float:
        """An order joins the batch before it wherever it can, even if that batch has to wait for it."""
        orders, changes, last, end = self.plant.orders, self.plant.changes, self.last, self.free_at
        total = room = latest = 0.0
        for one in sequence:
            if one == BREAK:
                room = 0
                continue
            name, product, qty, release, deadline, _, _ = orders[one]
            cook = self.cook[product]
            if joins := product == last and qty <= room and release + cook <= latest:
                end, room, latest = max(end, release + cook), room - qty, min(latest, deadline)
            else:
                gap = changes[last][product][0]
                total += self.batch_cost + gap * self.change_cost
                end, room, latest, last = max(end + gap, release) + cook, self.room - qty, deadline, product
            if end > latest or room < 0:
                return inf
            if plan is not None:
                earlier = plan["runs"].pop()["orders"] if joins else []
                plan["runs"].append(
                    {"line": self.row["line"], "start": round(end - cook, 6), "orders": [*earlier, name]}
                )
        return total


class Filler(Line):
    """A line that runs one order at a time, at its own speed."""

    def __init__(self, plant: Plant, row: Row, state: Row) -> None:
        super().__init__(plant, row, state)
        term = plant.terms.get
        self.lengths = [60 * one.qty / float(row["per_hour"]) if self.takes(one) else inf for one in plant.orders]
        self.running_cost, self.late_cost = float(row["hourly_cost"]) / 60, term("late_fine", 1) / 60
        self.filled, self.most = 60 * float(state.get("filled_hours", 0)), 60 * term("cip_hours", inf)
        self.opens, self.closes = minutes(term("opens_at", 0)), minutes(term("closes_at", inf))

    def takes(self, order: Order) -> bool:
        product, nut_room = self.plant.products[order.product], self.plant.terms.get("nut_room")
        if nut_room and "nuts" in product["allergens"].split():
            return bool(self.row["room"] == nut_room)
        return "pot" not in product or product["pot"] in self.row["pots"].split()

    def cost(self, sequence: Sequence[int], plan: Plan | None = None) -> float:
        orders, changes, last, end = self.plant.orders, self.plant.changes, self.last, self.free_at
        total, filled, closes, pause = 0.0, self.filled, self.closes, False
        for one in sequence:
            if one == BREAK:
                pause = True
                continue
            if (length := self.lengths[one]) == inf:
                return inf
            name, product, _, release, deadline, dispatch, _ = orders[one]
            gap, with_clean, washed = changes[last][product]
            if clean := self.most < inf and (pause or filled + length > self.most):
                gap = with_clean
            start = max(end + gap, release)
            while start + length > closes or (pause and closes < inf):
                closes, gap, pause = closes + DAY, 0, False
                start = max(closes - self.closes + self.opens, release)
            end, last, pause, filled = start + length, product, False, length if clean or washed else filled + length
            if end > deadline:
                return inf
            total += length * self.running_cost + gap * self.change_cost
            if end > dispatch:
                total += (end - dispatch) * self.late_cost
            if plan is not None:
                plan["runs"].append({"line": self.row["line"], "start": round(start, 6), "order": name})
                plan["clean_before"] += [name] * clean
        return total
