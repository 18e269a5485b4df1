"""Three factories, their order books as the office exports them, and a month of paperwork that obeys the rules."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from math import inf
from typing import Any, NamedTuple

from scenarios.suite.kit import Draw, csv_file, emails, json_file
from verifiers.rules import food_lines_data as rules
from verifiers.rules.food_lines_data import DAY

Record = dict[str, Any]
CUSTOMERS = ("Ashby", "Brightway", "Corner", "Dalefare", "Evergreen", "Foodhall")


class Kind(NamedTuple):
    prefix: str
    lines: int
    products: int
    orders: int
    unit: str
    quantities: tuple[int, int]
    price: float
    speed: int
    styles: tuple[str, ...]
    allergens: tuple[str, ...]


SOUP = Kind(
    *("K", 7, 30, 520, "L", (10, 56), 2.4, 0, ("clear", "thick", "pulse", "thick", "chunky")),
    ("", "celery", "celery", "milk", "celery milk", "celery gluten", "celery gluten milk"),
)
YOGHURT = Kind(
    *("F", 7, 36, 380, "POT", (400, 1500), 0.4, 9000, ("smooth", "pieces", "organic", "smooth", "pieces")),
    ("milk", "milk", "milk", "milk gluten", "milk", "milk soya", "milk gluten soya"),
)
MEALS = Kind(
    *("L", 6, 36, 480, "CASE", (8, 32), 4.5, 170, ("tray", "topped", "tray", "pouch", "tray")),
    ("", "gluten", "milk", "gluten milk", "milk nuts", "gluten milk egg", "gluten nuts"),
)
KINDS = {"food-soup-kettles": SOUP, "food-yoghurt-fillers": YOGHURT, "food-ready-meals": MEALS}
EMAILS = (
    ("2026-01-12", "Sales", "Who comes first", "When we are short, my biggest account comes first, whatever it costs."),
    ("2026-01-13", "Finance", "Re: Who comes first", "They pay the least. Short whichever order loses us least."),
)


class Factory:
    def __init__(self, draw: Draw) -> None:
        self.kind, self.dice, self.terms = KINDS[draw.task], draw.world, draw.terms
        self.lines = [self._line(index) for index in range(self.kind.lines if draw.full else 2)]
        self.products = [self._product(index) for index in range(self.kind.products if draw.full else 6)]

    def _line(self, index: int) -> Record:
        line: Record = {"line": f"{self.kind.prefix}{index + 1}", "room": ("North", "South", "Annexe")[index % 3]}
        if self.kind is SOUP:
            litres = (1200, 1600, 2000, 1000)[index % 4]
            return line | {"litres": litres, "batch_cost": 40 + litres // 20 + self.dice.randint(0, 10)}
        return line | {"per_hour": self.kind.speed * self.dice.randint(9, 11) // 10}

    def _product(self, index: int) -> Record:
        kind, dice = self.kind, self.dice
        product: Record = {"product": f"P{101 + index}", "style": kind.styles[index % 5]}
        product |= {"allergens": kind.allergens[index % 7], "life_days": dice.randint(7, 13)}
        if kind is SOUP:
            cooking = {"colour": dice.choice(["pale", "dark", "golden"]), "cook_min": 10 * dice.randint(14, 24)}
            return product | cooking | {"cream_per_litre": 0.12 * ("milk" in product["allergens"])}
        if kind is YOGHURT:
            return product | {"pot": dice.choice(["125g", "150g", "450g"])}
        return product | {"chicken_kg_per_case": 1.5 * (index % 3 == 0)}

    def quantity(self, draw: Draw) -> int:
        return 10 * draw.dice.randint(*self.kind.quantities)


def stamp(minute: float, week: int = 5) -> str:
    return f"{datetime.fromisocalendar(2026, week, 1) + timedelta(minutes=round(minute)):%Y-%m-%d %H:%M}"


def common(draw: Draw) -> dict[str, bytes]:
    factory = Factory(draw)
    runs = [run for line in factory.lines for run in _runs(factory, draw, line)]
    files = {
        "lines.csv": csv_file(factory.lines),
        "products.csv": csv_file(factory.products),
        "last_month/runs.csv": csv_file([run for run, _ in runs]),
        "last_month/run_costs.csv": csv_file(
            [{"line": run["line"], "start": run["start"], "cost": cost} for run, cost in runs]
        ),
        "last_month/deliveries.csv": csv_file([_delivery(factory, draw) for _ in range(1500 if draw.full else 300)]),
    }
    if factory.kind is YOGHURT:
        return files
    ingredient, limit = "cream, litres" if factory.kind is SOUP else "chicken, kg", draw.terms.get("scarce_limit")
    bought = [
        {"week": week, "ingredient": ingredient, "ordered": amount, "received": min(amount, limit or amount)}
        for week in range(1, 9)
        for amount in [(limit or _usual_need(factory, draw)) * draw.dice.randint(104, 130) // 100]
    ]
    return files | {"last_month/goods_in.csv": csv_file(bought), "emails.txt": emails(*EMAILS)}


def generate(draw: Draw) -> dict[str, bytes]:
    factory, dice, week = Factory(draw), draw.dice, int(draw.case.removeprefix("week-"))
    count = factory.kind.orders if draw.full else 16
    dues = [60 * (24 * dice.randint(1, 4 if draw.full else 2) + dice.choice([-6, 5, 11, 17, 22])) for _ in range(count)]
    orders = [_order(factory, draw, index, stamp(due, week)) for index, due in enumerate(dues)]
    lines = [
        {"line": line["line"], "free_at": stamp(10 * dice.randint(0, 24), week)}
        | {"last_product": dice.choice(factory.products)["product"]}
        | ({} if factory.kind is MEALS else {"soil": dice.randint(1, 5) * (1 if factory.kind is SOUP else 60)})
        for line in factory.lines
    ]
    files: dict[str, list[Record]] = {}
    if factory.kind is SOUP:
        again = dice.sample(orders, count // 14)
        orders += [order | {"order": f"SO{1001 + count + index}"} for index, order in enumerate(again)]
    elif factory.kind is YOGHURT:
        files = _dairy_papers(factory, draw, orders, [stamp(due - 60 * dice.randint(12, 18), week) for due in dues])
    else:
        files = _chiller_papers(draw, orders, week)
    files["orders.csv"] = sorted(orders, key=lambda order: (order["dispatch"], order["product"]))
    handover = json_file({"plan_from": stamp(0, week), "lines": lines})
    return {path: csv_file(rows) for path, rows in files.items()} | {"handover.json": handover}


def _usual_need(factory: Factory, draw: Draw) -> int:
    return (factory.kind.orders if draw.full else 16) * (16 if factory.kind is SOUP else 95)


def _order(factory: Factory, draw: Draw, index: int, dispatch: str) -> Record:
    dice, kind, customer, quantity = draw.dice, factory.kind, CUSTOMERS[index % 6], factory.quantity(draw)
    price = kind.price * dice.uniform(0.7, 1.4) * (0.45 if customer == draw.terms.get("key_customer") else 1)
    order = {"order": f"SO{1001 + index}", "customer": customer, "customer_ref": f"R{70000 + index * 7919 % 9973}"}
    order |= {"product": dice.choice(factory.products)["product"], "dispatch": dispatch}
    pails = kind is SOUP and dice.random() < 0.2
    amount = {
        "qty": quantity // draw.terms["pail_litres"] if pails else quantity,
        "unit": "PAIL" if pails else kind.unit,
    }
    return order | amount | {"value": round(quantity * price)}


def _dairy_papers(factory: Factory, draw: Draw, orders: list[Record], ready: list[str]) -> dict[str, list[Record]]:
    dice, products = draw.dice, {product["product"]: product for product in factory.products}
    changes = [{"order": dice.choice(orders)["order"], "qty": 100 * dice.randint(-6, 25)} for _ in orders[::5]]
    drafted = []
    for order in sorted(orders, key=lambda order: order["dispatch"])[: len(orders) // 3]:
        product = products[order["product"]]
        lines = [line["line"] for line in factory.lines if rules.suits(line, product, draw.terms)]
        drafted.append({"order": order["order"], "line": lines[factory.products.index(product) % len(lines)]})
    tanks = [{"order": order["order"], "ready": time} for order, time in zip(orders, ready, strict=True)]
    return {"order_changes.csv": changes, "draft_schedule.csv": drafted, "base_tanks.csv": tanks[::9]}


def _chiller_papers(draw: Draw, orders: list[Record], week: int) -> dict[str, list[Record]]:
    dice, early = draw.dice, sorted(orders, key=lambda order: order["dispatch"])[: len(orders) // 3]
    lots: list[Record] = [
        {"lot": f"B{501 + index}", "product": order["product"], "cases": order["qty"] + 10 * dice.randint(0, 25)}
        | {"made": stamp(-60 * dice.randint(4, 30), week), "location": f"CH{index % 4 + 1}"}
        for index, order in enumerate(dice.sample(early, len(orders) // 10 + 3))
    ]
    counted = [{"lot": lot["lot"], "cases": lot["cases"] * dice.randint(3, 7) // 10} for lot in lots[::3]]
    cheap = sorted(orders, key=lambda order: order["value"] / order["qty"])[len(orders) // 6 : len(orders) // 2]
    promised = [{"order": order["order"]} for order in dice.sample(cheap, len(orders) // 14)]
    return {"stock.csv": lots, "stock_count.csv": counted, "promised.csv": promised}


def _runs(factory: Factory, draw: Draw, line: Record) -> Iterator[tuple[Record, float]]:
    """A line's runs and their costs. The crew keeps to like products where it can, and washes only when it must."""
    dice, terms, kind = draw.dice, draw.terms, factory.kind
    products = [product for product in factory.products if rules.suits(line, product, terms)]
    if "logged_speeds" in terms:
        line = line | {"per_hour": line["per_hour"] * dice.randint(72, 94) / 100}
    state = rules.LineState(terms, 0, products[0], 0)
    while state.free_at < DAY * (26 if draw.full else 12):
        last = state.last
        alike = [one for one in products if rules.allergens(one) >= rules.allergens(last)]
        product = dice.choice(dice.choice([[last], alike, alike, products]))
        packed = factory.quantity(draw)
        if kind is SOUP:
            packed = int(rules.batch_limit(line, product, terms) * min(1, dice.uniform(0.5, 1.2)))
        lasts = rules.run_minutes(line, product, packed, terms)
        added, broke = rules.soil(product, lasts, terms), kind is YOGHURT and dice.random() < 0.04
        washed = rules.taints(last, product, terms) or state.soil + added > terms.get("soil_limit", inf)
        gap = state.changeover(product, washed)
        cost = line.get("batch_cost", 0) + gap * terms["changeover_rate"] + state.fees(product, washed, packed)
        start = rules.clear_start(state.free_at + gap, lasts, *rules.nightly_stop(terms))
        state.run(product, washed, packed, start, lasts)
        state.free_at = round(state.free_at + broke * dice.randint(60, 200))
        run = {"line": line["line"], "product": product["product"], "start": stamp(start), "end": stamp(state.free_at)}
        filled = {"filled": round(packed / (1 - terms["boil_off_pct"] / 100))} if kind is SOUP else {}
        noted = {"packed": packed, "washed_first": "yes" if washed else "no", "note": "breakdown" * broke}
        yield run | filled | noted, round(cost, 2)


def _delivery(factory: Factory, draw: Draw) -> Record:
    dice = draw.dice
    product, customer, left = dice.choice(factory.products), dice.choice(CUSTOMERS), 60 * dice.randint(96, 620)
    age = draw.terms.get("chill_min", 0) + int(dice.random() * dice.random() * 5 * DAY)
    outcome = "returned" if age > rules.oldest(product, customer, draw.terms) else "accepted"
    times = {"run_ended": stamp(left - age), "dispatched": stamp(left)}
    return {"customer": customer, "product": product["product"]} | times | {"outcome": outcome}
