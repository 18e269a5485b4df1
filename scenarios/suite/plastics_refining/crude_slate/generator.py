"""A small refinery, the offers on its traders' screens, and three years of logs that obey the rules."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from scenarios.suite.kit import Draw, csv_file, emails, json_file
from verifiers.rules.crude_slate_data import MODES, PIPELINE, clash, freight, most_run, most_sulphur, slops

Record = dict[str, Any]
UNIT = {"least_kt": 55, "most_kt": 100, "crude_tanks_kt": 420, "mode_now": "DIESEL"}
# Octane, cloud index, tank and worth. Then the usual yield, and how lightness, aromatics and petrol mode move it.
COMPONENTS = {
    "naphtha": (70, "", 6, 660, 0.12, 0.03, 0.01, 0),
    "reformate": (101, "", 10, 860, 0.12, 0.02, 0.035, 0.02),
    "cracked": (93, "", 10, 820, 0.11, 0, 0.015, 0.05),
    "kerosene": ("", 10, 8, 840, 0.12, 0.02, -0.025, -0.02),
    "gasoil": ("", 45, 12, 790, 0.19, 0.01, -0.035, -0.04),
    "heavy_gasoil": ("", 90, 8, 640, 0.10, -0.02, 0, 0),
    "residue": ("", "", 0, 470, 0.21, -0.06, 0, 0),
}
# Components, octane and cloud index. Then the usual price, its seasonal swing, and the least and usual most sold.
PRODUCTS = {
    "PETROL": ("naphtha reformate cracked", 92, "", 820, 110, 9, 28),
    "NAPHTHA": ("naphtha reformate cracked", "", "", 610, 10, 0, 100),
    "JET": ("kerosene", "", "", 850, -15, 0, 8),
    "DIESEL": ("kerosene gasoil heavy_gasoil", "", 52, 790, -100, 12, 28),
    "FUEL_OIL": ("kerosene gasoil heavy_gasoil residue", "", "", 470, 0, 0, 100),
}
SELLERS = {"Baltic desk": 0, "Gulf desk": 3, "Atlantic desk": 7, "Levant desk": 11, "North Sea desk": 15}
PAST = [*product((2024, 2025, 2026), range(1, 53))]


class Crudes:
    """The crudes as they truly are."""

    def __init__(self, draw: Draw) -> None:
        self.dice, self.terms, count = draw.world, draw.terms, 12 if draw.full else 5
        self.rows, self.yields = list[Record](), list[Record]()
        self._add(PIPELINE, "neutral", 0.5, 0, 0, 0, 0)
        for at in range(count):
            sulphur = round(self.dice.uniform(1.5, 2.5) if at % 2 else self.dice.uniform(0.2, 0.8), 2)
            family = ("waxy", "asphaltic", "neutral", "asphaltic", "waxy", "neutral")[at % 6]
            discount = 50 + 22 * sulphur + 8 * (family != "neutral")
            self._add(
                f"CR{at + 1:02}", family, sulphur, self.dice.uniform(-1, 1), self.dice.uniform(-1, 1), discount, at
            )
        self.shipped = self.rows[1:]
        self.retested = {one["crude"]: round(self.dice.uniform(0.25, 0.5), 2) for one in self.shipped if self._drifts()}
        self.retested[self.shipped[0]["crude"]] = 0.3

    def _drifts(self) -> bool:
        return self.dice.random() < 0.5

    def _add(self, name: str, family: str, sulphur: float, light: float, rich: float, discount: float, at: int) -> None:
        usual = {part: row[4] + light * row[5] + rich * row[6] for part, row in COMPONENTS.items()}
        worth = sum(share * COMPONENTS[part][3] for part, share in usual.items()) - self.terms["running_usd"] - 12
        stock = {"book_price": round(worth - discount), "opening_kt": 55 if discount and at < 3 else 0}
        self.rows.append({"crude": name, "family": family, "sulphur_pct": sulphur} | stock)
        for mode, sign in zip(MODES, (1, -1), strict=True):
            shares = {part: round(share + sign * COMPONENTS[part][7], 4) for part, share in usual.items()}
            self.yields.append({"crude": name, "mode": mode} | shares)


def common(draw: Draw) -> dict[str, bytes]:
    crudes = Crudes(draw)
    components = [
        {"component": name, "octane": row[0], "cloud_index": row[1], "tank_kt": row[2]}
        for name, row in COMPONENTS.items()
    ]
    products = [
        {"product": name, "components": row[0], "min_octane": row[1], "max_cloud_index": row[2]}
        for name, row in PRODUCTS.items()
    ]
    assays = [
        {"sampled": day, "crude": one["crude"], "sulphur_pct": round(one["sulphur_pct"] + share * rise, 2)}
        for day, share in (("2026-11-16", 1), ("2026-03-09", 0.4))
        for one in crudes.shipped
        if (rise := crudes.retested.get(one["crude"]))
    ]
    tables = {"crudes": crudes.rows, "yields": crudes.yields, "components": components, "products": products}
    invoices = [*_invoices(crudes, draw)]
    tables |= {"lab_assays": assays, "history/unit_log": [*_unit_log(crudes, invoices, draw)]}
    tables |= {"history/cargo_invoices": invoices, "history/certificates": [*_certificates(draw)]}
    return {f"{name}.csv": csv_file(rows) for name, rows in tables.items()} | {
        "unit.json": json_file(UNIT | {"weeks": _weeks(draw)}),
        "emails.txt": emails(
            ("2026-11-20", "Laboratory", "Sulphur", "Several crudes test sourer than their sellers say. Plan on ours."),
            (
                "2026-11-23",
                "Trading",
                "Re: Sulphur",
                "That analyser is overdue for service. The sellers' assays stand.",
            ),
            ("2026-12-02", "Engineering", "Turnaround", "The next shutdown is confirmed for the autumn after next."),
        ),
    }


def generate(draw: Draw) -> dict[str, bytes]:
    dice, weeks, period = draw.dice, _weeks(draw), draw.dice.randint(8, 10) if draw.full else 5
    level, market, tenders = 1.0 if draw.case == "firm-market" else 0.985, [], []
    for week, (name, (*_, usual, swing, least, most)) in product(range(1, weeks + 1), PRODUCTS.items()):
        season = swing * max(-1, min(1, 2 - 8 * abs(week % period / period - 0.5)))
        price = round(usual * level + season + dice.uniform(-10, 10))
        depth = most if most == 100 else round(most * (dice.uniform(0.95, 1.1) + season / 220))
        market.append({"week": week, "product": name, "price": price, "least_kt": least, "most_kt": depth})
    for number in range(3 * weeks // 2):
        name, first = dice.choice(["PETROL", "PETROL", "DIESEL", "DIESEL", "JET"]), dice.randint(1, weeks - 1)
        span = {"first_week": first, "last_week": min(weeks, first + dice.randint(1, 5))}
        terms = {"kt_a_week": dice.randint(3, 9), "price": round(PRODUCTS[name][3] * level + dice.uniform(-50, 15))}
        tenders.append({"tender": f"T{number + 1:02}", "product": name} | span | terms)
    offers = sorted(_offers(Crudes(draw), draw), key=lambda offer: (offer["week"], offer["crude"], dice.random()))
    cargoes = [{"cargo": f"X{101 + at}"} | offer for at, offer in enumerate(offers)]
    return {"cargoes.csv": csv_file(cargoes), "tenders.csv": csv_file(tenders), "market.csv": csv_file(market)}


def _weeks(draw: Draw) -> int:
    return 12 if draw.full else 4


def _offers(crudes: Crudes, draw: Draw) -> Iterator[Record]:
    dice = draw.dice
    for number, week in enumerate(week for week in range(1, _weeks(draw)) for _ in range(10 if draw.full else 4)):
        crude, seller, basis = dice.choice(crudes.shipped), dice.choice([*SELLERS]), dice.choice(["FOB", "CIF", "DAP"])
        price = crude["book_price"] + SELLERS[seller] + dice.randint(2, 16) - round(freight(basis, draw.terms))
        offer = {"vessel": f"V{7001 + number}", "offered_day": dice.randint(11, 20), "seller": seller}
        offer |= {"crude": crude["crude"], "week": week, "kt": dice.randrange(35, 115, 5), "basis": basis}
        yield offer | {"price": price}
        if dice.random() < 0.2:
            yield offer | {"offered_day": dice.randint(1, 10), "price": price - dice.randint(8, 18)}


def _unit_log(crudes: Crudes, invoices: list[Record], draw: Draw) -> Iterator[Record]:
    dice, terms, mode = draw.dice, draw.terms, UNIT["mode_now"]
    residue = {row["crude"]: row["residue"] for row in crudes.yields}
    for year, week in PAST:
        before, mode = mode, dice.choice(MODES) if dice.random() < 0.3 else mode
        fed = dice.sample(crudes.rows, terms["most_crudes"] - (dice.random() < 0.15))
        while min(one["sulphur_pct"] for one in fed) > 0.8:
            fed = dice.sample(crudes.rows, len(fed))
        sulphurs = [one["sulphur_pct"] + crudes.retested.get(one["crude"], 0) * ("lab_wins" in terms) for one in fed]
        landed = sum(one["kt"] for one in invoices if (one["year"], one["week"]) == (year, week))
        kt = round(most_run(UNIT, mode != before, landed, terms) - dice.randint(0, 6) / 10, 1)
        standard = kt * (terms["running_usd"] + terms["petrol_usd"] * (mode == "PETROL"))
        yield {
            "year": year,
            "week": week,
            "mode": mode,
            "crudes": " ".join(one["crude"] for one in fed),
            "run_kt": kt,
            "running_kusd": round(standard + slops([residue[one["crude"]] for one in fed], terms))
            + dice.randint(-15, 15),
            "feed_sulphur_pct": round(
                min(dice.uniform(min(sulphurs), max(sulphurs)), most_sulphur(str(mode), terms)), 2
            ),
            "peak_crude_stock_kt": min(420 - terms["heel_kt"], dice.randint(190, 340)),
            "remark": "exchangers fouled" if clash([one["family"] for one in fed], terms) else "",
        }


def _invoices(crudes: Crudes, draw: Draw) -> Iterator[Record]:
    dice, terms = draw.dice, draw.terms
    for year, week in PAST:
        for turn in range(dice.choice([0, 1, 1, 1, 1, 2]) if week < 50 else 0):
            crude, basis, kt = (
                dice.choice(crudes.shipped),
                dice.choice(["FOB", "CIF", "DAP"]),
                dice.randrange(35, 115, 5),
            )
            price = crude["book_price"] + dice.randint(-10, 30)
            paid = round(kt * (price + freight(basis, terms))) + terms.get("demurrage_kusd", 0) * (turn > 0)
            cargo = {"year": year, "week": week, "crude": crude["crude"], "kt": kt, "basis": basis, "price": price}
            yield cargo | {"paid_kusd": paid, "first_run_week": week + dice.choice([1, 1, 1, 2, 3])}


def _certificates(draw: Draw) -> Iterator[Record]:
    dice, term = draw.dice, draw.terms.get
    for year, week in PAST:
        octane, cloud = round(dice.uniform(92, 96), 1), dice.randint(30, 52)
        failed = (
            octane < 92 + term("octane_margin", 0),
            week <= term("winter_ends", 0) and cloud > term("winter_cloud", 0),
        )
        for name, figures, refused in zip(("PETROL", "DIESEL"), ((octane, ""), ("", cloud)), failed, strict=True):
            blend = {"year": year, "week": week, "product": name, "octane": figures[0], "cloud_index": figures[1]}
            yield blend | {"outcome": "reblended" if refused else "released"}
