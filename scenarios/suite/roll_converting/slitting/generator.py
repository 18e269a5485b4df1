"""Order books and stock as three converters keep them."""

from scenarios.suite.kit import Draw, csv_file
from scenarios.suite.roll_converting.slitting.generator_history import (
    CUSTOMERS,
    FILM,
    FLAW_CODES,
    MILLS,
    PAPER,
    Record,
    Tables,
    end_uses,
    paperwork,
)


def common(draw: Draw) -> dict[str, bytes]:
    return paperwork(draw)


def generate(draw: Draw) -> dict[str, bytes]:
    make = _nonwoven if "flawed" in draw.terms else _film if "two_stage" in draw.terms else _paper
    return {name: csv_file(rows) for name, rows in make(draw).items()}


def _paper(draw: Draw) -> Tables:
    dice = draw.dice
    tables = _book(draw, "K", [dice.randrange(240, 960, 10) for _ in range(90 if draw.full else 8)])
    reels = _metres(tables) / 2.4
    stock = _stock(draw, PAPER, reels)
    count = _yard_count(draw, stock, reels)
    merchants = [row for row in stock if not row["origin"].startswith("PM")]
    call_offs = [{"stock": row["stock"], "reels": 1 + int(reels * 0.05)} for row in merchants[-3:]]
    return tables | {"stock.csv": stock, "yard_count.csv": count, "call_offs.csv": call_offs}


def _film(draw: Draw) -> Tables:
    dice, (narrow, wide) = draw.dice, (26, 44) if draw.full else (3, 4)
    widths = [dice.randrange(180, 400, 10) for _ in range(narrow)] + [
        dice.randrange(460, 2200, 10) for _ in range(wide)
    ]
    dice.shuffle(widths)
    tables = _book(draw, "F", widths)
    for order in tables["orders.csv"]:
        if order["width"] < 460 and order["end_use"] in ("MET", "LAM"):  # These may be barred from the secondary.
            order["end_use"] = "GEN"
    stock = _stock(draw, FILM, reels := _metres(tables) / 3.6)
    return tables | {"stock.csv": stock, "yard_count.csv": _yard_count(draw, stock, reels)}


def _yard_count(draw: Draw, stock: list[Record], reels: float) -> list[Record]:
    scarce = [row for row in stock if row["available"] < reels][::2]
    return [{"stock": row["stock"], "reels": row["available"] * draw.dice.randint(50, 80) // 100} for row in scarce]


def _nonwoven(draw: Draw) -> Tables:
    dice = draw.dice
    widths = [dice.randrange(200, 900, 10) for _ in range(44 if draw.full else 6)]
    tables = _book(draw, "N", widths, rolls=(9, 16) if draw.full else (9, 10))
    for index, (order, width) in enumerate(zip(tables["orders.csv"], widths, strict=True)):
        per_mm = (0.46 if order["end_use"] == "HYG" else 0.34) * dice.uniform(0.85, 1.15)
        order |= {"price": round(per_mm * width), "deal": "contract" if index % 4 == 0 and width < 650 else "spot"}
    tables["orders.csv"][widths.index(min(widths))]["deal"] = "contract"
    stock, flaws = [], []
    for number in range(100 if draw.full else 15):
        name, width = f"M{7001 + number}", dice.randrange(2400, 3300, 100)
        price = round(width * dice.uniform(0.11, 0.19))
        stock.append({"stock": name, "origin": MILLS[number % 3], "width_mm": width, "price": price})
        for scan in range(1, 2 + (dice.random() < 0.3)):
            camera = dice.choice(["C1", "C2"])
            for start in sorted(dice.sample(range(100, width - 200, 10), dice.randint(2, 5))):
                lane = {"code": dice.choice(FLAW_CODES), "from_mm": start, "to_mm": start + dice.randrange(10, 90, 10)}
                flaws.append({"stock": name, "scan": scan, "camera": camera} | lane)
    return tables | {"stock.csv": stock, "flaws.csv": flaws}


def _book(draw: Draw, letter: str, widths: list[int], rolls: tuple[int, int] = (6, 34)) -> Tables:
    """The orders, the changes to them, and any rolls already made."""
    dice, terms, uses, orders = draw.dice, draw.terms, end_uses(draw.terms), list[Record]()
    for index, width in enumerate(widths):
        size: Record = {"width": width, "unit": "mm"}
        if "mm_per_inch" in terms and index % 6 == 1:
            size = {"width": width * 4 * 10 // 254 / 4, "unit": "in"}
        order = {
            "order": f"{letter}{1001 + index}",
            "customer": dice.choice(CUSTOMERS),
            "end_use": uses[index % len(uses)],
        }
        orders.append(order | size | {"rolls": dice.randint(*rolls)})
    changes = [
        {"order": order["order"], "entered_by": ("SALES", "EDI")[index % 2], "rolls": dice.choice([-3, -2, 3, 4, 6])}
        for index, order in enumerate(dice.sample(orders, 2 + len(orders) // 4))
    ]
    finished = [
        {"order": order["order"], "state": "PQ"[index % 2], "rolls": dice.randint(2, order["rolls"] // 2)}
        for index, order in enumerate(dice.sample(orders, 2 + len(orders) // 4))
    ]
    tables = {"orders.csv": orders, "order_changes.csv": changes}
    return tables if "flawed" in terms else tables | {"finished_rolls.csv": finished}


def _metres(tables: Tables) -> float:
    return float(
        sum(one["rolls"] * one["width"] * (25 if one["unit"] == "in" else 1) for one in tables["orders.csv"]) / 1000
    )


def _stock(draw: Draw, kinds: list[tuple[str, int, float, float]], reels: float) -> list[Record]:
    return [
        {
            "stock": f"{origin}-{width}",
            "origin": origin,
            "width_mm": width,
            "price": round(width * per_mm * draw.dice.uniform(0.98, 1.02)),
            "available": 1 + int(reels * share),
        }
        for origin, width, per_mm, share in kinds
    ]
