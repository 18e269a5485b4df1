"""A town's grocery orders, and past days' deliveries that kept every rule."""

from collections.abc import Iterator
from random import Random

from scenarios.suite.kit import Draw, clock, csv_file, emails, json_file
from verifiers.rules import van_rounds_data as data
from verifiers.rules.kit import Row, Terms, keyed, minutes
from verifiers.rules.van_rounds import Route, breaches, cost_of

VANS = [
    ("DIESEL", "diesel", "staff", 72, 1000, 128),
    ("DIESEL-A", "diesel", "agency", 72, 1000, 104),
    ("EV", "electric", "staff", 64, 900, 112),
    ("EV-A", "electric", "agency", 64, 900, 88),
]
WARDS = {(0, 0): "Minster", (0, 1): "Castle", (1, 0): "Harbour", (1, 1): "Abbey"}


def common(draw: Draw) -> dict[str, bytes]:
    postcodes, fleet = _postcodes(draw), _fleet(draw)
    days = [f"2026-09-{day:02}" for day in range(1, 9 if draw.full else 3)]
    orders = {day: _orders(draw, postcodes, 100_000 + 2000 * number) for number, day in enumerate(days)}
    routes = [
        ({"date": day, "route": str(number), "vehicle": route.vehicle.name}, route)
        for day in days
        for number, route in enumerate(_routes(draw, orders[day], postcodes, fleet), 1)
    ]
    letters = [
        ("2026-08-12", "Marketing", "Autumn offer", "The adverts say that orders with an offer code get there faster."),
        ("2026-08-13", "Dispatch", "Re: Autumn offer", "First I have heard of it. We deliver to the slot, as always."),
    ]
    if not _in_waves(draw):
        letters = [
            (
                "2026-08-12",
                "Call centre",
                "Moved slots",
                "Customers keep getting vans at times that they rang to change.",
            ),
            ("2026-08-13", "Web team", "Re: Moved slots", "The booking on the site is the only slot that exists."),
        ]
    return {
        "postcodes.csv": csv_file(list(postcodes.values())),
        "fleet.csv": csv_file(fleet),
        "last_month/orders.csv": csv_file([{"date": day} | row for day in days for row in orders[day]]),
        "last_month/tracker.csv": csv_file([name | visit for name, route in routes for visit in _tracked(draw, route)]),
        "last_month/costs.csv": csv_file(
            [name | {"cost": f"{cost_of(route, draw.terms):.2f}"} for name, route in routes]
        ),
        "emails.txt": emails(*letters),
    }


def generate(draw: Draw) -> dict[str, bytes]:
    postcodes, dice = _postcodes(draw), draw.dice
    rows = _orders(draw, postcodes, 400_000)
    if _in_waves(draw):
        return {"day.json": json_file({"waves": _waves(draw)}), "future/orders.csv": csv_file(rows)}
    single = [row for row in rows if sum(other["basket"] == row["basket"] for other in rows) == 1]
    dice.shuffle(single)
    outer = [name for name, home in postcodes.items() if home["ward"] == "Heath" and float(home["east_km"]) > 1]
    picks = []
    for van in (row["vehicle"] for row in _fleet(draw)[len(VANS) :]):
        for hour in range(9, 13):
            light = {"postcode": dice.choice(outer), "floor": "0", "lift": "", "frozen_totes": "0"}
            (row := single.pop()).update(light | {"slot_from": clock(60 * hour), "slot_to": clock(60 * hour + 120)})
            picks.append({"vehicle": van, "order": row["order"]})
    moved = [*single[: len(rows) // 10], *single[: len(rows) // 30]]
    times = sorted(dice.sample(range(8 * 60, 20 * 60), len(moved)))
    calls = [{"called": clock(at), "order": row["order"]} | _slot(dice) for at, row in zip(times, moved, strict=True)]
    return {"orders.csv": csv_file(rows), "calls.csv": csv_file(calls), "early_picks.csv": csv_file(picks)}


def _in_waves(draw: Draw) -> bool:
    return "picking_min" in draw.terms


def _waves(draw: Draw) -> list[str]:
    return [clock(60 * hour) for hour in range(10, 18 if draw.full else 14)]


def _postcodes(draw: Draw) -> dict[str, Row]:
    """Denser towards the depot, which is at the origin."""
    dice, radius, found = draw.world, 6 if _in_waves(draw) else 10, list[Row]()
    while len(found) < (900 if draw.full else 120):
        x, y = round(dice.uniform(-radius, radius), 2), round(dice.uniform(-radius, radius), 2)
        if (square := x * x + y * y) < radius * radius * dice.uniform(0.15, 1):
            ward = WARDS[x > 0, y > 0] if square < 0.3 * radius * radius else "Heath" if y > 0 else "Marsh"
            found.append({"postcode": f"P{len(found):03}", "ward": ward, "east_km": str(x), "north_km": str(y)})
    return keyed(found, "postcode")


def _fleet(draw: Draw) -> list[Row]:
    if _in_waves(draw):
        columns = ["vehicle", "drive", "crew", "tote_spaces", "rate", "available"]
        vehicles = [("VAN", "diesel", "staff", 36, 24, 40), ("BIKE", "pedal", "rider", 14, 7, 12)]
        return [dict(zip(columns, map(str, one), strict=True)) for one in vehicles]
    columns = ["vehicle", "drive", "crew", "tote_spaces", "plated_kg", "rate", "available"]
    vans = [(*van, 24 if draw.full else 6) for van in VANS]
    vans += [(f"DIESEL-{number}", *VANS[0][1:], 1) for number in range(1, 4 if draw.full else 2)]
    return [dict(zip(columns, map(str, one), strict=True)) for one in vans]


def _orders(draw: Draw, postcodes: dict[str, Row], first: int) -> list[Row]:
    dice, rows = draw.dice, list[Row]()
    for _ in range(340 if draw.full else 32):
        totes = dice.choice([1, 2, 2, 3, 4, 5] if _in_waves(draw) else [2, 3, 3, 4, 4, 5, 6, 7])
        floor = dice.randint(1, 5) if dice.random() < 0.35 else 0
        row = {
            "basket": f"{dice.getrandbits(32):08x}",
            "postcode": dice.choice(list(postcodes)),
            "floor": str(floor),
            "lift": dice.choice("YNN") if floor else "",
            "totes": str(totes),
            "frozen_totes": str(min(totes, dice.choice([0, 0, 0, 1] if _in_waves(draw) else [0, 0, 1, 1, 2]))),
            "alcohol": dice.choice("YNNNN"),
        } | (_placing(draw) if _in_waves(draw) else _booking(draw, totes))
        rows += [row] * (2 if dice.random() < 0.04 or not rows else 1)
    rows.sort(key=lambda row: row.get("placed", ""))
    return [{"order": f"W{first + 3 * number + dice.randrange(3)}"} | row for number, row in enumerate(rows)]


def _slot(dice: Random) -> Row:
    opens = 60 * dice.randint(8, 16)
    return {"slot_from": clock(opens), "slot_to": clock(opens + dice.choice([60, 120]))}


def _booking(draw: Draw, totes: int) -> Row:
    channel, kg = draw.dice.choice(["WEB", "WEB", "APP", "PHONE"]), draw.dice.uniform(11, 18)
    weight = round(kg if channel == draw.terms["per_tote_channel"] else kg * totes, 1)
    return {"channel": channel, "weight": str(weight)} | _slot(draw.dice)


def _placing(draw: Draw) -> Row:
    """The slot opens by the first wave that the order is sure to be ready for, and ends two hours or more after."""
    dice, waves = draw.dice, _waves(draw)
    placed = dice.randint(round(minutes(waves[0])) - 60, round(minutes(waves[-1])) - 40)
    opens = 60 * ((placed + 30) // 60 + dice.choice([0, 1]))
    failed = draw.terms["failed_payment"]
    payment = failed if dice.random() < 0.05 else dice.choice([code for code in ("C", "D", "H") if code != failed])
    labels = {"payment": payment, "tier": dice.choice("BBBBBBGV"), "promo": dice.choice([""] * 6 + ["AUT", "NEW"])}
    slot = {"slot_from": clock(opens), "slot_to": clock(opens + 60 * dice.choice([3, 4, 4]))}
    return {"placed": clock(placed)} | labels | slot


def _routes(draw: Draw, rows: list[Row], postcodes: dict[str, Row], fleet: list[Row]) -> Iterator[Route]:
    """Each vehicle goes on to the nearest order that it may. In waves, whatever is ready goes at once."""
    terms = data.terms_at("00:00", draw.terms)
    void, vehicles = data.void(rows, terms), list(data.fleet(fleet, terms).values())
    waiting = [data.order(row, postcodes, terms) for row in rows if row["order"] not in void]
    if _in_waves(draw):
        van, bike = vehicles
        departures = [(one, wave) for wave in _waves(draw) for one in [bike] * bike.available + [van] * 12]
    else:
        departures = [(draw.dice.choice(vehicles[: len(VANS)]), start) for start in data.STARTS * 6]
    for vehicle, start in departures:
        route, at, now = Route(vehicle, minutes(start), []), (0.0, 0.0), minutes(start)
        while True:
            open_to = (one for one in waiting if one.ready <= route.start and one.closes > now)
            nearest = sorted(open_to, key=lambda one: (max(3 * data.km(at, one.place), one.opens - now), one.name))[:5]
            longer = (route._replace(stops=[*route.stops, one]) for one in nearest)
            if not (fits := next((one for one in longer if not any(breaches(one, terms))), None)):
                break
            route, at = fits, fits.stops[-1].place
            now = list(data.timetable(route.start, route.stops, terms))[-2].began
            waiting.remove(route.stops[-1])
        if route.stops:
            yield (
                _ending_near(route, waiting, terms)
                if draw.dice.random() < (0.95 if _in_waves(draw) else 0.8)
                else route
            )


def _ending_near(route: Route, waiting: list[data.Order], terms: Terms) -> Route:
    """The planners avoid a far finish where they can: they leave a near stop to last, or swap one in."""
    *rest, last = route.stops
    ready = [one for one in waiting if one.ready <= route.start and one.closes >= last.opens and not last.urgent]
    for near in (one for one in [last, *reversed(rest), *ready] if not data.run_home_fee(one, terms)):
        kept = [one for one in route.stops if one is not near] if near in route.stops else rest
        if not any(breaches(changed := route._replace(stops=[*kept, near]), terms)):
            if near in waiting:
                waiting[waiting.index(near)] = last
            return changed
    return route


def _tracked(draw: Draw, route: Route) -> Iterator[Row]:
    for visit in data.timetable(route.start, route.stops, draw.terms):
        times = {"set_off": visit.set_off, "arrived": visit.arrived, "knocked": visit.began}
        leg = {"to": visit.order.name if visit.order else "DEPOT", "km": f"{visit.km:.2f}"}
        yield {"start": clock(round(route.start))} | leg | {name: clock(round(time)) for name, time in times.items()}
