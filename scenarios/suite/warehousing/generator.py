"""A day's orders in a block of parallel aisles, where goods that sell together tend to be shelved together."""

from itertools import accumulate
from random import Random
from typing import Any

from scenarios.suite.kit import Draw, clock, csv_file, json_file, xlsx_file

Record = dict[str, Any]

BAYS = 24
STATUSES = "ACNQ"
SHIFT_START = 13 * 60


def generate(draw: Draw) -> dict[str, bytes]:
    make = {"warehouse-trolley-routes": _trolleys, "warehouse-cut-offs": _cut_offs, "warehouse-zone-waves": _waves}
    return make[draw.task](draw)


def _trolleys(draw: Draw) -> dict[str, bytes]:
    dice, aisles = draw.dice, 18 if draw.full else 10
    skus, orders, lines = _skus(dice, aisles), _orders(draw, 420 if draw.full else 64), list[Record]()
    for sku in skus:
        heavy = dice.random() < 0.2
        sku["litres"] = dice.randint(8, 22) if heavy else dice.randint(1, 7)
        sku["kg"] = round(dice.uniform(5, 9) if heavy else dice.uniform(0.2, 2), 1)
        sku["class"] = dice.choices(["GEN", "FOOD", "K", "T"], [16, 2, 1, 1])[0]
    shop = Shop(dice, skus, aisles)
    for order in orders:
        basket = shop.basket(dice.choice([1, 2, 2, 3, 3, 4, 6]))
        if any(sku["class"] == "FOOD" for sku in basket):
            basket = [sku for sku in basket if sku["class"] != draw.terms["chemical_class"]]
        lines += [_line(order, sku, 1 if sku["kg"] >= 5 else dice.choice([1, 1, 2, 3])) for sku in basket]
    site = _block(aisles) | {"positions": 10 if draw.full else 8, "tote_litres": 40}
    return _files(site, orders, lines) | {"skus.csv": csv_file(skus)}


def _cut_offs(draw: Draw) -> dict[str, bytes]:
    dice, aisles = draw.dice, 20 if draw.full else 10
    skus, orders = _skus(dice, aisles), _orders(draw, 520 if draw.full else 80)
    for sku in skus:
        sku["class"] = dice.choices(["GSL", "POM", "R", "V"], [12, 12, 1, 1])[0]
    towns, gap = ["Coast", "Dales", "City", "Valley", "Moors"], 40 if draw.full else 12
    vans = [{"van": town, "departs": clock(SHIFT_START + 35 + gap * n)} for n, town in enumerate(towns, 1)]
    shop, lines = Shop(dice, skus, aisles), list[Record]()
    for order in orders:
        order["van"] = dice.choices(towns, [3, 4, 5, 4, 3])[0]
        lines += [_line(order, sku, dice.randint(1, 6)) for sku in shop.basket(dice.choice([1, 2, 2, 3, 4, 5]))]
    staff, agency = (3, 8) if draw.full else (2, 5)
    pickers = [
        {
            "picker": f"P{number + 1:02}",
            "contract": "staff" if number < staff else "agency",
            "from": clock(SHIFT_START + (10 if number == 1 else 0)),
            "hourly_rate": round(dice.uniform(13, 15.5), 2),
            "signed_off": "YN"[number % 2],
        }
        for number in range(staff + agency)
    ]
    site = _block(aisles) | {"positions": 10 if draw.full else 6}
    rota = xlsx_file({"Pickers": pickers, "Vans": vans})
    return _files(site, orders, lines) | {"skus.csv": csv_file(skus), "rota.xlsx": rota}


def _waves(draw: Draw) -> dict[str, bytes]:
    dice, aisles = draw.dice, 24 if draw.full else 12
    skus, count = _skus(dice, aisles), 560 if draw.full else 84
    accounts = [f"AC{number}" for number in dice.sample(range(1000, 9999), count)]
    ship_to = [account for account in accounts for _ in range(dice.choice([1, 1, 1, 1, 1, 2, 3]))][:count]
    dice.shuffle(ship_to)
    shop, orders, lines = Shop(dice, skus, aisles), _orders(draw, count), list[Record]()
    for order, account in zip(orders, ship_to, strict=True):
        order |= {"ship_to": account, "carton": dice.choices(["A", "B", "C", "D"], [4, 2, 2, 2])[0]}
        most = dice.choice([2, 2, 3, 8])
        lines += [_line(order, sku, dice.randint(1, most)) for sku in shop.basket(dice.randint(1, 6))]
    zones = {f"Z{n + 1}": list(range(1 + n * aisles // 4, 1 + (n + 1) * aisles // 4)) for n in range(4)}
    site = {"positions": 20 if draw.full else 12, "zones": zones}
    return _files(site, orders, lines) | {"skus.csv": csv_file(skus)}


class Shop:
    """A few products sell far more than the rest, and most of a basket comes from neighbouring aisles."""

    def __init__(self, dice: Random, skus: list[Record], aisles: int) -> None:
        self.dice, self.aisles = dice, aisles
        self.shelves = [dice.sample(skus[n * BAYS : (n + 1) * BAYS], BAYS) for n in range(aisles)]
        self.popularity = list(accumulate(1000 // rank for rank in range(1, BAYS + 1)))

    def basket(self, size: int) -> list[Record]:
        dice, home, chosen = self.dice, self.dice.randrange(self.aisles), {}
        for _ in range(size):
            aisle = (home + dice.randint(-1, 1)) % self.aisles if dice.random() < 0.7 else dice.randrange(self.aisles)
            [sku] = dice.choices(self.shelves[aisle], cum_weights=self.popularity)
            chosen[sku["sku"]] = sku
        return list(chosen.values())


def _skus(dice: Random, aisles: int) -> list[Record]:
    codes = dice.sample(range(100000, 999999), aisles * BAYS)
    return [{"sku": f"S{code}", "location": f"{n // BAYS + 1:02}-{n % BAYS + 1:02}"} for n, code in enumerate(codes)]


def _orders(draw: Draw, count: int) -> list[Record]:
    dice, held = draw.dice, draw.terms["hold_status"]
    live = [code for code in STATUSES if code != held]
    orders = [{"order": f"SO{n}", "status": dice.choice(live)} for n in sorted(dice.sample(range(70000, 79999), count))]
    for order in dice.sample(orders, count // 20):
        order["status"] = held
    return orders


def _line(order: Record, sku: Record, quantity: int) -> Record:
    return {"order": order["order"], "sku": sku["sku"], "qty": quantity}


def _block(aisles: int) -> Record:
    return {"aisles": aisles, "bays": BAYS, "aisle_pitch_m": 3.0, "bay_m": 1.5}


def _files(site: Record, orders: list[Record], lines: list[Record]) -> dict[str, bytes]:
    return {"site.json": json_file(site), "orders.csv": csv_file(orders), "lines.csv": csv_file(lines)}
