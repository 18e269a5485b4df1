"""A bike scheme that is worked round by round, read as one who knows these terms would."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import inf
from pathlib import Path

from verifiers.rules.kit import Plan, Row, Terms, corrected, document, exceeds, keyed, table


class Scheme:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.case, self.terms, self.stations = case, terms, keyed(table(case.parent / "stations.csv"), "station")
        self.periods = table(case / "periods.csv")
        if "boundaries_moved" in terms:
            changes, day = table(case.parent / "boundary_changes.csv"), document(case / "start.json")["date"]
            self.stations = corrected(self.stations, changes, "station", day)
        tickets = table(case / "dock_faults.csv") if "faults_count" in terms else []
        jammed = Counter(name for name, _ in {(row["station"], row["dock"]) for row in tickets if not row["mended"]})
        self.docks = {name: int(row["docks"]) - jammed[name] for name, row in self.stations.items()}

    @cached_property
    def lanes(self) -> dict[str, Row]:
        return keyed(table(self.case.parent / "cycle_km.csv"), "from")

    def flows(self, forecast: Row) -> list[float]:
        """One row of a forecast, with its bias put right."""
        return [float(forecast[name]) * bias(row, self.terms) for name, row in self.stations.items()]

    def barred(self, round: int) -> dict[str, str]:
        """The stations at which nothing may be dropped or collected, each with the rule that says so."""
        period = self.periods[round - 1]["period"]
        closures = table(self.case / "police_closures.csv") if "closures_hold" in self.terms else []
        shut = {row["station"]: "closure" for row in closures if row["period"] == period}
        return shut | {name: rule for name, row in self.stations.items() if (rule := ban(row, period, self.terms))}

    def km(self, run: Plan) -> float:
        rise = int(self.stations[run["to"]]["height_m"]) - int(self.stations[run["from"]]["height_m"])
        return ridden_km(float(self.lanes[run["from"]][run["to"]]), rise, self.terms)

    def call_cost(self, station: str, earlier: Sequence[Plan]) -> float:
        again = bool(earlier) and station in earlier[-1]["changes"]
        return float(self.terms.get("call_cost", 0) + again * self.terms.get("call_back_fee", 0))

    def riders(self, round: int) -> int:
        row = self.periods[round - 1]
        return int(row["riders"]) - int(row["on_repairs"]) * ("repairs_first" in self.terms)

    def resting(self, earlier: Sequence[Plan]) -> set[str]:
        """The stations that a trike has just called at, once that bars them."""
        binds = len(earlier) + 1 >= self.terms.get("rest_round", inf)
        return {run[end] for run in earlier[-1]["runs"] for end in ("from", "to")} if binds else set()

    def districts(self, decision: Plan) -> set[str]:
        return {self.stations[name]["district"] for name in decision["changes"]}

    def tired(self, earlier: Sequence[Plan]) -> set[str]:
        """The districts that have been worked on as many nights running as they may be."""
        nights = self.terms.get("nights_running", len(earlier) + 1)
        return set.intersection(*map(self.districts, earlier[-nights:])) if len(earlier) >= nights else set()

    def crew_fee(self, district: str, round: int) -> float:
        term = self.terms.get
        off_roster = round >= term("roster_round", inf) and district not in self.periods[round - 1]["roster"].split()
        return float(term("crew_fee", 0) + off_roster * term("off_roster_fee", 0))

    def booked(self, earlier: Sequence[Plan]) -> set[str]:
        """The stations whose valet must stay on."""
        days = self.terms.get("booking_days", 1)
        recent = [set(decision["valets"]) for decision in earlier[-days:]] or [set()]
        return recent[-1] - (set.intersection(*recent) if len(earlier) >= days else set())


def bias(station: Row, terms: Terms) -> float:
    return float(terms["bias_factor"] if station["site"] == terms.get("bias_site") else 1)


def importance(station: Row, terms: Terms) -> float:
    return float(terms["key_weight"] if station["site"] == terms.get("key_site") else 1)


def ban(station: Row, period: str, terms: Terms) -> str | None:
    if station["site"] == terms.get("pedestrian_site") and terms["shut_from"] <= period <= terms["shut_to"]:
        return "pedestrian"
    return "quiet" if station.get("land", "") == terms.get("quiet_code") else None


def lifts_a_bike(station: Row, terms: Terms) -> int:
    return 2 if station["site"] == terms.get("steps_site") else 1


def ridden_km(km: float, rise: float, terms: Terms) -> float:
    return (
        round(km + terms["way_round_km"], 2) if "way_round_km" in terms and -rise > terms["steep_m_per_km"] * km else km
    )


def run_pay(km: float, bikes: int, terms: Terms) -> float:
    bonus = terms.get("hard_run_bonus", 0) * exceeds(bikes * km, terms.get("hard_bike_km", inf))
    return float(terms.get("run_cost", 0) + terms.get("run_km_cost", 0) * km + bonus)


def trike_load(rise: float, terms: Terms) -> int:
    """The most bikes on a run that ends this many metres higher."""
    return int(terms["uphill_load"] if rise > terms.get("uphill_m", inf) else terms.get("trike_load", 12))
