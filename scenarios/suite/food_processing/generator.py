"""A week's order book, and a plant that is still busy with the week before."""

from datetime import datetime, timedelta
from typing import Any

from scenarios.suite.kit import Draw, csv_file, json_file, xlsx_file

Rows = list[dict[str, Any]]
# Each recipe's name, and after a colon its allergens.
SOUPS = """tomato-basil: leek-potato:milk minestrone:celery,gluten carrot-coriander:celery mushroom:milk,gluten lentil:
chicken-noodle:celery,egg,gluten pea-ham:celery chowder:fish,milk squash: broccoli-stilton:milk miso:soya,gluten
onion:gluten mulligatawny:celery,mustard parsnip:milk,mustard three-bean: oxtail:celery,gluten laksa:fish,soya"""
FLAVOURS = """natural:milk strawberry:milk hazelnut:milk,nuts granola:milk,gluten peach:milk cheesecake:milk,gluten,egg
vanilla:milk muesli:milk,gluten,nuts cherry:milk lemon-curd:milk,egg rhubarb:milk choc-chip:milk,soya"""
MEALS = """lasagne:gluten,milk korma:milk,nuts chilli: fish-pie:fish,milk chow-mein:gluten,soya,egg cottage-pie:milk
nut-roast:nuts,gluten hotpot:celery macaroni:gluten,milk,mustard dhal: carbonara:gluten,milk,egg tagine:nuts
risotto:milk,celery teriyaki:soya,gluten turkey-dinner:gluten,celery paella:fish moussaka:milk,egg jalfrezi:mustard"""
POTS = ("125g", "450g", "1kg")


def generate(draw: Draw) -> dict[str, bytes]:
    return {"food-soup-kettles": _soup, "food-yoghurt-fillers": _yoghurt, "food-ready-meals": _meals}[draw.task](draw)


def _soup(draw: Draw) -> dict[str, bytes]:
    dice, (count, kettles, recipes, days) = draw.dice, (240, 8, 18, 4) if draw.full else (25, 3, 5, 2)
    products = [
        recipe | {"cook_min": dice.randrange(210, 331, 15), "life_days": dice.randint(6, 10)}
        for recipe in _recipes(SOUPS)[:recipes]
    ]
    sizes = [(3000, 520), (2000, 410), (1200, 300)]
    lines = [{"line": f"K{n + 1}", "litres": sizes[n % 3][0], "batch_cost": sizes[n % 3][1]} for n in range(kettles)]
    orders = _orders(draw, products, [dice.randrange(200, 1300, 10) for _ in range(count)], days, (14, 18, 22))
    return {
        "orders.csv": csv_file([order | {"value": round(order["qty"] * dice.uniform(0.9, 1.3))} for order in orders]),
        "products.xlsx": xlsx_file({"Recipes": products}),
        "lines.csv": csv_file(lines),
        "handover.json": _handover(draw, [_state(draw, line, products, 0) for line in lines]),
    }


def _yoghurt(draw: Draw) -> dict[str, bytes]:
    dice, (count, fillers, flavours, days) = draw.dice, (210, 8, 12, 4) if draw.full else (26, 3, 6, 1)
    pots = POTS if draw.full else POTS[:2]
    products = [
        recipe | {"product": f"{recipe['product']}-{pot}", "pot": pot, "life_days": dice.choice([21, 24, 28])}
        for recipe in _recipes(FLAVOURS)[:flavours]
        for pot in pots
    ]
    lines: Rows = []
    for n in range(fillers):
        speed, takes = dice.randrange(9000, 14001, 500), sorted({POTS[n % 3], POTS[(n + 1) % 3]} & {*pots})
        cost = round(speed * dice.uniform(0.006, 0.009))
        lines.append({"line": f"F{n + 1}", "pots": " ".join(takes), "per_hour": speed, "hourly_cost": cost})
    quantities = [dice.randrange(9000, 48000, 600) for _ in range(count)]
    orders = [order | {"tank_filled": ""} for order in _orders(draw, products, quantities, days, (15, 19, 23))]
    for order in dice.sample(orders, fillers // 2 + 1):  # Small enough that they can all be filled in time.
        filled = _time(draw, dice.randint(10, 13) - draw.terms["tank_hours"])
        order |= {"qty": min(order["qty"], 18000), "dispatch": _time(draw, 47), "tank_filled": filled}
    states = [
        _state(draw, line, [one for one in products if one["pot"] in line["pots"].split()], 0)
        | {"filled_hours": dice.randint(4, 13) / 2}
        for line in lines
    ]
    return {
        "orders.csv": csv_file(orders),
        "products.csv": csv_file(products),
        "lines.xlsx": xlsx_file({"Fillers": lines}),
        "handover.json": _handover(draw, states),
    }


def _meals(draw: Draw) -> dict[str, bytes]:
    dice, (count, belts, recipes, days) = draw.dice, (260, 7, 18, 4) if draw.full else (32, 2, 7, 2)
    products: Rows = [recipe | {"life_days": dice.randint(7, 10)} for recipe in _recipes(MEALS)[:recipes]]
    lines: Rows = []
    for n in range(belts):
        speed, room = dice.randrange(160, 241, 10), ("North", "South")[n % 2]
        cost = round(speed * dice.uniform(0.5, 0.7))
        lines.append({"line": f"L{n + 1}", "room": room, "per_hour": speed, "hourly_cost": cost})
    orders = _orders(draw, products, [dice.randrange(120, 640, 10) for _ in range(count)], days, (17, 20, 23))
    stock = [
        {
            "lot": f"B{501 + n}",
            "product": dice.choice(products)["product"],
            "qty": dice.randrange(300, 900, 10),
            "made": _time(draw, dice.randint(7, 18) - 24 * dice.choice([1, 1, 1, 2, 3])),
            "status": "KMT"[n % 3],
        }
        for n in range(6 + count // 8)
    ]
    nut_free = [one for one in products if "nuts" not in one["allergens"]]
    return {
        "orders.csv": csv_file([order | {"value": round(order["qty"] * dice.uniform(1.4, 3))} for order in orders]),
        "products.csv": csv_file(products),
        "lines.csv": csv_file(lines),
        "stock.xlsx": xlsx_file({"Chillers": stock}),
        "handover.json": _handover(draw, [_state(draw, line, nut_free, 11) for line in lines]),
    }


def _recipes(book: str) -> Rows:
    entries = (entry.split(":") for entry in book.split())
    return [{"product": name, "allergens": allergens.replace(",", " ")} for name, allergens in entries]


def _orders(draw: Draw, products: Rows, quantities: list[int], days: int, hours: tuple[int, ...]) -> Rows:
    """The first products sell best, and the first day is light."""
    dice, popularity = draw.dice, [1 / (rank + 6) for rank in range(len(products))]
    return [
        {
            "order": f"SO{1001 + n}",
            "product": dice.choices(products, popularity)[0]["product"],
            "qty": qty,
            "dispatch": _time(draw, 24 * dice.choices(range(days + 1), [1] + [2] * days)[0] + dice.choice(hours)),
        }
        for n, qty in enumerate(quantities)
    ]


def _state(draw: Draw, line: dict[str, Any], products: Rows, hour: int) -> dict[str, Any]:
    free_at = _time(draw, hour + draw.dice.randint(0, 8) / 4)
    return {"line": line["line"], "last_product": draw.dice.choice(products)["product"], "free_at": free_at}


def _handover(draw: Draw, states: Rows) -> bytes:
    return json_file({"plan_from": _time(draw, 0), "lines": states})


def _time(draw: Draw, hours: float) -> str:
    monday = datetime.fromisocalendar(2026, int(draw.case.removeprefix("week-")), 1)
    return (monday + timedelta(hours=hours)).isoformat(" ", "minutes")
