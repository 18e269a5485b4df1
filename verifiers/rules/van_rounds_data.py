"""Home deliveries, read as one who knows these terms would, and the times that a route keeps."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf, sqrt
from pathlib import Path
from typing import NamedTuple

from verifiers.rules.kit import Row, Terms, keyed, minutes, table

Point = tuple[float, float]
ROAD_FACTOR = 1.3
STARTS = tuple(f"{hour:02}:00" for hour in range(7, 15))
PACKED_START = "08:00"


class Vehicle(NamedTuple):
    name: str
    available: int
    rate: float
    per_km: float
    totes: float
    kg: float
    range_km: float
    drive: str
    checks_age: bool


class Order(NamedTuple):
    name: str
    place: Point
    ward: str
    totes: float
    frozen: float
    kg: float
    opens: float
    closes: float
    at_door: float
    keeps_for: float
    clean_air: bool
    age_check: bool
    ready: float
    urgent: bool
    packed_in: str  # The van, if it has been packed.


class Visit(NamedTuple):
    order: Order | None  # None for the return to the depot.
    km: float
    set_off: float
    arrived: float
    began: float


def km(start: Point, to: Point) -> float:
    east, north = start[0] - to[0], start[1] - to[1]
    return ROAD_FACTOR * sqrt(east * east + north * north)


def timetable(start: float, stops: Sequence[Order], terms: Terms) -> Iterator[Visit]:
    now, at, rest = start, (0.0, 0.0), terms.get("break_min", 0)
    rush_from, rush_to = (minutes(terms.get(end, 0)) for end in ("rush_from", "rush_to"))
    for before, order in pairwise((None, *stops, None)):
        if now - start >= 60 * terms.get("break_after_hours", inf) - 1e-7:
            now, rest = now + rest, 0
        leg = km(at, at := order.place if order else (0.0, 0.0))
        arrived = now + leg * terms["rush_minutes_per_km" if rush_from <= now + 1e-7 < rush_to else "minutes_per_km"]
        began = max(arrived, order.opens if order else 0)
        yield Visit(order, leg, now, arrived, began)
        now = began + (order.at_door if order else 0) + (delay(before, order, terms) if before and order else 0)


def delay(before: Order, order: Order, terms: Terms) -> float:
    """The minutes that a stop gains by coming after this other."""
    new_ward = terms.get("permit_min", 0) * (before.ward != order.ward)
    return float(new_ward + terms.get("unready_min", 0) * (km(before.place, order.place) < terms.get("notice_km", 0)))


def run_home_fee(last: Order, terms: Terms) -> float:
    return float(terms["run_home_fee"] if km(last.place, (0.0, 0.0)) > terms.get("run_home_km", inf) else 0)


def suits(vehicle: Vehicle, order: Order) -> Iterator[tuple[str, bool]]:
    """Each rule on who may deliver what, and whether it is kept."""
    yield "clean-air", vehicle.drive != "diesel" or not order.clean_air
    yield "age-check", vehicle.checks_age or not order.age_check


def fleet(rows: list[Row], terms: Terms) -> dict[str, Vehicle]:
    return {row["vehicle"]: _vehicle(row, terms) for row in rows}


def places(case: Path) -> dict[str, Row]:
    return keyed(table(case.parent / "postcodes.csv"), "postcode")


def booked(case: Path, terms: Terms) -> list[Row]:
    """A day's booked orders, with what has happened to them since."""
    rows = keyed(table(case / "orders.csv"), "order")
    for call in sorted(table(case / "calls.csv"), key=lambda call: call["called"]) if "calls_hold" in terms else ():
        rows[call["order"]] |= {end: call[end] for end in ("slot_from", "slot_to")}
    for line in table(case / "early_picks.csv") if "vans_packed" in terms else ():
        rows[line["order"]]["packed_in"] = line["vehicle"]
    return list(rows.values())


def void(rows: list[Row], terms: Terms) -> set[str]:
    """The orders that must not go out."""
    first = keyed(sorted(rows, key=lambda row: row["order"], reverse=True), "basket")
    repeats = {row["order"] for row in rows if first[row["basket"]] is not row and "double_clicks" in terms}
    return repeats | {row["order"] for row in rows if row.get("payment", "") == terms.get("failed_payment")}


def order(row: Row, postcodes: dict[str, Row], terms: Terms) -> Order:
    term, home, totes = terms.get, postcodes[row["postcode"]], float(row["totes"])
    floors = int(row["floor"]) if row["lift"] == "N" else 0
    goods_kg = float(row.get("weight", 0)) * (totes if row.get("channel", "") == term("per_tote_channel") else 1)
    placed, advertised = minutes(row.get("placed", 0)), row.get("promo", "") == term("advertised_promo")
    return Order(
        name=row["order"],
        place=(float(home["east_km"]), float(home["north_km"])),
        ward=home["ward"],
        totes=totes,
        frozen=float(row["frozen_totes"]),
        kg=goods_kg + totes * term("tote_kg", 0),
        opens=minutes(row["slot_from"]),
        closes=min(minutes(row["slot_to"]), placed + terms["advertised_min"] if advertised else inf),
        at_door=term("stop_min", 0) + totes * term("tote_min", 0) + floors * term("floor_min", 0),
        keeps_for=term("frozen_min", inf) if float(row["frozen_totes"]) else inf,
        clean_air=home["ward"] == term("clean_air_ward"),
        age_check=row["alcohol"] == "Y",
        ready=placed + term("picking_min", 0),
        urgent=row.get("tier", "") == term("prompt_tier"),
        packed_in=row.get("packed_in", ""),
    )


def terms_at(wave: str, terms: Terms) -> Terms:
    """Until the licence changes, riders may check ages too."""
    early = minutes(wave) < minutes(terms.get("riders_barred_from", 0))
    return {term: value for term, value in terms.items() if term != "riders_barred_from" or not early}


def _vehicle(row: Row, terms: Terms) -> Vehicle:
    drive, term = row["drive"], terms.get
    barred = {"agency": "agency_barred", "rider": "riders_barred_from"}.get(row["crew"], "") in terms
    return Vehicle(
        name=row["vehicle"],
        available=min(int(row["available"]), term("riders", 999) if drive == "pedal" else 999),
        rate=float(row["rate"]),
        per_km=term(f"{drive}_per_km", 0),
        totes=float(row["tote_spaces"]),
        kg=float(row.get("plated_kg", inf)) - term("crew_kg", 0),
        range_km=term(f"{drive}_range_km", inf),
        drive=drive,
        checks_age=not barred,
    )
