"""A day's orders in a town with a river through it."""

from math import sqrt
from random import Random
from typing import Any

from scenarios.suite.kit import Draw, clock, csv_file, json_file, xlsx_file

Point = tuple[float, float]


def generate(draw: Draw) -> dict[str, bytes]:
    tasks = {"grocery-home-slots": _homes, "grocery-store-runs": _stores, "grocery-same-day": _same_day}
    return tasks[draw.task](draw)


def _homes(draw: Draw) -> dict[str, bytes]:
    dice, count = draw.dice, 320 if draw.full else 48
    places = {f"W{number}": _place(dice, 11) for number in sorted(dice.sample(range(410000, 420000), count))}
    orders = [_home_order(dice, name, place) for name, place in places.items()]
    for order in dice.sample(orders, count // 16):
        order["status"] = draw.terms["hold_status"]
    for order in orders:
        order["status"] = order["status"] or dice.choice([code for code in "APRS" if code != draw.terms["hold_status"]])
        order["zone"] = draw.terms["electric_zone"] if order["zone"] == "centre" else order["zone"]
    vans = [("LWB", "diesel", 72, 1040, 148), ("SWB", "diesel", 48, 760, 126), ("EV", "electric", 56, 820, 118)]
    columns = ("vehicle", "drive", "tote_spaces", "plated_kg", "day_rate")
    fleet = [dict(zip(columns, van, strict=True)) | {"available": 3 + count // 16} for van in vans]
    return {
        "orders.csv": csv_file(orders),
        "fleet.xlsx": xlsx_file({"Vans": fleet}),
        "road_km.csv": _roads({"DEPOT": (-3.0, -2.5)} | places),
        "depot.json": json_file({"site": "Eastgate fulfilment centre", "opens": "06:30", "closes": "18:00"}),
    }


def _home_order(dice: Random, name: str, place: Point) -> dict[str, Any]:
    central = _crow(place, (0, 0)) < 3.5
    totes, opens = dice.choice([2, 3, 3, 4, 4, 5, 6, 8]), 60 * dice.randint(8, 14)
    floor = dice.randint(1, 5) if dice.random() < (0.7 if central else 0.3) else 0
    return {
        "order": name,
        "status": "",
        "zone": "centre" if central else "NS"[place[1] < 0] + "EW"[place[0] < 0],
        "slot_from": clock(opens),
        "slot_to": clock(opens + dice.choice([60, 60, 120])),
        "totes": totes,
        "goods_kg": round(totes * dice.uniform(9, 17), 1),
        "floor": floor,
        "lift": dice.choice("YNN") if floor else "",
    }


def _stores(draw: Draw) -> dict[str, bytes]:
    dice, count = draw.dice, 200 if draw.full else 36
    places = {f"S{number}": _place(dice, 26) for number in sorted(dice.sample(range(1000, 2000), count))}
    lorries = [("RIGID18", 18, 200, 310), ("RIGID12", 12, 140, 265), ("BOX7", 7.5, 90, 220)]
    columns = ("vehicle", "gross_t", "tote_spaces", "day_rate")
    fleet = [dict(zip(columns, lorry, strict=True)) | {"available": 3 + count // 6} for lorry in lorries]
    return {
        "orders.csv": csv_file([_store_order(dice, name, place) for name, place in places.items()]),
        "fleet.csv": csv_file(fleet),
        "road_km.csv": _roads({"DEPOT": (2.0, -3.0)} | places),
        "depot.json": json_file({"site": "Fenwick Road distribution centre", "opens": "04:30", "closes": "19:00"}),
    }


def _store_order(dice: Random, name: str, place: Point) -> dict[str, Any]:
    totes, opens = dice.randint(18, 60), 60 * dice.choice([6, 6, 7, 8, 10, 12])
    return {
        "order": name,
        "goods": dice.choice(["AMB", "AMB", "MIX", "TOP"]),
        "access": dice.choice("AAABC"),
        "slot_from": clock(opens),
        "slot_to": clock(opens + 60 * dice.randint(3, 5)),
        "totes": totes,
        "empties": dice.randint(90, 170) if dice.random() < 0.4 else dice.randint(0, totes),
        "carrier_quote": round(25 + totes * dice.uniform(0.7, 1.5) + 1.2 * _crow(place, (0, 0)), 2),
    }


def _same_day(draw: Draw) -> dict[str, bytes]:
    dice, count = draw.dice, 300 if draw.full else 40
    waves = range(9 * 60, (17 if draw.full else 13) * 60, 60)
    places = {f"Q{number}": _place(dice, 9) for number in sorted(dice.sample(range(70000, 80000), count))}
    times = sorted(dice.randint(waves[0] - 60, waves[-1] - 40) for _ in places)
    orders = [_same_day_order(dice, name, placed) for name, placed in zip(places, times, strict=True)]
    fleet = [{"vehicle": "VAN", "tote_spaces": 36, "trip_rate": 24, "available": 10 + count // 10}]
    depot = {"site": "Canal Street dark store", "waves": [clock(wave) for wave in waves], "closes": "22:00"}
    return {
        "fleet.csv": csv_file(fleet),
        "depot.json": json_file(depot),
        "future/orders.csv": csv_file(orders),
        "future/road_km.csv": _roads({"DEPOT": (-2.0, -1.5)} | places),
    }


def _same_day_order(dice: Random, name: str, placed: int) -> dict[str, Any]:
    """The slot ends at least two hours after the first wave that the order is sure to be ready for."""
    ready = 60 * ((placed + 30) // 60 + 1)
    opens = ready + 60 * dice.choice([-1, 0, 0, 1])
    return {
        "order": name,
        "placed": clock(placed),
        "tier": dice.choice("BBBBBBGV"),
        "slot_from": clock(opens),
        "slot_to": clock(opens + 60 * dice.choice([3, 3, 4])),
        "totes": dice.choice([1, 2, 2, 3, 4, 5]),
    }


def _place(dice: Random, radius: float) -> Point:
    """Denser towards the centre."""
    while True:
        place = dice.uniform(-radius, radius), dice.uniform(-radius, radius)
        if _crow(place, (0, 0)) < radius * dice.uniform(0.3, 1):
            return place


def _roads(places: dict[str, Point]) -> bytes:
    return csv_file([{"from": name} | {to: _road(a, b) for to, b in places.items()} for name, a in places.items()])


def _road(a: Point, b: Point) -> float:
    """Roads wind, and crossing the river costs a detour, the longer one northwards."""
    bridge = 0 if (a[1] < 0) == (b[1] < 0) else 1.4 if a[1] < 0 else 0.8
    return 0.0 if a == b else round(0.2 + 1.3 * _crow(a, b) + bridge, 1)


def _crow(a: Point, b: Point) -> float:
    east, north = a[0] - b[0], a[1] - b[1]
    return sqrt(east * east + north * north)
