"""A county of shops, its order books as the office exports them, and a month of paperwork that obeys the rules."""

from collections.abc import Iterator
from math import inf, sqrt
from typing import Any, NamedTuple

from scenarios.suite.kit import Draw, clock, csv_file, emails, json_file
from verifiers.rules.kit import minutes
from verifiers.rules.store_runs_data import (
    DEPOT,
    STARTS,
    at_door,
    ban_ends,
    heaviest_lorry,
    premium,
    slow_lift,
    unloading_begins,
)

Record = dict[str, Any]
DATES = {"monday": "2026-10-05", "thursday": "2026-10-08"}
LAST_MONTH = [f"2026-09-{day:02}" for day in range(1, 31) if day % 7 not in (5, 6)]
LORRIES = [("RIGID18", 18, 40, 300), ("RIGID12", 12, 28, 255), ("BOX7", 7.5, 18, 215)]
GOODS = ("AMB", "AMB", "MIX", "TOP")


class Allowance(NamedTuple):
    """What limits a trip."""

    tonnes: float
    cages: int
    km: float
    ends: float


class County:
    """The shops as they truly are."""

    def __init__(self, draw: Draw) -> None:
        self.dice, self.terms = draw.world, draw.terms
        names = [f"S{number}" for number in sorted(self.dice.sample(range(1000, 2000), 250 if draw.full else 32))]
        self.places = {DEPOT: (2.0, -3.0)} | {name: self._place() for name in names}
        self.shops = {name: self._shop(name) for name in names}
        promised = sorted(self.dice.sample(names, len(names) // 7))
        self.promises = [{"shop": name} | self.window(2) for name in promised]

    def window(self, hours: int) -> Record:
        opens = self.dice.choice([6, 6, 7, 8, 9, 10]) * 60 + 30
        return {"window_from": clock(opens), "window_to": clock(opens + 60 * hours)}

    def km(self, start: str, to: str) -> float:
        """Roads wind, and crossing the river costs a detour."""
        (x, y), (u, v) = self.places[start], self.places[to]
        bridge = 0 if (y < 0) == (v < 0) else 1.4
        return 0.0 if start == to else round(0.3 + 1.25 * sqrt((x - u) * (x - u) + (y - v) * (y - v)) + bridge, 1)

    def quote(self, shop: str, cages: int) -> float:
        return round(5 + 2.7 * cages + 0.15 * self.km(DEPOT, shop), 2)

    def _place(self) -> tuple[float, float]:
        while True:
            x, y = self.dice.uniform(-26, 26), self.dice.uniform(-26, 26)
            if sqrt(x * x + y * y) < 26 * self.dice.uniform(0.4, 1):
                return x, y

    def _shop(self, name: str) -> Record:
        kind = {"format": self.dice.choice(["High Street", "Village", "Forecourt", "Estate"])}
        return {"shop": name} | kind | {"access": self.dice.choice("AAAABC")} | self.window(self.dice.randint(3, 5))


def common(draw: Draw) -> dict[str, bytes]:
    county = County(draw)
    columns, available = ("vehicle", "gross_t", "cage_spaces", "day_rate"), 4 + len(county.shops) // 9
    master, changes = _stale(county, draw)
    roads = [{"from": start} | {to: county.km(start, to) for to in county.places} for start in county.places]
    past = [one for day in LAST_MONTH for one in _lorry_days(county, draw, day)]
    return {
        "fleet.csv": csv_file([dict(zip(columns, one, strict=True)) | {"available": available} for one in LORRIES]),
        "shops.csv": csv_file(master),
        "shop_changes.csv": csv_file(changes),
        "sales_promises.csv": csv_file(county.promises),
        "road_km.csv": csv_file(roads),
        "last_month/drops.csv": csv_file([drop for drops, _ in past for drop in drops]),
        "last_month/lorry_costs.csv": csv_file([cost for _, cost in past]),
        "last_month/carrier_invoices.csv": csv_file(
            [one for day in LAST_MONTH for one in _invoices(county, draw, day)]
        ),
        "emails.txt": emails(
            ("2026-08-24", "Sales", "Delivery times", "Attached are the times that we have promised. They are firm."),
            ("2026-08-25", "Operations", "Re: Delivery times", "Nobody asked us. We deliver to our own shop list."),
            ("2026-09-10", "Workshop", "Servicing", "All servicing moves to Saturdays, so the weekday fleet is whole."),
        ),
    }


def generate(draw: Draw) -> dict[str, bytes]:
    county, dice, terms = County(draw), draw.dice, draw.terms
    shops = dice.sample(list(county.shops), len(county.shops) * 7 // 8)
    numbers = sorted(dice.sample(range(40000, 50000), len(shops)))
    orders = [_order(county, draw, f"O{number}", shop) for number, shop in zip(numbers, shops, strict=True)]
    for order in dice.sample(orders, len(orders) // 14):
        order["status"] = terms["cancelled_status"]
    earlier = []
    for order in dice.sample(orders, len(orders) // 9):
        earlier.append(_order(county, draw, order["order"], order["shop"]) | {"goods": order["goods"]})
        order["revision"] = 2
    live = [one for one in orders if one["status"] != terms["cancelled_status"]]
    booked = dice.sample([one["order"] for one in live if one["goods"] != terms["chilled_code"]], len(orders) // 12)
    rows = [*earlier, *orders]
    dice.shuffle(rows)
    return {
        "orders.csv": csv_file(rows),
        "pencilled_in.csv": csv_file([{"order": name} for name in sorted(booked)]),
        "day.json": json_file({"date": DATES[draw.case]}),
    }


def _order(county: County, draw: Draw, name: str, shop: str) -> Record:
    dice, by_pallet = draw.dice, draw.dice.random() < 0.2
    quantity = dice.randint(1, 3) if by_pallet else dice.randint(2, 9)
    cages = quantity * (draw.terms["cages_per_pallet"] if by_pallet else 1)
    return {
        "order": name,
        "revision": 1,
        "status": dice.choice([code for code in "AAKRV" if code != draw.terms["cancelled_status"]]),
        "shop": shop,
        "goods": dice.choice(GOODS),
        "quantity": quantity,
        "unit": "PL" if by_pallet else "CG",
        "empties": dice.randint(18, 34) if dice.random() < 0.3 else dice.randint(0, cages),
        "carrier_quote": county.quote(shop, cages),
    }


def _stale(county: County, draw: Draw) -> tuple[list[Record], list[Record]]:
    """The shop list as it was printed, and the changes since. Some of those have yet to take effect."""
    master, changes = {name: dict(shop) for name, shop in county.shops.items()}, []
    for index, name in enumerate(draw.dice.sample(list(master), len(master) // 4)):
        other = county.window(4) if index % 3 else {"access": "A" if master[name]["access"] != "A" else "B"}
        ahead = index % 4 == 3
        effective = f"2026-{11 if ahead else draw.dice.randint(5, 8):02}-{draw.dice.randint(1, 28):02}"
        for field, value in other.items():
            new = value if ahead else master[name][field]
            master[name][field] = master[name][field] if ahead else value
            changes.append({"effective": effective, "shop": name, "field": field, "value": new})
    return list(master.values()), sorted(changes, key=lambda change: change["effective"])


def _lorry_days(county: County, draw: Draw, day: str) -> Iterator[tuple[list[Record], Record]]:
    """Some of a day's lorries, each with its drops and its cost. The office mostly keeps the second trip short."""
    dice, terms = draw.dice, draw.terms
    promises = {one["shop"]: one for one in county.promises if "promises_hold" in terms}
    waiting = [shop | promises.get(name, {}) for name, shop in county.shops.items() if dice.random() < 0.6]
    for number in range(1, 2 + len(waiting) // 13):
        (vehicle, tonnes, room, rate), start = dice.choice(LORRIES), dice.choice(STARTS)
        lorry, drops, kms = {"date": day, "lorry": f"{vehicle}-{number}"}, list[Record](), list[float]()
        now, ends = minutes(start), minutes(start) + 60 * terms["shift_hours"]
        for _ in range(terms["max_trips"]):
            most_km = kms[0] if kms and dice.random() < 0.5 else inf
            trip, km, now = _trip(county, draw, waiting, now, Allowance(tonnes, room, most_km, ends))
            drops += [lorry | {"clocked_on": start} | drop for drop in trip]
            kms += [km] if trip else []
        if drops:
            km = round(kms[0] + kms[-1] * (len(kms) > 1), 1)
            yield drops, lorry | {"km": km, "cost": round(rate + terms["cost_per_km"] * km + premium(kms, terms), 2)}


def _trip(
    county: County, draw: Draw, waiting: list[Record], now: float, allowed: Allowance
) -> tuple[list[Record], float, float]:
    """Each drop is at the shop that can be served soonest. Also gives the kilometres, and when the lorry is back."""
    dice, terms, drops, at, km, room = draw.dice, draw.terms, list[Record](), DEPOT, 0.0, allowed.cages
    now = left_depot = now + terms["loading_min"]
    while (room := room - (cages := dice.randint(2, 9))) >= 0:
        for began, name, shop in sorted((_begins(county, now, at, one), one["shop"], one) for one in waiting):
            leg, home = county.km(at, name), county.km(name, DEPOT)
            left = began + at_door(shop, cages, terms) + (slow_lift(leg, terms) if drops else 0)
            in_time = began <= minutes(shop["window_to"]) and left + home * terms["minutes_per_km"] <= allowed.ends
            if in_time and allowed.tonnes <= heaviest_lorry(shop, terms) and km + leg + home <= allowed.km:
                break
        else:
            break
        waiting.remove(shop)
        goods, now, at, km = dice.choice(GOODS), left, name, km + leg
        warm = goods == terms["chilled_code"] and began - left_depot > terms.get("chilled_min", inf)
        drop = {"left_depot": clock(round(left_depot)), "shop": at, "goods": goods, "cages": cages}
        times = {"unloading_began": clock(round(began)), "left": clock(round(now) + dice.randint(-1, 1))}
        drops.append(drop | times | {"outcome": "refused" if warm else "delivered"})
    home = county.km(at, DEPOT)
    return drops, km + home, now + home * terms["minutes_per_km"]


def _begins(county: County, now: float, at: str, shop: Record) -> float:
    arrival = now + county.km(at, shop["shop"]) * county.terms["minutes_per_km"]
    return unloading_begins(arrival, minutes(shop["window_from"]), ban_ends(shop, county.terms))


def _invoices(county: County, draw: Draw, day: str) -> Iterator[Record]:
    dice, terms, room = draw.dice, draw.terms, draw.terms["carrier_cages"]
    for shop in dice.sample(list(county.shops), len(county.shops) // 4):
        if (room := room - (cages := dice.randint(2, 9))) < 0:
            break
        goods, quote = dice.choice([code for code in GOODS if code != terms["chilled_code"]]), county.quote(shop, cages)
        paid = quote + (county.km(DEPOT, shop) > terms.get("far_km", 0)) * terms.get("far_surcharge", 0)
        yield {"date": day, "shop": shop, "goods": goods, "cages": cages, "quoted": quote, "invoiced": round(paid, 2)}
