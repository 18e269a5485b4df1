"""Supply chain: depots, inbound freight and reorder levels. Every limit has the kit's tolerance."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import pairwise
from math import exp
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from verifiers.rules.kit import AMOUNT, COUNT, Row, Terms, Violations, exceeds, keyed, shaped, table

RULES = {
    "coverage": "DEC",
    "capacity": "CON",
    "single-source": "DEC",
    "second-source": "CON",
    "reach": "CON",
    "consent": "DATA",
    "floor": "CON",
    "payload": "CON",
    "dangerous-goods": "DATA",
    "transit": "DYN",
    "fill-rate": "UNC",
    "vital": "UNC",
}
SWITCHES = {
    "single-source": "single_code",
    "second-source": "dual_code",
    "reach": "urgent_code",
    "consent": "no_build_code",
    "floor": "floor_spaces",
    "payload": "payload_kg",
    "dangerous-goods": "direct_class",
    "transit": "dwell_hours",
    "fill-rate": "fill_percent",
    "vital": "vital_code",
}


def verify(case: Path, plan: Any, terms: Terms) -> Violations:
    return _read(case, plan, terms).violations()


def objective(case: Path, plan: Any, terms: Terms) -> float:
    return round(_read(case, plan, terms).cost(), 6)


def _read(case: Path, plan: Any, terms: Terms) -> "Network | Freight | Store":
    if (case / "customers.csv").exists():
        return Network(case, plan, terms)
    return Freight(case, plan, terms) if (case / "flows.csv").exists() else Store(case, plan, terms)


def _overloads(loads: dict[str, float], rated: dict[str, float], terms: Terms) -> Violations:
    """A place that is not in `rated` is closed."""
    for place, pallets in loads.items():
        if exceeds(pallets, room := rated.get(place, 0) * terms.get("usable_percent", 100) / 100):
            yield "capacity", f"{place} handles {pallets:g} pallets, with room for {room:g}"


class Network:
    def __init__(self, case: Path, plan: Any, terms: Terms) -> None:
        self.terms, self.sites = terms, keyed(table(case / "sites.xlsx"), "site")
        self.customers = keyed(table(case / "customers.csv"), "customer")
        self.lanes = {(lane["customer"], lane["site"]): lane for lane in table(case / "lanes.csv")}
        site = frozenset(self.sites)
        plan = shaped(plan, {"open": [site], "extend?": [site], "supply": {frozenset(self.customers): {site: AMOUNT}}})
        self.open, self.extended = set(plan["open"]), set(plan.get("extend", []))
        self.supply: dict[str, dict[str, float]] = plan["supply"]

    def violations(self) -> Violations:
        loads = defaultdict[str, float](float)
        for name, customer in self.customers.items():
            yield from self._sourcing(name, customer, self.supply.get(name, {}))
            for site, share in self.supply.get(name, {}).items():
                loads[site] += share * float(customer["pallets"])
        yield from _overloads(
            loads, {site: self._total(site, "rated_pallets", "extension_pallets") for site in self.open}, self.terms
        )
        for site in sorted(self.extended):
            if site not in self.open:
                yield "capacity", f"{site} is extended but not open"
            if self.sites[site]["planning"] == self.terms.get("no_build_code"):
                yield "consent", f"{site} may not be extended"

    def cost(self) -> float:
        sites = sum(self._total(site, "annual_cost", "extension_cost") for site in sorted(self.open))
        left = [site for name, site in self.sites.items() if site["tenure"] == "current" and name not in self.open]
        exits: float = sum(float(site["annual_cost"]) for site in left) * self.terms.get("exit_percent", 0) / 100
        haulage = sum(
            self.supply[name].get(site, 0) * float(self.customers[name]["pallets"]) * float(lane["per_pallet"])
            for (name, site), lane in self.lanes.items()
        )
        return sites + exits + haulage

    def _total(self, site: str, building: str, extension: str) -> float:
        return float(self.sites[site][building]) + (float(self.sites[site][extension]) if site in self.extended else 0)

    def _sourcing(self, name: str, customer: Row, shares: dict[str, float]) -> Violations:
        term, used = self.terms.get, {site: share for site, share in shares.items() if exceeds(share, 0)}
        priced = {site: share for site, share in shares.items() if (name, site) in self.lanes}
        if exceeds(abs(sum(priced.values()) - 1), 0) or used.keys() - priced.keys():
            yield "coverage", f"{name} is not supplied exactly in full, over priced lanes"
        if customer["account"] == term("single_code") and len(used) > 1:
            yield "single-source", f"{name} is supplied from {len(used)} depots"
        for site, share in used.items():
            if customer["account"] == term("dual_code") and exceeds(share, self.terms["dual_percent"] / 100):
                yield "second-source", f"{name} gets {share:.1%} from {site}"
            urgent = customer["service"] == term("urgent_code") and site in priced
            if urgent and exceeds(float(self.lanes[name, site]["drive_min"]), self.terms["reach_min"]):
                yield "reach", f"{name} is too far from {site}"


class Freight:
    def __init__(self, case: Path, plan: Any, terms: Terms) -> None:
        self.terms, self.flows = terms, keyed(table(case / "flows.csv"), "flow")
        self.docks, self.lanes = keyed(table(case / "docks.csv"), "dock"), keyed(table(case / "lanes.csv"), "lane")
        docks, lane = [frozenset(self.docks)], frozenset(self.lanes)
        plan = shaped(plan, {"docks": docks, "routes": {frozenset(self.flows): docks}, "trailers": {lane: COUNT}})
        self.hired, self.routes, self.trailers = sorted(set(plan["docks"])), plan["routes"], Counter(plan["trailers"])

    def violations(self) -> Violations:
        aboard, through = defaultdict[str, list[Row]](list), defaultdict[str, float](float)
        for name, flow in self.flows.items():
            via = self.routes.get(name, [])
            legs = [f"{start}-{to}" for start, to in pairwise([flow["supplier"], *via, flow["plant"]])]
            if name not in self.routes or len(via) > 2 or not self.lanes.keys() >= set(legs):
                yield "coverage", f"{name} has no route over priced lanes and at most two docks"
                continue
            if via and flow["class"] == self.terms.get("direct_class"):
                yield "dangerous-goods", f"{name} passes through {via[0]}"
            hours = sum(float(self.lanes[leg]["hours"]) for leg in legs) + len(via) * self.terms["dwell_hours"]
            if exceeds(hours, float(flow["max_hours"])):
                yield "transit", f"{name} takes {hours:g} hours"
            for leg in legs:
                aboard[leg].append(flow)
            for dock in via:
                through[dock] += float(flow["pallets"])
        yield from _overloads(
            through, {dock: float(self.docks[dock]["rated_pallets"]) for dock in self.hired}, self.terms
        )
        for lane, flows in aboard.items():
            yield from self._loading(lane, flows)

    def cost(self) -> float:
        fees = sum(float(self.docks[dock]["weekly_fee"]) for dock in self.hired)
        haulage = sum(count * float(self.lanes[lane]["per_trailer"]) for lane, count in self.trailers.items())
        handled = sum(len(via) * float(self.flows[name]["pallets"]) for name, via in self.routes.items())
        return fees + haulage + handled * float(self.terms["handling_eur"])

    def _loading(self, lane: str, flows: list[Row]) -> Violations:
        spaces = sum(
            float(one["pallets"]) / (2 if one["packaging"] == self.terms["stack_code"] else 1) for one in flows
        )
        kg, trailers = sum(float(one["pallets"]) * float(one["pallet_kg"]) for one in flows), self.trailers[lane]
        if exceeds(spaces, trailers * self.terms["floor_spaces"]):
            yield "floor", f"{lane} needs {spaces:g} floor spaces on {trailers} trailers"
        elif exceeds(kg, trailers * self.terms["payload_kg"]):
            yield "payload", f"{lane} has {kg:g} kg on {trailers} trailers"


class Audit(NamedTuple):
    """One part under its policy, by the auditors' method."""

    part: Row
    monthly: float
    fill: float
    on_shelf: float
    orders: float


class Store:
    def __init__(self, case: Path, plan: Any, terms: Terms) -> None:
        self.terms, parts = terms, keyed(table(case / "parts.xlsx"), "part")
        levels = shaped(plan, {"levels": {frozenset(parts): {"reorder_at": COUNT, "packs": COUNT}}})["levels"]
        valid = {name: one for name, one in levels.items() if one["reorder_at"] <= 99 and 1 <= one["packs"] <= 12}
        self.unset = [name for name in parts if name not in valid]
        self.usage, self.deliveries = defaultdict[str, list[Row]](list), defaultdict[str, list[timedelta]](list)
        for row in table(case / "usage.csv"):
            self.usage[row.pop("part")] += [row] * (row.pop("movement") != terms["project_code"])
        for row in table(case / "receipts.csv"):
            self.deliveries[row["supplier"]].append(
                date.fromisoformat(row["received"]) - date.fromisoformat(row["ordered"])
            )
        self.audits = [self._audit(part, **valid[name]) for name, part in parts.items() if name in valid]

    def violations(self) -> Violations:
        if self.unset:
            yield from (("coverage", f"{name} has no levels that the screen takes") for name in self.unset)
            return
        families = defaultdict[str, list[Audit]](list)
        for one in self.audits:
            families[one.part["family"]].append(one)
            vital = one.part["criticality"] == self.terms["vital_code"]
            if vital and exceeds(self.terms["vital_percent"] / 100, one.fill):
                yield "vital", f"{one.part['part']} fills {one.fill:.2%}"
        for family, audits in families.items():
            fill = sum(one.monthly * one.fill for one in audits) / sum(one.monthly for one in audits)
            if exceeds(self.terms["fill_percent"] / 100, fill):
                yield "fill-rate", f"{family} fills {fill:.2%}"
        if exceeds(orders := sum(one.orders for one in self.audits), self.terms["orders_a_month"]):
            yield "capacity", f"goods-in gets {orders:g} orders a month"

    def cost(self) -> float:
        stock = sum(one.on_shelf * float(one.part["unit_cost"]) for one in self.audits)
        orders = 12 * sum(one.orders for one in self.audits)
        return float(stock * self.terms["holding_percent"] / 100 + orders * self.terms["order_cost"])

    def _audit(self, part: Row, reorder_at: int, packs: int) -> Audit:
        rows, waits = self.usage[part["part"]], self.deliveries[part["supplier"]]
        monthly = fmean(sum(int(row[month]) for row in rows) for month in rows[0] if month >= part["listed"])
        mean = monthly * (fmean(wait.days for wait in waits) + self.terms["inspection_days"]) / 30
        size, chances = packs * int(part["pack"]), [exp(-mean)]
        for demand in range(1, reorder_at + size):
            chances.append(chances[-1] * mean / demand)
        positions = range(reorder_at + 1, reorder_at + size + 1)
        fill = fmean(sum(chances[:position]) for position in positions)
        on_shelf = fmean(sum((y - demand) * chances[demand] for demand in range(y)) for y in positions)
        return Audit(part, monthly, fill, on_shelf, monthly / size)
