"""A scrap yard, a week's casting programme, and a half year of records that obey the rules."""

from collections.abc import Iterator
from datetime import date, timedelta
from math import inf
from random import Random
from typing import Any

from scenarios.suite.kit import Draw, csv_file, emails
from verifiers.rules.scrap_charges_data import ELEMENTS, PRIME, crust_iron

Record = dict[str, Any]
ALLOYS = {
    "6060": (0.24, 0.06, 0.1, 0.08),
    "6082": (0.42, 0.1, 0.55, 0.18),
    "3105": (0.62, 0.22, 0.6, 0.3),
    "5754": (0.36, 0.09, 0.45, 0.16),
    "6061": (0.55, 0.3, 0.15, 0.22),
}
SCRAP = [  # Each element, and then the price.
    (0.19, 0.03, 0.05, 0.04, 2130),
    (0.50, 0.12, 0.85, 0.10, 1640),
    (0.32, 0.42, 0.12, 0.12, 1720),
    (0.30, 0.06, 0.15, 0.45, 1700),
    (0.72, 0.08, 0.12, 0.10, 1660),
    (0.26, 0.04, 0.45, 0.05, 1930),
    (0.36, 0.10, 0.22, 0.15, 1850),
]
FORMS = ("sows", "bales", "turnings", "bales", "sows")
SUPPLIERS = ("Arden", "Bosk", "Cray", "Dunmore", "Elver", "Fenn")
CUSTOMERS = ("Northern Extrusions", "Valley Sheet", "Harbour Profiles", "Kestrel Forge")
KINDS = ("reverb", "twin")


def common(draw: Draw) -> dict[str, bytes]:
    columns, checks = [f"{name}_max" for name in ELEMENTS], list(_checks(draw))
    melts, accounts = zip(*_old_melts(draw), strict=True)
    return {
        "alloys.csv": csv_file([{"alloy": name} | dict(zip(columns, ALLOYS[name], strict=True)) for name in ALLOYS]),
        "history/lab_checks.csv": csv_file(checks),
        "history/melts.csv": csv_file(melts),
        "history/accounts.csv": csv_file(accounts),
        "emails.txt": emails(
            ("2026-04-14", "Sales", "Returns", "Scrap that a customer sends back is theirs, for their own melts only."),
            ("2026-04-15", "Buying", "Re: Returns", "We pay for it like any other. Metal is metal."),
        ),
    }


def generate(draw: Draw) -> dict[str, bytes]:
    dice, count, each = draw.dice, *((4, 24) if draw.full else (2, 2))
    furnaces = [
        {"furnace": f"F{index + 1}", "kind": KINDS[index % 2]}
        | {f"last_{name}": round(0.9 * most, 3) for name, most in zip(ELEMENTS, ALLOYS["6082"], strict=True)}
        for index in range(count)
    ]
    melts = [
        {"melt": f"M{101 + index}", "furnace": f"F{index % count + 1}", "alloy": dice.choice(list(ALLOYS))}
        | {"customer": dice.choice(CUSTOMERS), "min_t": size - 2, "max_t": size}
        for index in range(count * each)
        for size in [dice.randint(26, 32)]
    ]
    lots = [_lot(dice, index) for index in range(150 if draw.full else 21)]
    tickets = [
        {"ticket": f"T{801 + index}", "lot": lot["lot"], "loads": dice.randint(2, lot["loads"] // 2)}
        for index, lot in enumerate(dice.sample(lots, len(lots) // 4))
    ]
    prime: Record = {"lot": PRIME, "supplier": "smelter", "origin": "", "form": "ingots", "finish": "N", "status": "OK"}
    prime |= {"loads": 9999, "load_t": 0.5, "price": draw.terms["metal_price"]}
    return {
        "furnaces.csv": csv_file(furnaces),
        "melts.csv": csv_file(melts),
        "lots.csv": csv_file([*lots, prime | dict(zip(ELEMENTS, (0.08, 0.002, 0.002, 0.01), strict=True))]),
        "yard_tickets.csv": csv_file(sorted(tickets + tickets[::3], key=lambda ticket: ticket["ticket"])),
    }


def _lot(dice: Random, index: int) -> Record:
    *usual, price = SCRAP[index % len(SCRAP)]
    form, finish = FORMS[index % len(FORMS)], dice.choice("NNCL")
    lot: Record = {"lot": f"Y{3101 + index}", "supplier": dice.choice(SUPPLIERS)}
    lot |= {"origin": dice.choice(CUSTOMERS) if index % 6 == 5 else "", "form": form, "finish": finish}
    lot |= {"status": {3: "S1", 8: "S2"}.get(index % 11, "OK"), "loads": dice.randint(8, 30)}
    discount = {"sows": 1, "bales": 0.95, "turnings": 0.86}[form] * (1 if finish == "N" else 0.95)
    lot |= {"load_t": dice.randint(60, 150) / 100, "price": round(price * discount * dice.uniform(0.96, 1.04))}
    return lot | {name: round(level * dice.uniform(0.7, 1.2), 3) for name, level in zip(ELEMENTS, usual, strict=True)}


def _checks(draw: Draw) -> Iterator[Record]:
    """Deliveries that the laboratory melted and measured, with a standard beside each."""
    dice = draw.dice
    ratios = {(one, name): dice.choice([1, 1, 1.1, 1.2, 1.35]) for one in SUPPLIERS for name in ELEMENTS}
    for index in range(1440 if draw.full else 360):
        day = str(date(2025, 11, 20) + timedelta(index // (8 if draw.full else 2)))
        (supplier, name), declared = list(ratios)[index % len(ratios)], dice.randint(50, 600) / 1000
        reads = (1 if day >= draw.terms["recalibrated"] else 0.8) * dice.uniform(0.99, 1.01)
        found = round(declared * ratios[supplier, name] * reads * dice.uniform(0.93, 1.07), 3)
        check = {"date": day, "supplier": supplier, "element": name, "declared": declared, "found": found}
        yield check | {"standard_read_pct": round(100 * reads, 1)}


def _old_melts(draw: Draw) -> Iterator[tuple[Record, Record]]:
    """Each melt in the furnace log, and in the accounts."""
    dice, terms = draw.dice, draw.terms
    last: dict[str, Record] = {kind: {"Fe_cast": 0.3, "cast_t": inf, "turnings_t": 0} for kind in KINDS}
    for number in range(400):
        kind, alloy, charged = KINDS[number % 2], dice.choice(list(ALLOYS)), dice.randint(26, 33)
        turnings_share = 0.6 * (terms["well_kind"] == kind) if "well_kind" in terms else 0.45
        forms = {"bales": dice.randint(0, 14), "turnings": dice.randint(1, 7) * (dice.random() < turnings_share)}
        metal = round(charged - sum(tonnes * terms[f"{form}_loss_pct"] / 100 for form, tonnes in forms.items()), 2)
        iron, manganese = (round(ALLOYS[alloy][at] * dice.uniform(0.6, 0.95), 3) for at in (0, 2))
        wire, before = terms.get("wire_iron", 0) * forms["bales"] * (1 - terms["bales_loss_pct"] / 100), last[kind]
        mixed = (iron * metal + wire + before["Fe_cast"] * terms["heel_t"]) / (metal + terms["heel_t"])
        found = round(mixed + crust_iron(metal - before["cast_t"], terms), 3)
        finishes = {f"finish_{code}_t": dice.randint(0, 9) for code in "CL"}
        smoke = finishes.get(f"finish_{terms.get('painted_code')}_t", 0) > terms.get("painted_t", inf)
        sludge = found + 2 * manganese > terms.get("sludge_limit", inf)
        lots, cost = dice.randint(3, terms["most_lots"]), round(charged * dice.uniform(1800, 2000))
        dredging = terms["dredging_cost"] * bool(forms["turnings"] and before["turnings_t"])
        earned = round(metal * terms["metal_price"]) - cost - lots * terms["lot_fee"] - dredging
        melt: Record = {"number": number + 1, "furnace": f"F{number % 2 + 1}", "alloy": alloy, "lots": lots}
        melt |= {"charged_t": charged} | {f"{form}_t": tonnes for form, tonnes in forms.items()} | finishes
        melt |= {"cast_t": metal, "Fe_of_charge": iron, "Fe_cast": found, "Mn_cast": manganese}
        melt |= {"remarks": " ".join(["smoke"] * smoke + ["sludge"] * sludge)}
        last[kind] = melt
        yield melt, {"entry": 50311 + number, "melt_number": number + 1, "charge_cost": cost, "earned": earned}
