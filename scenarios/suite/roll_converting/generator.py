"""An order book, and the reels to cut it from. Every measure is a multiple of 5 mm."""

from random import Random
from typing import Any

from scenarios.suite.kit import Draw, csv_file, json_file, xlsx_file

Record = dict[str, Any]


def generate(draw: Draw) -> dict[str, bytes]:
    makers = {"rolls-own-and-bought": _paper, "rolls-two-stage": _film, "rolls-flawed-masters": _nonwoven}
    return makers[draw.task](draw)


def _paper(draw: Draw) -> dict[str, bytes]:
    dice = draw.dice
    orders = _orders(dice, "K", 72 if draw.full else 14, range(230, 1150, 5), [4, 6, 9, 12, 16, 22, 30, 44])
    for number, order in enumerate(orders):
        order["end_use"] = ["BG", "WR", "LN", "TB", "EN"][number % 5]
    own = [_reels(f"PM2-{width}", width, 0.36, _share(orders, width, 0.3), "own") for width in (2520, 2840)]
    bought = [
        _reels(f"{merchant}-{width}", width, dice.uniform(0.35, 0.41), _share(orders, width, 0.45), "bought")
        for merchant, width in [("NORD", 2100), ("NORD", 2450), ("IBER", 2700), ("IBER", 3050)]
    ]
    return {"orders.csv": csv_file(orders), "stock.xlsx": xlsx_file({"Reels": own + bought})}


def _film(draw: Draw) -> dict[str, bytes]:
    dice, count = draw.dice, 28 if draw.full else 6
    narrow = _orders(dice, "F", count, range(140, 420, 5), [10, 14, 20, 28, 40, 60])
    wide = _orders(dice, "G", count, range(430, 1500, 5), [4, 6, 9, 12, 18, 26])
    jumbos = [
        _reels(f"J{width}", width, dice.uniform(0.4, 0.43), _share(narrow + wide, width, 0.7), "own")
        for width in (3650, 3900, 4150)
    ]
    sizes = [{"stock": f"INT{width}", "width_mm": width} for width in (850, 1050, 1250, 1500)]
    return {
        "orders.csv": csv_file(narrow + wide),
        "stock.csv": csv_file(jumbos),
        "intermediates.json": json_file(sizes),
    }


def _nonwoven(draw: Draw) -> dict[str, bytes]:
    dice = draw.dice
    orders = _orders(dice, "N", 56 if draw.full else 12, range(190, 950, 5), [2, 3, 4, 6, 8, 12])
    for number, order in enumerate(orders):
        market, rate = ("hygiene", dice.uniform(0.46, 0.6)) if number % 2 else ("industrial", dice.uniform(0.33, 0.44))
        deal = "spot" if number % 5 else "contract"
        order |= {"price": round(rate * order["width_mm"]), "market": market, "deal": deal}
    masters, flaws = [], []
    for number in sorted(dice.sample(range(7000, 8000), 84 if draw.full else 16)):
        width = dice.randrange(2100, 3250, 50)
        masters.append({"stock": f"M{number}", "width_mm": width, "price": round(width * dice.uniform(0.16, 0.36))})
        for start in sorted(dice.sample(range(60, width - 180, 5), dice.randint(1, 4))):
            code = dice.choice([draw.terms["cosmetic_code"], "F2", "F5", "F7"])
            end = start + dice.randrange(10, 120, 5)
            flaws.append({"stock": f"M{number}", "code": code, "cd_start_mm": start, "cd_end_mm": end})
    return {"orders.csv": csv_file(orders), "stock.csv": csv_file(masters), "flaws.csv": csv_file(flaws)}


def _orders(dice: Random, prefix: str, count: int, widths: range, typical: list[int]) -> list[Record]:
    numbers = sorted(dice.sample(range(1000, 2000), count))
    return [
        {"order": f"{prefix}{number}", "width_mm": width, "rolls": dice.choice(typical) + dice.randint(0, 3)}
        for number, width in zip(numbers, dice.sample(widths, count), strict=True)
    ]


def _reels(name: str, width: int, per_mm: float, available: int, source: str) -> Record:
    return {"stock": name, "source": source, "width_mm": width, "price": round(width * per_mm), "available": available}


def _share(orders: list[Record], width: int, share: float) -> int:
    """How many reels of this width hold that share of the order book."""
    total: int = sum(order["width_mm"] * order["rolls"] for order in orders)
    return 1 + round(share * total / width)
