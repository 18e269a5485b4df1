"""Depots and their customers, suppliers and their plants, and two years in a spares store."""

from datetime import date, timedelta
from math import sqrt
from random import Random
from typing import Any

from scenarios.suite.kit import Draw, csv_file, xlsx_file

Places = dict[str, tuple[float, float]]
MONTHS = [f"{year}-{month:02}" for year in (2024, 2025) for month in range(1, 13)]
FAMILIES = ["doors", "controllers", "drives", "safety gear", "car fittings", "hydraulics", "signals", "ropes"]


def generate(draw: Draw) -> dict[str, bytes]:
    makers = {"supply-depot-network": _depots, "supply-inbound-lanes": _inbound, "supply-spares-policy": _spares}
    return makers[draw.task](draw)


def _depots(draw: Draw) -> dict[str, bytes]:
    dice, (site_count, count, width) = draw.dice, (90, 500, 420) if draw.full else (12, 40, 150)
    sites = _scatter(dice, [f"D{number:02}" for number in range(1, site_count + 1)], width)
    places = _scatter(dice, [f"A{number}" for number in sorted(dice.sample(range(1000, 10000), count))], width)
    customers, lanes = [], []
    for name, place in places.items():
        near = [(site, _km(place, sites[site]) * dice.uniform(0.95, 1.15)) for site in _nearest(place, sites, 16)]
        drives = {site: round(8 + 0.9 * km) for site, km in near}
        lanes += [
            {"site": site, "customer": name, "per_pallet": round(6 + 0.3 * km, 2), "drive_min": drives[site]}
            for site, km in near
        ]
        within_reach = sum(drive <= draw.terms["reach_min"] for drive in drives.values())
        customers.append(_customer(draw, name, within_reach >= 4))
    typical = 3.6 * sum(customer["pallets"] for customer in customers) / site_count
    return {
        "sites.xlsx": xlsx_file({"Sites": [_site(dice, name, typical) for name in sites]}),
        "customers.csv": csv_file(customers),
        "lanes.csv": csv_file(lanes),
    }


def _customer(draw: Draw, name: str, central: bool) -> dict[str, Any]:
    dice, terms = draw.dice, draw.terms
    account = dice.choices([terms["single_code"], terms["dual_code"], "C3"], [14, 3, 3])[0]
    overnight = [code for code in ("S1", "S2", "S3") if code != terms["urgent_code"]]
    return {
        "customer": name,
        "account": account,
        "service": terms["urgent_code"] if central and dice.random() < 0.5 else dice.choice(overnight),
        "pallets": dice.randint(900, 2200) if account == terms["dual_code"] else dice.randint(250, 1500),
    }


def _site(dice: Random, name: str, typical: float) -> dict[str, Any]:
    pallets = 100 * round(typical * dice.uniform(0.6, 1.4) / 100)
    return {
        "site": name,
        "tenure": "current" if dice.random() < 0.3 else "candidate",
        "rated_pallets": pallets,
        "annual_cost": 100 * round((9 * typical + 17 * pallets) * dice.uniform(0.85, 1.15) / 100),
        "extension_pallets": pallets * 2 // 5,
        "extension_cost": 100 * round(pallets * dice.uniform(4, 7) / 100),
        "planning": dice.choice(["P1", "P2", "P2", "P3", "P3"]),
    }


def _inbound(draw: Draw) -> dict[str, bytes]:
    dice, (vendor_count, plant_count, dock_count) = draw.dice, (70, 7, 7) if draw.full else (8, 4, 3)
    vendors = _scatter(dice, [f"V{number:02}" for number in range(1, vendor_count + 1)], 800)
    docks = _scatter(dice, [f"X{number}" for number in range(1, dock_count + 1)], 700, east=150)
    plants = _scatter(dice, [f"W{number}" for number in range(1, plant_count + 1)], 700, east=600)
    places = vendors | docks | plants
    pairs = [(vendor, plant) for vendor in vendors for plant in dice.sample(list(plants), 4 if draw.full else 3)]
    flows = [
        _flow(draw, f"F{number:03}", vendor, plant, _hours(places[vendor], places[plant]))
        for number, (vendor, plant) in enumerate(pairs, 1)
    ]
    pairs += [(vendor, dock) for vendor, place in vendors.items() for dock in _nearest(place, docks, 3)]
    pairs += [(dock, to) for dock in docks for to in docks | plants if to != dock]
    rated = 2 * sum(flow["pallets"] for flow in flows) / dock_count
    offers = [
        {"dock": name, "weekly_fee": 10 * dice.randint(50, 110), "rated_pallets": round(rated * dice.uniform(0.7, 1.2))}
        for name in docks
    ]
    lanes = [_lane(dice, places, start, to) for start, to in pairs]
    return {"flows.csv": csv_file(flows), "docks.csv": csv_file(offers), "lanes.csv": csv_file(lanes)}


def _flow(draw: Draw, name: str, vendor: str, plant: str, direct_hours: float) -> dict[str, Any]:
    dice, dangerous = draw.dice, draw.terms["direct_class"]
    harmless = [code for code in ("G2", "G6", "G9") if code != dangerous]
    return {
        "flow": name,
        "supplier": vendor,
        "plant": plant,
        "pallets": dice.randint(2, 12) if dice.random() < 0.85 else dice.randint(13, 40),
        "pallet_kg": 10 * dice.choice([dice.randint(20, 50), dice.randint(70, 115)]),
        "packaging": dice.choice(["K1", "K2", "K3"]),
        "class": dangerous if dice.random() < 0.1 else dice.choice(harmless),
        "max_hours": round(direct_hours) + dice.choice([6, 12, 24, 24, 36]),
    }


def _lane(dice: Random, places: Places, start: str, to: str) -> dict[str, Any]:
    ends = places[start], places[to]
    rate = round(110 + _km(*ends) * dice.uniform(1.15, 1.45))
    return {"lane": f"{start}-{to}", "from": start, "to": to, "per_trailer": rate, "hours": _hours(*ends)}


def _spares(draw: Draw) -> dict[str, bytes]:
    dice, (count, families, supplier_count) = draw.dice, (1200, 8, 30) if draw.full else (50, 2, 5)
    quoted = {f"SUP{number:02}": dice.choice([7, 14, 21, 28, 42]) for number in range(1, supplier_count + 1)}
    parts, usage = [], []
    for number in sorted(dice.sample(range(10000, 100000), count)):
        rate = dice.choice([0.4, 0.8, 1.5, 3, 6, 12]) * dice.uniform(0.7, 1.3)
        supplier = dice.choice(list(quoted))
        part = {
            "part": f"P{number}",
            "family": dice.choice(FAMILIES[:families]),
            "criticality": dice.choice([*"XYZ", *"XYZ".replace(draw.terms["vital_code"], "") * 3]),
            "unit_cost": round(dice.choice([6, 15, 40, 90, 220, 600]) * dice.uniform(0.6, 1.4), 2),
            "pack": dice.choice([1, 2, 5] if rate > 3 else [1, 1, 2]),
            "listed": dice.choice(MONTHS[6:18]) if dice.random() < 0.2 else f"{dice.randint(2004, 2023)}-01",
            "supplier": supplier,
            "quoted_days": quoted[supplier],
        }
        parts.append(part)
        usage += _usage(draw, part, rate)
    receipts = [one for supplier, days in quoted.items() for one in _receipts(dice, supplier, days)]
    return {
        "parts.xlsx": xlsx_file({"Parts": parts}),
        "usage.csv": csv_file(usage),
        "receipts.csv": csv_file(sorted(receipts, key=lambda receipt: receipt["ordered"])),
    }


def _usage(draw: Draw, part: dict[str, Any], rate: float) -> list[dict[str, Any]]:
    dice, rows = draw.dice, []
    for code in "M21", "M26", "M28":
        mean = rate * (1 if code == draw.terms["project_code"] else 0.5)
        units = {month: int(2 * mean * dice.random() + dice.random()) * (month >= part["listed"]) for month in MONTHS}
        if code != draw.terms["project_code"] or dice.random() < 0.4:
            rows.append({"part": part["part"], "movement": code} | units)
    return rows


def _receipts(dice: Random, supplier: str, quoted: int) -> list[dict[str, Any]]:
    slip, placed = dice.uniform(1, 1.6), [date(2024, 1, 1) + timedelta(dice.randrange(640)) for _ in range(20)]
    return [
        {
            "supplier": supplier,
            "ordered": day,
            "received": day + timedelta(round(quoted * slip * dice.uniform(0.7, 1.3))),
        }
        for day in placed
    ]


def _scatter(dice: Random, names: list[str], width: float, east: float = 0) -> Places:
    return {name: (east + dice.uniform(0, width), dice.uniform(0, 0.7 * width)) for name in names}


def _nearest(place: tuple[float, float], others: Places, count: int) -> list[str]:
    return sorted(sorted(others, key=lambda name: _km(place, others[name]))[:count])


def _km(a: tuple[float, float], b: tuple[float, float]) -> float:
    east, north = a[0] - b[0], a[1] - b[1]
    return 1.25 * sqrt(east * east + north * north)


def _hours(a: tuple[float, float], b: tuple[float, float]) -> float:
    return round(1 + _km(a, b) / 62, 1)
