"""A test floor's lots, read as one who knows these terms would. Times are whole hours from Monday at 00:00."""

from collections import Counter, defaultdict
from collections.abc import Callable
from math import ceil
from pathlib import Path
from typing import NamedTuple

from verifiers.rules.kit import Row, Terms, keyed, latest, table

NEVER = 10**6
LIMITED = "limited"  # The pool that steps of the limited kind draw on, beside the pools of tools.
SHARED_FILES = ("machines", "flows", "rates", "rate_trials", "tools")


class Step(NamedTuple):
    name: str
    hours: dict[str, int]  # On each machine that can run it.
    temp: int
    pools: tuple[str, ...]
    wait: int  # The least and the most hours since the step before it ended.
    window: int
    attended: bool
    shelf_hours: int  # A longer wait than this lengthens it.
    compared_with: int  # How many steps back is the one whose machine it should match, or 0.
    mismatch_fee: float
    frost_fee: float  # If its machine's last step was cold.


class Lot(NamedTuple):
    device: str
    quantity: int
    steps: list[Step]
    ready: int
    due: int
    hour_cost: float
    late_cost: float
    price: float  # Of sending it out.
    stays: bool
    certified_only: bool
    one_machine: bool

    def cost(self, end: int) -> float:
        return self.hour_cost * (end - self.ready) + self.late_cost * max(0, end - self.due)


class Floor:
    def __init__(self, read: Callable[[str], list[Row]], terms: Terms) -> None:
        def read_for(term: str, name: str) -> list[Row]:
            return read(name) if term in terms else []

        self.terms, self.machines = terms, keyed(read("machines"), "machine")
        away = terms.get("repair_status")
        self.pools = Counter(row["tool"] for row in read("tools") if row.get("status", "") != away)
        self.pools.update({LIMITED: terms.get("limited_count", 0)})
        self.service = {row["machine"]: int(row["starts"]) for row in read_for("service_hours", "service")}
        self.staged = {row["lot"]: row["machine"] for row in read_for("staging", "staged")}
        self._promised = {row["lot"]: row["due"] for row in read_for("promises_hold", "sales_dates")}
        self._scrapped = Counter[str]()
        for row in keyed(read_for("scrap_counts", "scrap"), "ticket").values():
            self._scrapped[row["lot"]] += int(row["wafers"])
        self._flows = defaultdict[str, list[Row]](list)
        for row in read("flows"):
            self._flows[row["device"]].append(row)
        rates = [*read("rates"), *read_for("trials_hold", "rate_trials")]
        self._rates = {(row["device"], row["step"], row["model"]): row for row in rates}
        book = keyed(latest(read("lots"), "lot", "revision") if "latest_revision" in terms else read("lots"), "lot")
        self.lots = {name: self._lot(row) for name, row in sorted(book.items())}
        self.live = [name for name in self.lots if book[name]["status"] != terms.get("held_status")]
        self.most_sent = len(self.live) * (100 - terms.get("in_house_percent", 100)) // 100

    def changeover(self, before: tuple[str, int], after: tuple[str, int]) -> int:
        """The hours that a machine stands empty between two steps, each given as its device and temperature."""
        term = self.terms.get
        device = term("device_change_hours", 0) * (before[0] != after[0])
        temp = term("heat_hours", 0) * (after[1] > before[1]) + term("cool_hours", 0) * (after[1] < before[1])
        return int(max(device, temp) if "changes_overlap" in self.terms else device + temp)

    def mismatched(self, one: str, other: str) -> bool:
        """Whether the results of these machines cannot be compared as they stand."""
        column = "model" if "model_fee" in self.terms else "machine"
        return self.machines[one][column] != self.machines[other][column]

    def staffed(self, hour: int) -> bool:
        """Whether an attended step may start."""
        term, (day, time) = self.terms.get, divmod(hour, 24)
        return bool(day % 7 < term("working_days", 7) and term("first_hour", 0) <= time <= term("last_hour", 23))

    def certified(self, lot: Lot, machine: str) -> bool:
        return not lot.certified_only or self.machines[machine]["cert"] == self.terms["auto_cert"]

    def _lot(self, row: Row) -> Lot:
        term, flow = self.terms.get, self._flows[row["device"]]
        quantity = int(row["qty"]) * (term("tray_units", 1) if row.get("unit") == "TRAY" else 1)
        quantity -= self._scrapped[row["lot"]]
        hour_cost = quantity * (term("wafer_hour_cost", 0) + term("thousand_hour_cost", 0) / 1000)
        hour_cost += float(row.get("weekly_sales", 0)) * term("margin_percent", 0) / 100 / 168
        weight = self.terms["rush_weight"] if row.get("flag", "") == term("rush_flag") else 1
        return Lot(
            device=row["device"],
            quantity=quantity,
            steps=[self._step(row, quantity, step, place) for place, step in enumerate(flow)],
            ready=int(row["ready"]),
            due=int(self._promised.get(row["lot"], row["due"])),
            hour_cost=weight * (hour_cost or 1),
            late_cost=weight * term("late_cost", 0),
            price=float(row.get("quote", 0)) + freight(row, self.terms),
            stays=row["grade"] == term("home_grade"),
            certified_only=row["grade"] == term("auto_grade"),
            one_machine=row.get("flag", "") == term("one_machine_flag"),
        )

    def _step(self, lot: Row, quantity: int, step: Row, place: int) -> Step:
        term, kind = self.terms.get, step["kind"]
        retest = self.terms["ramp_percent"] if lot["device"][0] == term("ramp_family") else term("retest_percent", 0)
        hours = {}
        for name, machine in self.machines.items():
            if rate := self._rates.get((lot["device"], step["step"], machine["model"])):
                run = rate.get("hours") or ceil(round(quantity * (1 + retest / 100) / float(rate["per_hour"]), 9))
                hours[name] = int(run) + term(f"{kind}_soak", 0)
        wait = self.terms["long_wait"] if lot["grade"] == term("long_wait_grade") else term("wait_hours", 0)
        back = 2 if kind == "readout" else 1
        return Step(
            name=step["step"],
            hours=hours,
            temp=int(step["temp_c"]),
            pools=(step["tool"],) * bool(step["tool"]) + (LIMITED,) * (kind == term("limited_kind")),
            wait=wait if kind in ("after-bake", "readout") else 0,
            window=term("window_hours", NEVER) if kind == "readout" else NEVER,
            attended=kind == term("attended_kind"),
            shelf_hours=term("shelf_hours", NEVER) if place and kind != "readout" else NEVER,
            compared_with=back if place >= back else 0,
            mismatch_fee=quantity * term("model_fee", 0) + (kind == "readout") * term("bench_fee", 0),
            frost_fee=quantity * term("frost_fee", 0) / 1000 * (kind != "cold"),
        )


def freight(lot: Row, terms: Terms) -> int:
    return int(terms.get("freight", 0) if lot.get("quoting_site") == "OVERSEAS" else 0)


def read_floor(case: Path, terms: Terms) -> Floor:
    return Floor(lambda name: table((case.parent if name in SHARED_FILES else case) / f"{name}.csv"), terms)
