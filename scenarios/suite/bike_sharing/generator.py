"""A city in a bowl: bikes roll down to the centre, and few are ridden back up."""

from collections.abc import Callable
from math import fsum, sqrt
from random import Random
from typing import Any, NamedTuple

from scenarios.suite.kit import Draw, csv_file, json_file

Point = tuple[float, float]
Files = dict[str, bytes]
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Station(NamedTuple):
    name: str
    place: Point
    docks: int
    pull: float  # The share of its docks that a busy period fills or, if negative, empties.
    district: int

    def row(self, dice: Random) -> dict[str, Any]:
        return {"station": self.name, "docks": self.docks, "bikes": round(self.docks * dice.uniform(0.15, 0.85))}


def generate(draw: Draw) -> Files:
    tasks = {"night-routes": _routes, "daytime-trikes": _trikes, "district-crews": _crews, "festival-week": _festival}
    return tasks[draw.task.removeprefix("bike-")](draw)


def _routes(draw: Draw) -> Files:
    dice, stations = draw.dice, _city(draw.dice, 170 if draw.full else 30, 7 if draw.full else 6)
    rows, closed = [_count(dice, station) for station in stations], draw.terms["closed_status"]
    for row in rows:
        row["status"] = dice.choice([code for code in "LMW" if code != closed])
    for row in dice.sample([row for row in rows if abs(row["bikes"] - row["target"]) > 5], len(rows) // 15):
        row["status"] = closed
    kinds = [("VAN", "N", 16, 45), ("VAN+T", "Y", 28, 55)]
    columns = ("vehicle", "trailer", "bike_spaces", "night_rate")
    vans = [dict(zip(columns, kind, strict=True)) | {"available": 4 + len(rows) // 10} for kind in kinds]
    places = {"DEPOT": (1.5, -2.0)} | {station.name: station.place for station in stations}
    roads = _matrix(places, lambda km: 10 * round(100 * km))
    return {"stations.csv": csv_file(rows), "vans.csv": csv_file(vans), "road_m.csv": roads}


def _count(dice: Random, station: Station) -> dict[str, Any]:
    target, flagged = station.docks // 2, dice.choice([0, 0, 0, 1, 1, 2])
    surplus = max(-8, min(8, round(14 * station.pull + dice.uniform(-7, 7))))
    bikes = min(station.docks, target + surplus + flagged)
    return {"station": station.name, "status": "", "kerb": dice.choice("AAAAAABC"), "docks": station.docks} | {
        "bikes": bikes,
        "flagged": flagged,
        "target": target,
    }


def _trikes(draw: Draw) -> Files:
    dice, stations = draw.dice, _city(draw.dice, 160 if draw.full else 28, 4.5 if draw.full else 2.6)
    tides = {"07:00": 0.9, "09:00": 0.7, "11:00": 0.3, "13:00": -0.4, "15:00": -0.8, "17:00": -1.0}
    tides = tides if draw.full else {period: tides[period] for period in ("07:00", "09:00", "15:00", "17:00")}
    rows = [
        one.row(dice) | {"height_m": round(12 * _crow(one.place, (0, 0)) + dice.uniform(4, 24))} for one in stations
    ]
    labels = [{"outlook": f"O{number}", "weight": dice.choice([1, 1, 2, 4, 8])} for number in range(1, 21)]
    lanes = _matrix({station.name: station.place for station in stations}, lambda km: round(km, 2))
    scheme = {"periods": list(tides), "riders": len(stations) // 4}
    files = {"stations.csv": csv_file(rows), "cycle_km.csv": lanes, "scheme.json": json_file(scheme)}
    return files | _flows(dice, stations, tides, lambda means: [one | _outcome(dice, means) for one in labels])


def _crews(draw: Draw) -> Files:
    dice, stations = draw.dice, _city(draw.dice, 144 if draw.full else 24, 6)
    tides = {day: round(dice.uniform(0.6, 0.9), 2) for day in DAYS[: 5 if draw.full else 3]}
    rows = [one.row(dice) | {"district": f"D{one.district + 1}", "site": dice.choice("CCCTTTHR")} for one in stations]
    labels = [{"outlook": f"O{number}"} for number in range(1, 21)]
    scheme = {"periods": list(tides), "store_bikes": len(stations) // 2}
    files = {"stations.csv": csv_file(rows), "scheme.json": json_file(scheme)}
    return files | _flows(dice, stations, tides, lambda means: [one | _outcome(dice, means) for one in labels])


def _festival(draw: Draw) -> Files:
    dice, stations = draw.dice, _city(draw.dice, 200 if draw.full else 24, 5)
    tides = {day: round(dice.uniform(0.8, 1.3), 2) for day in DAYS[0 if draw.full else 3 :]}
    rows = [one.row(dice) | {"footway_m": round(dice.uniform(2, 6), 1)} for one in stations]

    def ranges(means: dict[Station, float]) -> list[dict[str, Any]]:
        swings = {one: one.docks * dice.uniform(0.1, 0.3) + 0.4 * abs(mean) for one, mean in means.items()}
        return [
            {"outlook": name} | {one.name: round(mean + side * swings[one]) for one, mean in means.items()}
            for name, side in (("low", -1), ("central", 0), ("high", 1))
        ]

    scheme = {"periods": list(tides), "store_bikes": 4 * len(stations)}
    return {"stations.csv": csv_file(rows), "scheme.json": json_file(scheme)} | _flows(dice, stations, tides, ranges)


def _flows(
    dice: Random,
    stations: list[Station],
    tides: dict[str, float],
    forecast: Callable[[dict[Station, float]], list[dict[str, Any]]],
) -> Files:
    """The usual net flows, each round's forecast, which is better, and what then happens."""
    files, usual, actual = {}, [], []
    for number, (period, tide) in enumerate(tides.items(), 1):
        means = {one: tide * one.pull * one.docks for one in stations}
        usual.append({"period": period} | {one.name: round(mean, 1) + 0.0 for one, mean in means.items()})
        means = {one: mean * dice.uniform(0.7, 1.3) + dice.uniform(-3, 3) for one, mean in means.items()}
        files[f"future/forecast-{number}.csv"] = csv_file(forecast(means))
        actual.append(_outcome(dice, means))
    return files | {"usual_flow.csv": csv_file(usual), "future/actual.csv": csv_file(actual)}


def _outcome(dice: Random, means: dict[Station, float]) -> dict[str, Any]:
    """Weather moves the whole city's flows together, and a day's events a district's."""
    weather, events = dice.uniform(0.5, 1.5), [dice.uniform(-0.15, 0.15) for _ in range(len(means) // 12 + 1)]
    return {
        one.name: round(weather * mean + one.docks * events[one.district] + dice.uniform(-3, 3))
        for one, mean in means.items()
    }


def _city(dice: Random, count: int, radius: float) -> list[Station]:
    """Districts of twelve stations run from west to east. The pulls add up to about nothing."""
    places = sorted((dice.uniform(-radius, radius), dice.uniform(-radius, radius) * 0.7) for _ in range(count))
    pulls = [dice.uniform(-0.55, 0.55) - 0.5 * _crow(place, (0, 0)) / radius for place in places]
    numbers, mean = sorted(dice.sample(range(100, 1000), count)), fsum(pulls) / count
    return [
        Station(f"B{number}", place, dice.choice([16, 20, 20, 24, 28, 32]), pull - mean, rank // 12)
        for rank, (number, place, pull) in enumerate(zip(numbers, places, pulls, strict=True))
    ]


def _matrix(places: dict[str, Point], rounded: Callable[[float], float]) -> bytes:
    """Streets wind, and the one-way system makes it further going west."""

    def km(a: Point, b: Point) -> float:
        return 0 if a == b else 0.1 + 1.25 * _crow(a, b) + 0.15 * (b[0] < a[0])

    return csv_file(
        [{"from": name} | {to: rounded(km(a, b)) for to, b in places.items()} for name, a in places.items()]
    )


def _crow(a: Point, b: Point) -> float:
    east, north = a[0] - b[0], a[1] - b[1]
    return sqrt(east * east + north * north)
