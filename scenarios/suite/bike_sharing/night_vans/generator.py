"""A city's stations, twenty weeks of its trips as the hire system exports them, and a month of van logs."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise
from math import fsum, inf

import numpy as np
from numpy.typing import NDArray

from scenarios.suite.bike_sharing.city import City, Record
from scenarios.suite.kit import Draw, clock, csv_file, emails, json_file
from verifiers.rules.night_vans_data import DEPOT, latest_arrival, porter_fee, stop_minutes, strap_minutes

Ints = NDArray[np.int64]
MORNINGS = {"sunday": "2026-09-21", "wednesday": "2026-09-24"}
LAST_DAY = date(2026, 9, 13)
VANS = [("VAN", "N", 16, 120), ("VAN+T", "Y", 30, 135)]
COUNCIL = "We are considering a fine for each unserviceable cycle that is left on the street overnight."
TRIPS_A_STATION, SETS_OUT = 26, 23 * 60


class Scheme(City):
    def __init__(self, draw: Draw) -> None:
        dice = draw.world
        super().__init__(dice, *((250, 6.0) if draw.full else (18, 4.5)))
        self.places[DEPOT] = 0.45 * self.radius, -0.2 * self.radius
        self.sites: dict[str, Record] = {
            name: {"station": name, "docks": dice.randint(18, 34), "kerb": dice.choice("AAAAABC")}
            | {"site": dice.choice(["Street"] * 5 + ["Park", "Campus", "Estate", "Mews"])}
            | {"zone": "Centre" if self.remoteness(name) < 0.33 else "Outer"}
            for name in self.names
        }


def common(draw: Draw) -> dict[str, bytes]:
    scheme, dice = Scheme(draw), draw.dice
    days = [LAST_DAY - timedelta(back) for back in reversed(range(140 if draw.full else 35))]
    notes = dict.fromkeys(days, "")
    for weekday in range(7):
        some = dice.sample([day for day in days if day.weekday() == weekday], len(days) // 25 + 1)
        notes |= dict.fromkeys(some[1:], "rail strike" if weekday in (0, 3) else "") | {some[0]: "rain"}
    moved = dice.sample(scheme.names, len(scheme.names) // 6)
    renumbered = {name: f"S{700 + number}" for number, name in enumerate(moved)}
    available = (16, 3) if draw.full else (5, 1)
    columns = "vehicle", "trailer", "bike_spaces", "night_rate", "available"
    trips = b"".join(_trips(scheme, draw, notes, renumbered))
    past = [one for day in days[-28:] for one in _van_nights(scheme, draw, day)]
    return {
        "stations.csv": csv_file(list(scheme.sites.values())),
        "vans.csv": csv_file(
            [dict(zip(columns, (*van, count), strict=True)) for van, count in zip(VANS, available, strict=True)]
        ),
        "road_km.csv": csv_file(scheme.roads()),
        "history/council_letter.txt": emails(("2026-07-06", "Highways", "Unserviceable cycles", COUNCIL)),
        "history/days.csv": csv_file([{"date": day, "note": note} for day, note in notes.items()]),
        "history/renumbered.csv": csv_file([{"old": old, "new": new} for new, old in renumbered.items()]),
        "history/trips.csv": b"date,trip,started,ended,from,to,account\n" + trips,
        "history/van_calls.csv": csv_file([call for calls, _ in past for call in calls]),
        "history/van_costs.csv": csv_file([cost for _, cost in past]),
    }


def generate(draw: Draw) -> dict[str, bytes]:
    scheme, dice, closed, counts = Scheme(draw), draw.dice, draw.terms["closed_status"], []
    shut = dice.sample(scheme.names, 1 + len(scheme.names) // 25)
    for name, site in scheme.sites.items():
        bikes = 0 if name == shut[0] else min(max(dice.randint(-1, site["docks"]), 0), site["docks"])
        status = closed if name in shut else dice.choice([code for code in "LMW" if code != closed])
        flagged = min(bikes, dice.choice([0, 0, 0, 0, 0, 0, 1, 1, 2, 3]))
        counts.append({"station": name, "status": status, "bikes": bikes, "flagged": flagged})
    return {"counts.csv": csv_file(counts), "night.json": json_file({"morning": MORNINGS[draw.case]})}


def _trips(scheme: Scheme, draw: Draw, notes: dict[date, str], renumbered: dict[str, str]) -> Iterator[bytes]:
    """Riders go one way in the morning and back later. Staff go against them, and some days were uploaded twice."""
    dice, size = np.random.RandomState(draw.dice.getrandbits(32)), len(scheme.names)
    homely = np.array([round(14 * scheme.remoteness(name)) - 7 for name in scheme.names]) + dice.randint(-6, 7, size)
    by_weekday = homely + dice.randint(-5, 6, (7, size))
    on_strike = dice.randint(-12, 13, size) - homely
    twice = set(draw.dice.sample(list(notes), len(notes) // 5))
    staff = draw.terms["staff_account"]
    accounts = np.frombuffer("".join(code for code in "CMMPT" if code != staff).encode(), dtype=np.uint8)
    count = TRIPS_A_STATION * size
    for number, (day, note) in enumerate(notes.items()):
        pull = np.clip(on_strike if note == "rail strike" else by_weekday[day.weekday()], -11, 11)
        homes, works = (np.repeat(np.arange(size), 12 + sign * pull) for sign in (1, -1))
        home, work = (some[dice.randint(len(some), size=count)] for some in (homes, works))
        rush, by_staff = dice.randint(100, size=count) < 50, dice.randint(100, size=count) < 14
        started = np.sort(
            np.where(rush, 365 + dice.randint(110, size=(2, count)).sum(0), dice.randint(600, 1380, count))
        )
        inward = (started < 600) != by_staff
        names = renumbered if number < len(notes) * 3 // 4 else {}
        numbers = np.array([int(names.get(name, name)[1:]) for name in scheme.names])
        fields = [
            (f"{day},", 1_000_000 + number * count + np.arange(count), 7),
            *_clock(started),
            *_clock(started + dice.randint(4, 32, count)),
            (",S", numbers[np.where(inward, home, work)], 3),
            (",S", numbers[np.where(inward, work, home)], 3),
        ]
        account = np.where(by_staff, ord(staff), accounts[dice.randint(len(accounts), size=count)])
        yield _lines(fields, account) * (1 + (day in twice))


def _clock(minutes: Ints) -> list[tuple[str, Ints, int]]:
    return [(",", minutes // 60, 2), (":", minutes % 60, 2)]


def _lines(fields: list[tuple[str, Ints, int]], last_letter: Ints) -> bytes:
    """Each field is some text, and then numbers of a fixed width. Formatting a million rows one by one is too slow."""
    columns: list[int | Ints] = []
    for text, numbers, width in fields:
        columns += [*text.encode(), *(ord("0") + numbers // 10**power % 10 for power in reversed(range(width)))]
    return np.array(np.broadcast_arrays(*columns, ord(","), last_letter, ord("\n")), dtype=np.uint8).T.tobytes()


def _van_nights(scheme: Scheme, draw: Draw, day: date) -> Iterator[tuple[list[Record], Record]]:
    """Two of a night's vans, with their calls and costs. Most drivers leave what they can at their last call."""
    dice, terms = draw.dice, draw.terms
    for vehicle, trailer, spaces, rate in VANS:
        sites = [site for site in scheme.sites.values() if dice.random() < 0.5]
        sites = [site for site in sites if trailer == "N" or site["kerb"] != terms.get("no_trailer_code")]
        van, load = {"night": day, "vehicle": vehicle}, terms["spare_bikes"] - dice.choice([0, 0, 0, 1, 3])
        visits, calls, start = list(_visits(scheme, draw, sites)), [], {"set_out_with": load}
        for visit in visits:
            emptied = visit is visits[-1] and dice.random() < 0.75
            after = dice.randint(0, terms["rack_bikes"] if emptied else min(spaces, 14))
            calls.append(van | start | visit | {"change": load - after})
            load = after
        if visits:
            tour = [DEPOT, *(visit["station"] for visit in visits), DEPOT]
            km = round(fsum(scheme.km(*leg) for leg in pairwise(tour)), 2)
            yield calls, van | {"km": km, "cost": round(rate + terms["cost_per_km"] * km + porter_fee(load, terms), 2)}


def _visits(scheme: Scheme, draw: Draw, sites: list[Record]) -> Iterator[Record]:
    """The van drives to the nearest station on its list that it can still serve."""
    terms, pace, at, now = draw.terms, draw.terms["minutes_per_km"], DEPOT, 0.0
    while sites:
        site = min(sites, key=lambda site: scheme.km(at, site["station"]))
        sites.remove(site)
        arrives = now + pace * (km := scheme.km(at, site["station"]))
        leaves = arrives + stop_minutes(site, terms) + (0 if at == DEPOT else strap_minutes(km, terms))
        if leaves + pace * scheme.km(site["station"], DEPOT) > 60 * terms.get("shift_hours", inf):
            break
        if arrives <= latest_arrival(site, terms):
            at, now = site["station"], leaves
            arrived, left = (clock(int(SETS_OUT + time) % 1440) for time in (arrives, leaves))
            yield {"station": at, "arrived": arrived, "left": left}
