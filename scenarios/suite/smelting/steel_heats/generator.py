"""An order book that exceeds the melt shop, and a quarter's heats and ladle samples that obey the rules."""

from collections.abc import Iterator
from math import inf
from typing import Any

from scenarios.suite.kit import Draw, csv_file, emails
from verifiers.rules.steel_heats_data import STOCK_SLAB_T

Record = dict[str, Any]
FAMILIES, RANKS = ("STR", "PIPE", "BOIL"), 4
INSPECTIONS, DELIVERIES = ("I1", "I1", "I2", "I3"), ("DAP", "DAP", "FOB")
AIMS = (120, 90, 60, 30)
MISSES = (2, 12, 3, 9, 3, 2, 14, 4, 10, 2, 4, 13)  # Of every 40 heats.


def common(draw: Draw) -> dict[str, bytes]:
    grades = _grades(draw)
    heats, orders, samples = list[Record](), list[Record](), list[Record]()
    misses = dict(zip((grade["grade"] for grade in grades), draw.dice.sample(MISSES, len(grades)), strict=True))
    for number, (day, grade) in enumerate(_old_programme(draw, grades), 70001):
        heat, reblown = (
            {"heat": number, "day": day, "grade": grade["grade"]},
            draw.dice.randrange(40) < misses[grade["grade"]],
        )
        totals, contents = _old_heat(draw, day, grade, reblown)
        heats.append(heat | totals)
        orders += [{"heat": number} | order for order in contents]
        samples += _samples(draw, number, grade, reblown)
    return {
        "grades.csv": csv_file(grades),
        "history/ladle_samples.csv": csv_file(samples),
        "history/heats.csv": csv_file(heats),
        "history/orders.csv": csv_file(orders),
        "emails.txt": emails(
            ("2026-05-04", "Credit control", "Accounts", "Cast nothing for the accounts that I have marked."),
            ("2026-05-05", "Sales", "Re: Accounts", "They always pay in the end. Carry on as usual."),
        ),
    }


def generate(draw: Draw) -> dict[str, bytes]:
    dice, grades = draw.dice, _grades(draw)
    days, heats, count = (12, 9, 900) if draw.full else (5, 2, 90)
    orders = [_order(draw, index, dice.choice(grades), days) for index in range(count)]
    plain = [order for order in orders if order["grade"][-1] in "12"]
    for day in range(1, days + 1):
        for order in [one for one in plain if one["due_day"] == day][: heats // 3 + 1]:
            order |= {"firm": "yes", "account": "A0", "delivery": "DAP", "S_max_ppm": 200}
    changes = [
        {"order": order["order"], "change": number + 1, "state": dice.choice(["AGREED", "AGREED", "ASKED"])}
        | {"width_mm": _width(draw)}
        for order in dice.sample(orders, count // 8)
        for number in range(dice.randint(1, 2))
    ]
    rota = [{"day": day, "heats": heats, "min_t": 180, "max_t": dice.choice([205, 210])} for day in range(1, days + 1)]
    return {"orders.csv": csv_file(orders), "order_changes.csv": csv_file(changes), "days.csv": csv_file(rota)}


def _grades(draw: Draw) -> list[Record]:
    return [
        {"grade": f"{family}{rank + 1}", "family": family, "rank": rank + 1, "route": "VD" if rank > 1 else "LF"}
        | {"S_aim_ppm": AIMS[rank], "heat_cost": 4000 + 1100 * rank + 100 * draw.world.randint(0, 4)}
        for family in FAMILIES[: 3 if draw.full else 2]
        for rank in range(RANKS)
    ]


def _width(draw: Draw) -> int:
    return 1000 + 25 * draw.dice.randint(0, 32 if draw.full else 14)


def _order(draw: Draw, index: int, grade: Record, days: int) -> Record:
    dice = draw.dice
    order = {"order": f"H{5101 + index}", "grade": grade["grade"], "width_mm": _width(draw)}
    order |= {"tonnes": dice.randint(18, 62), "due_day": dice.randint(1, days + 1)}
    order |= {"margin": 50 + 12 * grade["rank"] + dice.randint(0, 50)}
    order |= {"S_max_ppm": grade["S_aim_ppm"] + dice.choice([10, 40, 40, 60, 80])}
    codes = {"inspection": dice.choice(INSPECTIONS), "delivery": dice.choice(DELIVERIES)}
    return order | codes | {"account": dice.choice(["A0"] * 12 + ["A7", "A9"]), "firm": "no"}


def _samples(draw: Draw, heat: int, grade: Record, reblown: bool) -> Iterator[Record]:
    """Sulphur falls from one sample of a heat to the next. A heat that ends far over its aim is reblown."""
    dice = draw.dice
    final, count = grade["S_aim_ppm"] + (dice.randint(45, 90) if reblown else dice.randint(-15, 28)), dice.randint(2, 3)
    for sample in range(1, count + 1):
        level, old_bench = final + 45 * (count - sample), heat % 5 == 0
        sulphur = {"S": level / 10_000, "unit": "pct"} if old_bench else {"S": level, "unit": "ppm"}
        taken = {"heat": heat, "grade": grade["grade"], "sample": sample}
        yield taken | sulphur | {"outcome": "reblown" if reblown else "cast"}


def _old_programme(draw: Draw, grades: list[Record]) -> Iterator[tuple[int, Record]]:
    for day in range(-90, 0):
        room = draw.terms["degasser_heats"]
        for _ in range(9 if draw.full else 3):
            grade = draw.dice.choice([one for one in grades if one["route"] == "LF" or room])
            room -= grade["route"] == "VD"
            yield day, grade


def _old_heat(draw: Draw, day: int, grade: Record, reblown: bool) -> tuple[Record, list[Record]]:
    """Its totals and its orders, drawn until they fit a ladle."""
    dice, terms, kept = draw.dice, draw.terms, 1 - draw.terms["crop_pct"] / 100
    most = terms["touchy_spread_mm" if grade["family"] == terms["touchy_family"] else "spread_mm"]
    spread, stock = min(most, dice.choice([50, 75, 100, 100, 150, 175, 200])), dice.choice([0, 0, 0, 1, 1, 2])
    narrowest, orders, slab, wedge = min(_width(draw), 1600), list[Record](), 0, 0
    while not 180 * kept <= slab <= 205 * kept - wedge:
        orders = orders if slab < 180 * kept else []
        orders.append(_old_order(draw, day, grade, narrowest + dice.choice([0, spread, dice.randrange(0, spread, 25)])))
        widths, slab = [one["width_mm"] for one in orders], sum(one["tonnes"] for one in orders) + stock * STOCK_SLAB_T
        wedge = terms["wedge_t"] if max(widths) - min(widths) > terms.get("wedge_mm", inf) else 0
    hot = sum(one["tonnes"] for one in orders if one["due_day"] == day and grade["route"] == "VD")
    earned = sum(one["margin"] * one["tonnes"] for one in orders) - grade["heat_cost"] - stock * terms["stock_loss"]
    earned -= reblown * terms["reblow_cost"] + hot * terms["scarfing_cost"]
    return {"ladle_t": round((slab + wedge) / kept, 1), "stock_slabs": stock, "earned": earned}, orders


def _old_order(draw: Draw, day: int, grade: Record, width: int) -> Record:
    dice, terms = draw.dice, draw.terms
    inspection, delivery = dice.choice(INSPECTIONS), dice.choice(DELIVERIES)
    rank = max(1, grade["rank"] - dice.randint(0, terms["most_ranks"]) * (inspection != terms.get("certified_code")))
    order = {"grade": f"{grade['family']}{rank}", "width_mm": width, "tonnes": dice.randint(18, 62)}
    order |= {"due_day": day + dice.randint(terms.get("port_days", 0) * (delivery == "FOB"), terms["early_days"])}
    return order | {"margin": 50 + 12 * rank + dice.randint(0, 50), "inspection": inspection, "delivery": delivery}
