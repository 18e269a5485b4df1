"""A night's stations and the mornings that they may face, read as one who knows these terms would."""

import csv
from collections import Counter
from datetime import date
from math import inf
from pathlib import Path
from typing import NamedTuple

from verifiers.rules.kit import Row, Terms, document, keyed, table

DEPOT = "DEPOT"
MARGIN = 2  # The usable bikes, and the free docks, that each open station must have in the morning.


class Station(NamedTuple):
    docks: int
    usable: int
    faulty: int
    closed: bool
    minutes: float
    latest: float  # Arrival, in minutes after the van sets out.
    no_trailer: bool
    in_zone: bool
    outflows: list[int]  # Hires less returns, on each comparable morning.


class Night:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms, self.vans = terms, keyed(table(case.parent / "vans.csv"), "vehicle")
        self.roads = keyed(table(case.parent / "road_km.csv"), "from")
        self._mornings = _mornings(case, terms)
        sites = keyed(table(case.parent / "stations.csv"), "station")
        self.stations = {
            row["station"]: self._station(sites[row["station"]] | row) for row in table(case / "counts.csv")
        }

    def km(self, start: str, to: str) -> float:
        return float(self.roads[start][to])

    def loss(self, station: Station, usable: int, docks: int) -> float:
        """The mean over the mornings, with this many bikes in this many working docks."""
        empty, full = self.terms.get("empty_cost", 0), self.terms.get("full_cost", 0)
        losses = (empty * max(0, out - usable) + full * max(0, usable - out - docks) for out in station.outflows)
        return float(sum(losses) / len(station.outflows))

    def unavoidable(self, station: Station) -> float:
        return min(self.loss(station, usable, station.docks) for usable in range(station.docks + 1))

    def uncalled(self, station: Station) -> float:
        """What a station costs if no van calls."""
        fee: float = station.faulty * self.terms.get("faulty_fee", 0)
        return fee + self.loss(station, station.usable, station.docks - station.faulty)

    def _station(self, row: Row) -> Station:
        term, faulty = self.terms.get, int(row["flagged"]) * ("faulty_collected" in self.terms)
        return Station(
            docks=int(row["docks"]),
            usable=int(row["bikes"]) - faulty,
            faulty=faulty,
            closed=row["status"] == term("closed_status"),
            minutes=stop_minutes(row, self.terms),
            latest=latest_arrival(row, self.terms),
            no_trailer=row["kerb"] == term("no_trailer_code"),
            in_zone=row["zone"] == "Centre",
            outflows=[morning[row["station"]] for morning in self._mornings],
        )


def shortfall(usable: int, docks: int) -> int:
    """By how many bikes a station misses the service level."""
    return max(0, MARGIN - usable, usable + MARGIN - docks)


def stop_minutes(site: Row, terms: Terms) -> float:
    return float(terms.get("stop_min", 0) + (terms["slow_min"] if site["site"] == terms.get("slow_site") else 0))


def strap_minutes(km: float, terms: Terms) -> float:
    """What a call gains by being this far from the station before it."""
    return float(terms["strap_min"] if km > terms.get("strap_km", inf) else 0)


def porter_fee(brought_back: int, terms: Terms) -> float:
    return float(terms.get("porter_fee", 0) * max(0, brought_back - terms.get("rack_bikes", 0)))


def latest_arrival(site: Row, terms: Terms) -> float:
    return float(terms["quiet_min"] if site["site"] == terms.get("quiet_site") else inf)


def _mornings(case: Path, terms: Terms) -> list[Counter[str]]:
    history, weekday = case.parent / "history", date.fromisoformat(document(case / "night.json")["morning"]).weekday()
    mornings = {
        day["date"]: Counter[str]()
        for day in table(history / "days.csv")
        if day["note"] != terms.get("odd_note")
        and ("same_weekday" not in terms or date.fromisoformat(day["date"]).weekday() == weekday)
    }
    renumbered = {row["old"]: row["new"] for row in table(history / "renumbered.csv") if "renumbered" in terms}
    begins, ends, seen = terms.get("rush_from", "00:00"), terms.get("rush_to", "24:00"), set[str]()
    with (history / "trips.csv").open() as file:
        # Only the lines that begin with a wanted date are parsed, since there are over a million.
        for day, trip, started, ended, start, to, account in csv.reader(line for line in file if line[:10] in mornings):
            if account != terms.get("staff_account") and not ("trips_once" in terms and trip in seen):
                seen.add(trip)
                if begins <= started < ends:
                    mornings[day][renumbered.get(start, start)] += 1
                if begins <= ended < ends:
                    mornings[day][renumbered.get(to, to)] -= 1
    return list(mornings.values())
