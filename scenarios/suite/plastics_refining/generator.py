"""A refinery's market until its turnaround, and order books for extrusion lines."""

from math import fsum
from random import Random
from typing import Any

from scenarios.suite.kit import Draw, Rows, csv_file, json_file, xlsx_file

CRUDES = "Aldra Borsk Calvo Dunmar Eshka Farrow Gallin Hestra Ismar Jorvik Kessan Lomond"
# Octane, sulphur in per cent, and roughly what a tonne is worth.
COMPONENTS = {
    "naphtha": (76, 0.002, 690),
    "reformate": (101, 0.0002, 800),
    "sweet-gasoil": (0, 0.0008, 760),
    "sour-gasoil": (0, 0.7, 640),
    "sweet-residue": (0, 0.4, 540),
    "sour-residue": (0, 3.9, 420),
}
# Least octane, most sulphur, price, the spot market's share of a week's run, and the components.
PRODUCTS = {
    "premium": (97, 0.001, 850, 0.1, "naphtha reformate"),
    "regular": (92, 0.001, 790, 0.22, "naphtha reformate"),
    "feedstock": (0, 0.05, 580, 1, "naphtha reformate"),
    "diesel": (0, 0.001, 780, 0.26, "sweet-gasoil"),
    "heating-oil": (0, 0.1, 735, 0.14, "sweet-gasoil sour-gasoil"),
    "marine": (0, 0.5, 600, 0.24, "sweet-gasoil sour-gasoil sweet-residue sour-residue"),
    "fuel-oil": (0, 3.9, 420, 1, "sweet-gasoil sour-gasoil sweet-residue sour-residue"),
}
COLOURS = "white ivory yellow orange pink red green blue brown black"


def generate(draw: Draw) -> dict[str, bytes]:
    makers = {"refinery-crude-slate": _refinery, "plastics-colour-campaigns": _colours, "plastics-film-orders": _films}
    return makers[draw.task](draw)


def _refinery(draw: Draw) -> dict[str, bytes]:
    dice, unit = draw.dice, draw.terms["unit_kt"]
    weeks, count, tender_count = (30, 12, 70) if draw.full else (4, 5, 6)
    sourness = {name: (at + dice.random()) / count for at, name in enumerate(CRUDES.split()[:count])}
    lightness = {name: dice.random() for name in sourness}
    yields = {
        (name, mode): _yields(sour, lightness[name], mode)
        for name, sour in sourness.items()
        for mode in ("MOGAS", "DIESEL")
    }
    discount = 75 if draw.case == "firm-market" else 65
    prices = {
        name: fsum(share * COMPONENTS[part][2] for part, share in yields[name, "MOGAS"].items()) - discount - 30 * sour
        for name, sour in sourness.items()
    }
    crudes = [
        {
            "crude": name,
            "sulphur": round(0.15 + 2.6 * sour * sour, 2),
            "opening_kt": {0: 150, 2: 60}.get(at, 0),
            "book_price": round(prices[name]),
        }
        for at, (name, sour) in enumerate(sourness.items())
    ]
    book: dict[str, Rows] = {
        "Crudes": crudes,
        "Yields": [{"crude": name, "mode": mode} | shares for (name, mode), shares in yields.items()],
        "Components": [{"component": name, "octane": one[0], "sulphur": one[1]} for name, one in COMPONENTS.items()],
        "Products": [
            {"product": name, "min_octane": one[0], "max_sulphur": one[1], "components": one[4]}
            for name, one in PRODUCTS.items()
        ],
    }
    spot = [
        {
            "week": week,
            "product": name,
            "price": round(price * dice.uniform(0.95, 1.05)),
            "most_kt": round(share * unit * dice.uniform(0.7, 1.3)),
        }
        for week in range(1, weeks + 1)
        for name, (_, _, price, share, _) in PRODUCTS.items()
    ]
    arrivals = [week for week in range(1, weeks + 1) for _ in range(6)]
    return {
        "refinery.xlsx": xlsx_file(book),
        "cargoes.csv": csv_file([_cargo(dice, number, week, prices) for number, week in enumerate(arrivals, 1)]),
        "tenders.csv": csv_file([_tender(dice, number, weeks) for number in range(1, tender_count + 1)]),
        "spot.csv": csv_file(spot),
        "unit.json": json_file({"weeks": weeks, "mode_now": "MOGAS", "running_cost": 19}),
    }


def _yields(sour: float, light: float, mode: str) -> dict[str, float]:
    swing = 0.05 if mode == "MOGAS" else -0.05
    petrol, gasoil = 0.22 + 0.14 * light + swing, 0.36 - swing
    residue = 0.985 - petrol - gasoil
    pairs = (petrol, 0.66), (gasoil, 0.08 + 0.4 * sour), (residue, sour)
    shares = (round(whole * part, 4) for whole, second in pairs for part in (1 - second, second))
    return dict(zip(COMPONENTS, shares, strict=True))


def _cargo(dice: Random, number: int, week: int, prices: dict[str, float]) -> dict[str, Any]:
    crude = dice.choice(list(prices))
    return {
        "cargo": f"C{number:03}",
        "crude": crude,
        "week": week,
        "kt": dice.randint(55, 135),
        "price": round(prices[crude] + dice.uniform(-16, 16)),
        "basis": dice.choice(["B1", "B2"]),
    }


def _tender(dice: Random, number: int, weeks: int) -> dict[str, Any]:
    product, length = (
        dice.choice(["premium", "regular", "diesel", "heating-oil", "marine"]),
        dice.randint(2, min(8, weeks)),
    )
    first = dice.randint(1, weeks - length + 1)
    return {
        "tender": f"T{number:02}",
        "product": product,
        "first_week": first,
        "last_week": first + length - 1,
        "kt_a_week": dice.randint(6, 22),
        "price": round(PRODUCTS[product][2] * dice.uniform(0.98, 1.07)),
    }


def _colours(draw: Draw) -> dict[str, bytes]:
    dice, firm = draw.dice, draw.terms["firm_status"]
    shifts, reach, step = (120, 22, 1) if draw.full else (20, 9, 2)
    shades = {name: shade for shade, name in enumerate(COLOURS.split(), 1) if shade % step == 0}
    carriers = dice.sample([("R1", "R2", "R3")[at % 3] for at in range(len(shades))], len(shades))
    grades = [
        {"grade": name, "shade": shades[name], "carrier": one} for name, one in zip(shades, carriers, strict=True)
    ]
    # Call-offs lie well apart, so that all of them can always be made.
    wanted = [(due, firm) for due in range(5, shifts + 1, 6)]
    wanted += [(dice.randint(2, shifts), dice.choice("ABC".replace(firm, ""))) for _ in range(shifts * 5 // 4)]
    orders = [
        _order(dice, number, list(shades), status, max(1, due - dice.randint(reach // 2, reach)), due)
        for number, (due, status) in enumerate(sorted(wanted), 1001)
    ]
    return {
        "orders.csv": csv_file(orders),
        "grades.csv": csv_file(grades),
        "scrap_kg.csv": _scrap(dice, shades),
        "lines.csv": csv_file([{"line": "L1", "set_for": dice.choice(list(shades))}]),
        "calendar.json": json_file({"shifts": shifts}),
    }


def _films(draw: Draw) -> dict[str, bytes]:
    dice, terms = draw.dice, draw.terms
    weeks, length, line_count, count = (8, 10, 4, 9) if draw.full else (4, 4, 2, 4)
    gauges = {f"PE{20 + 15 * at}": at for at in range(count)}
    uses = [terms["food_use"], "U3", "U1" if terms["food_use"] == "U2" else "U2"]
    lines = [
        {"line": f"L{at + 1}", "hall": ("East", "West")[at % 2], "set_for": dice.choice(list(gauges)[1::3])}
        for at in range(line_count)
    ]
    orders = list[dict[str, Any]]()
    for week in range(weeks):
        for _ in range(line_count * length * (8 if week == 0 else 6) // 5):
            first = week * length + 1 + dice.randrange(length // 2)
            due = min(weeks * length, first + dice.randint(1, 3 * length // 2))
            status = (
                terms["stop_status"] if dice.random() < 0.1 else dice.choice("ABC".replace(terms["stop_status"], ""))
            )
            orders.append(_order(dice, 1001 + len(orders), list(gauges), status, first, due) | {"week": week + 1})
    return {
        "future/orders.csv": csv_file(orders),
        "grades.csv": csv_file([{"grade": name, "use": uses[at % 3]} for name, at in gauges.items()]),
        "scrap_kg.csv": _scrap(dice, gauges),
        "lines.csv": csv_file(lines),
        "calendar.json": json_file({"shifts": weeks * length, "shifts_a_week": length}),
    }


def _order(dice: Random, number: int, grades: list[str], status: str, first: int, due: int) -> dict[str, Any]:
    return {
        "order": f"N{number}",
        "grade": dice.choice(grades),
        "status": status,
        "from_shift": first,
        "due_shift": due,
        "margin": 10 * dice.randint(70, 150),
    }


def _scrap(dice: Random, ranks: dict[str, int]) -> bytes:
    """Going down the ranks wastes more than going up."""

    def kg(rise: int) -> int:
        return round((70 + (8 * rise if rise > 0 else -22 * rise)) * dice.uniform(0.8, 1.3)) if rise else 0

    return csv_file([{"from": name} | {to: kg(ranks[to] - rank) for to in ranks} for name, rank in ranks.items()])
