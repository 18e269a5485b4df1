"""A division's sites and next year's volumes, read as one who knows these terms would."""

from math import inf
from pathlib import Path

from verifiers.rules.kit import Row, Terms, keyed, table

QUARTERS = range(4)


class Division:
    def __init__(self, case: Path, terms: Terms) -> None:
        self.terms = terms
        self.sites = keyed(table(case / "sites.csv"), "site")
        self.customers = keyed(table(case / "customers.csv"), "customer")
        self.lanes: dict[str, dict[str, Row]] = {name: {} for name in self.customers}
        for lane in table(case / "lanes.csv"):
            self.lanes[lane["customer"]][lane["site"]] = lane
        self.pallets = {name: [0.0] * len(QUARTERS) for name in self.customers}
        self.cold = {name: [0.0] * len(QUARTERS) for name in self.customers}
        self.controlled = set[str]()
        self._add_despatches(case)

    def capacity(self, site: str, extended: bool) -> float:
        """In a quarter."""
        rated = float(self.sites[site]["rated_pallets"]) + extended * float(self.sites[site]["extension_pallets"])
        return float(rated * self.terms.get("usable_pct", 100) / 100)

    def load(self, customer: str, site: str) -> list[float]:
        """What the customer takes of the site's capacity in each quarter."""
        limit = self.terms.get("staging_minutes")
        staged = limit is not None and float(self.lanes[customer].get(site, {}).get("minutes", 0)) > limit
        return [pallets * (1 + staged) for pallets in self.pallets[customer]]

    def is_new(self, site: str) -> bool:
        return self.sites[site]["tenure"] == "candidate"

    def closing_cost(self, site: str) -> float:
        row = self.sites[site]
        return float((row["tenure"] == "lease") * float(row["annual_cost"]) * self.terms.get("exit_pct", 0) / 100)

    def supply_cost(self, customer: str, site: str) -> float:
        trunking = float(self.sites[site]["hub_km"]) * self.terms.get("trunk_pence", 0) / 100
        transfer = (site != self.customers[customer]["depot"]) * self.terms.get("transfer_pounds", 0)
        rate = float(self.lanes[customer][site]["per_pallet"]) + trunking
        return float(sum(self.pallets[customer]) * rate + transfer)

    def licensed(self, customer: str, site: str) -> bool:
        needed = self.terms.get("vault_licence") if customer in self.controlled else None
        return needed in (None, self.sites[site]["licence"])

    def in_reach(self, customer: str, site: str) -> bool:
        promised = self.customers[customer]["service"] == self.terms.get("same_day")
        return not promised or self._minutes(customer, site) <= self.terms.get("reach_minutes", inf)

    def standbys(self) -> dict[str, list[str]]:
        """For each customer that needs two open depots near it, the sites that are near enough."""
        return {
            name: [site for site in self.lanes[name] if self._minutes(name, site) <= self.terms["standby_minutes"]]
            for name, customer in self.customers.items()
            if customer["type"] == "hospital" and "standby_minutes" in self.terms
        }

    def _minutes(self, customer: str, site: str) -> float:
        crosses = self.customers[customer]["bank"] != self.sites[site]["bank"]
        return float(float(self.lanes[customer][site]["minutes"]) + crosses * self.terms.get("tunnel_minutes", 0))

    def _add_despatches(self, case: Path) -> None:
        term = self.terms.get
        closed = table(case / "closed_accounts.csv") if term("successors") else []
        successors = {row["account"]: row["successor"] for row in closed}
        forecast = table(case / "sales_forecast.csv") if term("growth") else []
        growth = {row["customer"]: 1 + float(row["growth_pct"]) / 100 for row in forecast}
        for row in table(case / "despatches.csv"):
            name = successors.get(row["account"], row["account"])
            if name not in self.customers or row["reason"] == term("campaign_code"):
                continue
            # One who has not asked must still guess at a tote.
            pallets = float(row["quantity"]) / (term("totes_per_pallet", 40) if row["unit"] == "TOT" else 1)
            quarter = (int(row["month"][5:]) - 1) // 3
            self.pallets[name][quarter] += pallets * growth.get(name, 1)
            if row["goods"] == "FRG":
                self.cold[name][quarter] += pallets * growth.get(name, 1)
            if row["goods"] == "SCH":
                self.controlled.add(name)
