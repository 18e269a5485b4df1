"""Lots, grades and a rota. Each case has a plain lot that earns little but can fill any batch by itself."""

from random import Random
from typing import Any

from scenarios.suite.kit import Draw, csv_file, json_file, xlsx_file

Record = dict[str, Any]

# The price of each alloy, and its limits on Fe, Si, Cu and Zn.
ALLOYS = {
    "1070": (2560, 0.25, 0.2, 0.04, 0.04),
    "6060": (2500, 0.3, 0.6, 0.1, 0.15),
    "5754": (2480, 0.4, 0.4, 0.1, 0.2),
    "6082": (2420, 0.5, 1.3, 0.1, 0.2),
    "3004": (2390, 0.7, 0.3, 0.25, 0.25),
    "3105": (2310, 0.7, 0.6, 0.3, 0.4),
}
STEELS = {
    "structural": ["S235", "S275", "S355"],
    "shipbuilding": ["AH32", "AH36", "DH36"],
    "linepipe": ["X52", "X60", "X65"],
}


def generate(draw: Draw) -> dict[str, bytes]:
    makers = {
        "smelting-concentrate-blend": _copper,
        "smelting-scrap-charges": _aluminium,
        "smelting-heat-orders": _steel,
    }
    return makers[draw.task](draw)


def _copper(draw: Draw) -> dict[str, bytes]:
    dice, days, count = (draw.dice, 28, 48) if draw.full else (draw.dice, 5, 10)
    house = {"lot": "HOUSE", "landed_day": -30, "loads": 60 * days, "load_t": 50, "moisture_pct": 8.0, "margin": 12}
    lots, assays = [house], [{"lot": "HOUSE", "Cu": 27.0, "S": 31.0, "SiO2": 7.0, "As": 0.06, "Bi": 0.008}]
    for place, name in enumerate(_names(dice, "C", count)):
        arsenic, bismuth = dice.choice([0.08, 0.15, 0.4, 0.9]), dice.choice([0.01, 0.02, 0.09])
        assay = {"Cu": dice.uniform(19, 35), "S": dice.uniform(25, 37), "SiO2": dice.uniform(3, 14)}
        assay = {key: round(value, 1) for key, value in assay.items()} | _scattered(
            dice, {"As": arsenic, "Bi": bismuth}
        )
        margin = 45 + 70 * assay["As"] + 250 * assay["Bi"] + 2 * assay["SiO2"] + dice.uniform(-15, 15)
        assays.append({"lot": name, **assay})
        lots.append(
            {
                "lot": name,
                "landed_day": dice.randint(-12, -3) if place % 3 == 0 or place == 1 else dice.randint(-2, days - 4),
                "loads": dice.randint(14, 60),
                "load_t": dice.choice([45, 50, 55]),
                "moisture_pct": round(dice.uniform(6, 11), 1),
                "margin": round(margin),
            }
        )
    feeds = [dice.choice([2000, 2400, 2500, 2600]) for _ in range(days)]
    feed = {"grade": "FEED", "min": {"Cu": 25.5, "S": 30.0}, "max": {"Cu": 28.5, "S": 32.0, "SiO2": 8.5, "As": 0.28}}
    return _files(lots, [feed], [_day(day, 1, most - 150, most) for day, most in enumerate(feeds, 1)], assays)


def _aluminium(draw: Draw) -> dict[str, bytes]:
    dice, melts, count = (draw.dice, 14, 130) if draw.full else (draw.dice, 2, 22)
    elements = "Fe", "Si", "Cu", "Zn"
    lots = [{"lot": "PRIME", "form": "ingot", "finish": "", "loads": 200 * melts, "load_t": 0.5, "price": 2470}]
    assays: list[Record] = [{"lot": "PRIME", "Fe": 0.1, "Si": 0.05, "Cu": 0.002, "Zn": 0.01}]
    for name in _names(dice, "Y", count):
        form, (price, *limits) = dice.choice(["sow", "sow", "bale"]), dice.choice(list(ALLOYS.values()))
        assay = _scattered(dice, dict(zip(elements, limits, strict=True)))
        assays.append({"lot": name, **assay})
        lots.append(
            {
                "lot": name,
                "form": form,
                "finish": dice.choice("KLT") if form == "bale" else "",
                "loads": dice.randint(1, 4),
                "load_t": round(dice.uniform(1.6, 4.2), 2),
                "price": price - dice.randint(250, 420) - (220 if form == "bale" else 0),
            }
        )
    grades = [
        {"grade": name, "price": price, "melts_ordered": dice.randint(melts // 2, 1 + 3 * melts // 4) + 1}
        | {"max": dict(zip(elements, limits, strict=True))}
        for name, (price, *limits) in ALLOYS.items()
    ]
    rota = [
        {"slot": name, "batches": melts, "min_t": most - 3, "max_t": most, "afterburner": afterburner}
        for name, most, afterburner in [("F1", 28, "N"), ("F2", 22, "N"), ("F3", 18, "Y")]
    ]
    return _files(lots, grades, rota, assays)


def _steel(draw: Draw) -> dict[str, bytes]:
    dice, days, heats, count = (draw.dice, 8, 9, 300) if draw.full else (draw.dice, 4, 2, 48)
    grades: list[Record] = [
        {
            "grade": name,
            "family": family,
            "rank": rank,
            "route": "VD" if place + rank > 3 else "LF",
            "alloy_cost": 8 + 9 * place + 11 * rank + dice.randint(0, 4),
        }
        for place, (family, names) in enumerate(STEELS.items())
        for rank, name in enumerate(names, 1)
    ]
    stock = {"lot": "STOCK", "grade": "", "width_mm": "", "due_day": "", "inspection": ""}
    lots: list[Record] = [stock | {"loads": 20 * days * heats, "load_t": 11, "margin": 25}]
    for name in _names(dice, "H", count):
        grade = dice.choice(grades if draw.full else grades[3:])
        lots.append(
            {
                "lot": name,
                "grade": grade["grade"],
                "width_mm": dice.randrange(1200, 2050 if draw.full else 1650, 50),
                "due_day": dice.randint(1, days + 1),
                "inspection": dice.choice("AAAABC"),
                "loads": 1,
                "load_t": round(dice.uniform(16, 74), 1),
                "margin": grade["alloy_cost"] + dice.randint(55, 110),
            }
        )
    return _files(lots, grades, [_day(day, heats, 140, 155) for day in range(1, days + 1)], [])


def _files(lots: list[Record], grades: list[Record], rota: list[Record], assays: list[Record]) -> dict[str, bytes]:
    files = {"lots.csv": csv_file(lots), "grades.json": json_file(grades), "rota.csv": csv_file(rota)}
    return files | ({"assays.xlsx": xlsx_file({"Assays": assays})} if assays else {})


def _day(day: int, batches: int, least: int, most: int) -> Record:
    return {"slot": f"D{day:02}", "day": day, "batches": batches, "min_t": least, "max_t": most}


def _names(dice: Random, prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in sorted(dice.sample(range(3000, 6000), count))]


def _scattered(dice: Random, typical: dict[str, float]) -> dict[str, float]:
    return {element: round(share * dice.uniform(0.5, 1.6), 3) for element, share in typical.items()}
