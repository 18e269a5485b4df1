"""A division whose present network falls short, and a year of records that show how.

Promises and capacities are set so that the current depots and a few of the candidates can keep every rule.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil, inf, sqrt
from typing import Any

from scenarios.suite.kit import Draw, csv_file, emails

Record = dict[str, Any]
SEASONS = [(1.3, 0.85, 0.7, 1.15), (1.3, 0.85, 0.7, 1.15), (0.7, 1.1, 1.5, 0.7)]  # Resorts peak in the summer.
EMAILS = emails(
    ("2026-11-02", "Sales", "Next year", "Our forecast is attached. The new contracts are as good as signed."),
    ("2026-11-03", "Finance", "Re: Next year", "They said so last year. We are budgeting on flat volumes."),
    ("2026-11-12", "Tenders", "Hospital framework", "The buyers ask about business continuity. Who is replying?"),
    ("2026-11-20", "Estates", "Surveys", "The surveyor has now seen every site, and the list is up to date."),
)


class Region:
    def __init__(self, draw: Draw) -> None:
        self.dice, self.terms = draw.dice, draw.terms
        customers, current, needed, sites, self.side = (900, 25, 2, 64, 250) if draw.full else (44, 4, 1, 9, 110)
        self.places: dict[str, tuple[float, float]] = {}
        self.sites = {name: self._site(name, n < current) for n, name in enumerate(self._names("D", 10, sites))}
        self.current, self.workable = list(self.sites)[:current], list(self.sites)[: current + needed]
        self.customers = {name: self._customer(name) for name in self._names("A", 1000, customers)}
        self.growth = {name: self.dice.randint(15, 45) for name in self.customers if self.dice.random() < 0.25}

    def km(self, start: str, to: str) -> float:
        (x, y), (u, v) = self.places[start], self.places[to]
        return 2 + 1.2 * sqrt((x - u) * (x - u) + (y - v) * (y - v))

    def minutes(self, site: str, customer: str) -> int:
        return round(6 + self.km(site, customer))

    def true_minutes(self, site: str, customer: str) -> int:
        crosses = self._bank(site) != self._bank(customer)
        return int(self.minutes(site, customer) + crosses * self.terms.get("tunnel_minutes", 0))

    def handlings(self, site: str, customer: str) -> int:
        return 2 if self.minutes(site, customer) > self.terms.get("staging_minutes", inf) else 1

    def nearest(self, customer: str, sites: list[str]) -> list[str]:
        return sorted(sites, key=lambda site: self.minutes(site, customer))

    def _names(self, letter: str, first: int, count: int) -> Iterator[str]:
        for number in self.dice.sample(range(first, 10 * first), count):
            self.places[name := f"{letter}{number}"] = self.dice.uniform(0, self.side), self.dice.uniform(0, self.side)
            yield name

    def _bank(self, name: str) -> str:
        return "east" if self.places[name][0] > self.side / 2 else "west"

    def _site(self, name: str, current: bool) -> Record:
        vault = len(self.places) == 1 or self.dice.random() < 0.6
        return {
            "site": name,
            "tenure": self.dice.choice(["lease", "freehold"]) if current else "candidate",
            "bank": self._bank(name),
            "hub_km": round(20 + 0.7 * self.places[name][1] + 0.3 * self.places[name][0]),
            "planning": self.dice.choice(["P1", "P2", "P3"]),
            "licence": "WA" if vault == (self.terms["vault_licence"] == "WA") else "WB",
        }

    def _customer(self, name: str) -> Record:
        dice, terms = self.dice, self.terms
        today = self.nearest(name, self.current)[dice.choice([0, 0, 0, 0, 1, 2])]  # Acquired firms overlapped.
        home, second = self.nearest(name, self.workable)[:2]
        covered = max(self.true_minutes(site, name) for site in (home, second)) <= terms.get("standby_minutes", 75)
        hospital = covered and dice.random() < 0.12
        near = self.true_minutes(home, name) <= terms["reach_minutes"]
        vaults = all(self.sites[site]["licence"] == terms["vault_licence"] for site in (home, today))
        return {
            "customer": name,
            "type": "hospital" if hospital else dice.choice(["pharmacy", "pharmacy", "surgery"]),
            "service": dice.choice([code for code in ("S1", "S2", "S3") if near or code != terms["same_day"]]),
            "bank": self._bank(name),
            "depot": today,
            "home": home,
            "monthly": dice.uniform(20, 45) if hospital else dice.uniform(3, 18),
            "shares": {"GEN": 1, "FRG": dice.uniform(0.05, 0.4), "SCH": 0.04 * (vaults and dice.random() < 0.25)},
            "season": dice.choice(SEASONS),
        }


def generate(draw: Draw) -> dict[str, bytes]:
    region, dice = Region(draw), draw.dice
    taken_over = dice.sample(list(region.customers), len(region.customers) // 9)
    closed = [{"account": f"A0{100 + n}", "successor": name if n % 4 else ""} for n, name in enumerate(taken_over)]
    accounts = [(name, name, True) for name in region.customers]
    accounts += [(row["account"], name, bool(row["successor"])) for row, name in zip(closed, taken_over, strict=True)]
    despatches = []
    shipped, handled, needed = (defaultdict[Any, float](float) for _ in range(3))
    for account, name, lasts in accounts:
        customer, growth = region.customers[name], region.growth.get(name, 0) * ("growth" in draw.terms)
        for quarter, pallets, row in _despatches(draw, account, customer):
            despatches.append(row)
            shipped[customer["depot"], quarter] += pallets
            handled[customer["depot"], quarter] += pallets * (region.handlings(customer["depot"], name) if lasts else 1)
            if lasts and row["reason"] != draw.terms["campaign_code"]:
                for kind, times in ("all", region.handlings(customer["home"], name)), (row["goods"], 1):
                    needed[customer["home"], kind, quarter] += times * pallets * (1 + growth / 100)
    for name, site in region.sites.items():
        site |= _sizes(draw, site, *(max(needed[name, kind, n] for n in range(4)) for kind in ("all", "FRG")))
    columns = "customer", "type", "service", "bank", "depot"
    return {
        "sites.csv": csv_file([region.sites[name] for name in sorted(region.sites)]),
        "customers.csv": csv_file([{key: one[key] for key in columns} for _, one in sorted(region.customers.items())]),
        "lanes.csv": csv_file(list(_lanes(region))),
        "despatches.csv": csv_file(sorted(despatches, key=lambda row: (row["month"], row["account"]))),
        "closed_accounts.csv": csv_file(closed),
        "sales_forecast.csv": csv_file(
            [{"customer": n, "growth_pct": pct} for n, pct in sorted(region.growth.items())]
        ),
        "depot_log.csv": csv_file(list(_log(region, shipped, handled))),
        "complaints.csv": csv_file(sorted(_complaints(region), key=lambda row: row["month"])),
        "past_projects.csv": csv_file(list(_projects(draw))),
        "emails.txt": EMAILS,
    }


def _despatches(draw: Draw, account: str, customer: Record) -> Iterator[tuple[int, float, Record]]:
    dice, campaign, totes = draw.dice, draw.terms["campaign_code"], draw.terms["totes_per_pallet"]
    reasons = [code for code in ("R1", "R1", "R2", "R5", "R7") if code != campaign]
    for month in range(12):
        usual = customer["monthly"] * customer["season"][month // 3]
        lines = [(goods, usual * share, dice.choice(reasons)) for goods, share in customer["shares"].items() if share]
        lines += [("GEN", 14, campaign)] * (customer["type"] == "surgery" and month in (9, 10))
        for goods, pallets, reason in lines:
            unit, each = ("PAL", 1) if pallets > 9 else ("TOT", totes)
            quantity = ceil(pallets * each * dice.uniform(0.8, 1.2))
            row = {"month": f"2026-{month + 1:02}", "account": account, "depot": customer["depot"], "goods": goods}
            yield month // 3, quantity / each, row | {"quantity": quantity, "unit": unit, "reason": reason}


def _sizes(draw: Draw, site: Record, peak: float, cold_peak: float) -> Record:
    dice, new = draw.dice, site["tenure"] == "candidate"
    usual = dice.uniform(2400, 5200) if new else dice.uniform(1800, 4200)
    rated = 50 * ceil(max(usual * (1 if draw.full else 0.35), 102 * peak / draw.terms["usable_pct"]) / 50)
    cost = (70_000 + 48 * rated) * dice.uniform(0.85, 1.15) * (0.65 if new else 1) * (1 if draw.full else 0.6)
    return {
        "rated_pallets": rated,
        "cold_pallets": ceil(max(rated * dice.uniform(0.14, 0.24), 1.02 * cold_peak)),
        "annual_cost": 100 * round(cost / 100),
        "extension_pallets": rated * 2 // 5,
        "extension_cost": 100 * round(rated * dice.uniform(0.06, 0.12)),
    }


def _lanes(region: Region) -> Iterator[Record]:
    for name, customer in sorted(region.customers.items()):
        quoted = {*region.nearest(name, list(region.sites))[:11], *region.nearest(name, region.workable)[:2]}
        for site in sorted({*quoted, customer["depot"]}):
            rate = round((4 + 0.36 * region.km(site, name)) * region.dice.uniform(0.92, 1.08), 2)
            yield {"site": site, "customer": name, "per_pallet": rate, "minutes": region.minutes(site, name)}


def _log(region: Region, shipped: dict[Any, float], handled: dict[Any, float]) -> Iterator[Record]:
    terms = region.terms
    for site in sorted(region.current):
        stock = terms["stock_pounds"] * sqrt(sum(round(shipped[site, quarter]) for quarter in range(4))) / 4
        for quarter in range(4):
            pallets = round(shipped[site, quarter])
            over = 100 * round(handled[site, quarter]) / region.sites[site]["rated_pallets"] - terms["usable_pct"]
            trunking = pallets * region.sites[site]["hub_km"] * terms["trunk_pence"] / 100
            trunking += max(0, pallets - terms["trailer_pallets"]) * terms["courier_pounds"]
            row = {"depot": site, "quarter": f"2026-Q{quarter + 1}", "pallets": pallets}
            costs = {"trunking_cost": round(trunking), "stock_cost": round(stock)}
            yield row | {"backlog_days": min(60, max(0, ceil(over)))} | costs


def _complaints(region: Region) -> Iterator[Record]:
    dice, terms = region.dice, region.terms
    yield {"month": "2026-01", "customer": next(iter(region.customers)), "subject": "invoice sent late"}
    for name, customer in region.customers.items():
        far = region.true_minutes(customer["depot"], name) > terms["reach_minutes"]
        subjects = ["late delivery"] * dice.randint(3, 6) * (far and customer["service"] == terms["same_day"])
        for subject in subjects + [dice.choice(["damaged", "wrong item"])] * (dice.random() < 0.15):
            yield {"month": f"2026-{dice.randint(1, 12):02}", "customer": name, "subject": subject}


def _projects(draw: Draw) -> Iterator[Record]:
    for year in range(2019, 2026):
        openings = [("opened", "lease")] * (draw.terms["new_sites"] if year % 3 == 0 else 1)
        for action, tenure in *openings, ("closed", "lease" if year % 2 else "freehold"):
            cost = 1000 * draw.dice.randint(120, 280)
            paid = cost * draw.terms["exit_pct"] // 100 * ((action, tenure) == ("closed", "lease"))
            yield {"year": year, "action": action, "tenure": tenure, "annual_cost": cost, "paid": paid}
