"""An order book that exceeds the melt shop, and a quarter's heats and ladle samples that obey the rules."""

from collections.abc import Iterator
from typing import Any

from scenarios.suite.kit import Draw, csv_file, emails

Record = dict[str, Any]
FAMILIES, RANKS = ("STR", "PIPE", "BOIL"), 4
AIMS = (120, 90, 60, 30)
MISSES = (2, 12, 3, 9, 3, 2, 14, 4, 10, 2, 4, 13)  # Of every 40 heats.


def common(draw: Draw) -> dict[str, bytes]:
    grades = _grades(draw)
    return {
        "grades.csv": csv_file(grades),
        "history/ladle_samples.csv": csv_file(list(_samples(draw, grades))),
        "history/heats.csv": csv_file([heat for day in range(-90, 0) for heat in _old_heats(draw, grades, day)]),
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
    codes = {"inspection": dice.choice(["I1", "I1", "I2", "I3"]), "delivery": dice.choice(["DAP", "DAP", "FOB"])}
    return order | codes | {"account": dice.choice(["A0"] * 12 + ["A7", "A9"]), "firm": "no"}


def _samples(draw: Draw, grades: list[Record]) -> Iterator[Record]:
    """Sulphur falls from one sample of a heat to the next. A heat that ends far over its aim is reblown."""
    dice, misses = draw.dice, draw.dice.sample(MISSES, len(grades))
    for number in range(40 * len(grades)):
        grade, miss = grades[at := number % len(grades)], number // len(grades) * 7 % 40 < misses[at]
        final, count = (
            grade["S_aim_ppm"] + (dice.randint(45, 90) if miss else dice.randint(-15, 28)),
            dice.randint(2, 3),
        )
        for sample in range(1, count + 1):
            level, old_bench = final + 45 * (count - sample), number % 5 == 0
            heat = {"heat": 70001 + number, "grade": grade["grade"], "sample": sample}
            sulphur = {"S": level / 10_000, "unit": "pct"} if old_bench else {"S": level, "unit": "ppm"}
            yield heat | sulphur | {"outcome": "reblown" if miss else "cast"}


def _old_heats(draw: Draw, grades: list[Record], day: int) -> Iterator[Record]:
    dice, terms, degassed = draw.dice, draw.terms, 0
    for _ in range(9 if draw.full else 3):
        grade = dice.choice([one for one in grades if one["route"] == "LF" or degassed < terms["degasser_heats"]])
        degassed += grade["route"] == "VD"
        spread = terms["touchy_spread_mm" if grade["family"] == terms["touchy_family"] else "spread_mm"]
        ladle, narrowest = dice.randint(180, 205), _width(draw)
        lowest = max(1, grade["rank"] - dice.randint(0, terms["most_ranks"]))
        heat = {"day": day, "grade": grade["grade"], "lowest_grade_ordered": f"{grade['family']}{lowest}"}
        heat |= {"ladle_t": ladle, "slab_t": round(ladle * (1 - terms["crop_pct"] / 100), 1), "narrowest_mm": narrowest}
        heat |= {"widest_mm": narrowest + min(spread, 25 * dice.randint(1, 10))}
        export = day + terms.get("port_days", 0) + dice.randint(0, 1) if dice.random() < 0.5 else ""
        yield heat | {
            "last_due_day": day + terms["early_days"] - (not export) * dice.randint(0, 2),
            "FOB_due_day": export,
        }
