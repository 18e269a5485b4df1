"""A store's catalogue and two years of issues. Its racking and clerks just suffice for one plain plan."""

from collections.abc import Iterator
from datetime import date, timedelta
from math import ceil, inf
from typing import Any

import numpy as np

from scenarios.suite.kit import Draw, csv_file, emails, json_file
from verifiers.rules.spare_levels_data import ISSUE, WEEKS, Array, audit, by_supplier

Record = dict[str, Any]
FAMILIES = ("doors", "controls", "brakes", "ropes", "drives", "fittings")
FIRST_DAY = date(2025, 1, 6)
EMAILS = emails(
    ("2026-10-12", "Sales", "Renewals", "One of the big contracts is out to retender, but I am sure we shall keep it."),
    ("2026-10-13", "Finance", "Re: Renewals", "We were the dearest bid. I would not buy stock for it."),
    ("2026-11-09", "Field supervisor", "Batteries", "Two more from the big delivery were flat out of the box."),
)


def generate(draw: Draw) -> dict[str, bytes]:
    dice, terms = draw.dice, draw.terms
    suppliers = [_supplier(draw, number) for number in range(180 if draw.full else 12)]
    numbers = dice.sample(range(10000, 100000), 3 * (count := 3600 if draw.full else 96))
    parts = [_part(draw, f"P{number}", suppliers[n % len(suppliers)]) for n, number in enumerate(numbers[:count])]
    parts.sort(key=lambda part: part["part"])
    names = np.array([[f"P{numbers[count + n]}", f"P{numbers[-1 - n]}", part["part"]] for n, part in enumerate(parts)])
    changed = [n for n, part in enumerate(parts) if part["listed_week"] == 1 and dice.random() < 0.12]
    renumbered = np.zeros((count, 2), dtype=int)  # The weeks until which a part had its first and second numbers.
    for n in changed:
        renumbered[n] = dice.choice([0, 0, 30]), dice.randint(45, 90)
    chains = [names[n, step : step + 2] for n in changed for step in (0, 1) if renumbered[n, step]]
    issues, weekly = _issues(draw, parts, names, renumbered)
    mean, variance = _moments(parts, weekly)
    for total, each in ("weekly_litres", "litres"), ("weekly_value", "unit_cost"):
        totals = by_supplier(np.array([part["supplier"] for part in parts]), mean * [part[each] for part in parts])
        for one in suppliers:
            one[total] = totals[one["supplier"]]
    litres, lines = _plain_plan(draw, parts, mean, variance)
    racking, hours = 10 * ceil(10.3 * litres / terms["usable_pct"]), ceil(lines / terms["clerk_lines"])
    receipts = [row for one in suppliers for row in _receipts(draw, one, [p for p in parts if p["source"] is one])]
    booked = (round(hours * terms["clerk_lines"] * min(1, dice.uniform(0.85, 1.1))) for _ in range(WEEKS))
    return {
        "parts.csv": csv_file([_without(part, "source", "rate", "most") for part in parts]),
        "suppliers.csv": csv_file(
            [_without(one, "days", "batteries", "weekly_litres", "weekly_value") for one in suppliers]
        ),
        "issues.csv": issues,
        "supersessions.csv": csv_file([{"old_part": old, "new_part": new} for old, new in sorted(map(tuple, chains))]),
        "receipts.csv": csv_file(sorted(receipts, key=lambda row: row["ordered"])),
        "invoices.csv": csv_file([_invoice(draw, one) for week in range(16) for one in _due(suppliers, week)]),
        "goods_in_log.csv": csv_file([{"week": week, "lines_booked": lines} for week, lines in enumerate(booked, 1)]),
        "store.json": json_file({"racking_litres": racking, "clerk_hours": hours}),
        "emails.txt": EMAILS,
    }


def _without(record: Record, *keys: str) -> Record:
    return {key: value for key, value in record.items() if key not in keys}


def _supplier(draw: Draw, number: int) -> Record:
    dice, origin = draw.dice, ["UK", "UK", "CN", "UK", "DE", "US"][number % 6]
    quoted, by_sea = dice.randint(1, 2) + 2 * (origin in ("CN", "US")), origin == draw.terms.get("sea_origin")
    batteries = origin in ("UK", "DE") and number % 12 in (1, 4, 6)
    cycles = [4, 8] if by_sea else [1, 2] if batteries and "fresh_batteries" in draw.terms else [1, 2, 2, 4, 4, 8]
    row = {
        "supplier": f"V{101 + number}",
        "origin": origin,
        "quoted_weeks": quoted,
        "present_cycle": dice.choice(cycles),
    }
    return row | {"days": 7 * quoted + dice.randint(-2, 16), "batteries": batteries}


def _part(draw: Draw, name: str, supplier: Record) -> Record:
    dice = draw.dice
    dear, busy, bulky = dice.random(), dice.random(), dice.random()
    box = dice.choice([1, 1, 1, 4, 6]) if dear < 0.7 else 1
    return {
        "part": name,
        "family": "batteries" if supplier["batteries"] and dice.random() < 0.3 else dice.choice(FAMILIES),
        "supplier": supplier["supplier"],
        "criticality": draw.terms["vital_code"]
        if dice.random() < 0.12
        else dice.choice(_others("XYZ", draw, "vital_code")),
        "unit_cost": round(4 + 420 * dear * dear * dear * dice.uniform(0.3, 1) * (0.5 + int(name[-1]) / 9), 2),
        "litres": round(0.3 + 30 * bulky * bulky * bulky, 1),
        "box_units": box,
        "listed_week": dice.randint(40, 85) if dice.random() < 0.1 else 1,
        "source": supplier,
        "rate": 0.15 + 4.6 * busy * busy,  # Issues a week.
        "most": dice.choice([1, 2, 3]) if box == 1 else 1,  # In one issue.
    }


def _others(codes: Any, draw: Draw, term: str) -> list[str]:
    return [code for code in codes if code != draw.terms[term]]


def _issues(draw: Draw, parts: list[Record], names: Array, renumbered: Array) -> tuple[bytes, Array]:
    """The file, and the true demand by part and week."""
    random, terms = np.random.RandomState(draw.dice.getrandbits(32)), draw.terms
    rate, listed, most, box = (
        np.array([one[key] for one in parts]) for key in ("rate", "listed_week", "most", "box_units")
    )
    part = np.repeat(np.arange(len(parts)), np.ceil(rate * (WEEKS + 1 - listed)).astype(int))

    def below(limit: Any) -> Array:
        return random.randint(1_000_000, size=len(part)) % limit  # type: ignore[no-any-return]

    week = listed[part] + below(WEEKS + 1 - listed[part])
    project, boxed = below(150) == 0, (box[part] > 1) & (below(6) == 0)
    quantity = np.where(project, 6 + below(8), 1 + below(most[part]))
    ordinary = np.array(_others(("M1", "M3", "M5", "M8"), draw, "project_code"))
    movement = np.where(project, terms["project_code"], ordinary[below(3)])
    contract = np.array(["C1", "C2", "C3", "C4", "C5", "C6"])[np.where(below(3) == 0, part % 6, below(6))]
    counts = ~project & (contract != terms.get("lost_contract", ""))
    units = quantity * np.where(boxed, box[part], 1) * counts
    weekly = np.bincount(part * WEEKS + week - 1, units, len(parts) * WEEKS).reshape(-1, WEEKS)
    name = names[part, (week[:, None] > renumbered[part]).sum(axis=1)]
    order = np.argsort(week * 1_000_000 + below(1_000_000), kind="stable")
    columns = (one[order].tolist() for one in (week, name, quantity, np.where(boxed, "BX", "EA"), movement, contract))
    rows = [
        f"{n},{a},{b},{c},{d},{e},{f}\n" for n, (a, b, c, d, e, f) in enumerate(zip(*columns, strict=True), 100_000)
    ]
    text = "".join(row * times for row, times in zip(rows, (1 + (below(14) == 0)).tolist(), strict=True))
    return f"{','.join(ISSUE)}\n{text}".encode(), weekly


def _moments(parts: list[Record], weekly: Array) -> Array:
    known = [weeks[part["listed_week"] - 1 :] for weeks, part in zip(weekly, parts, strict=True)]
    return np.array([[weeks.mean(), weeks.var(ddof=1)] for weeks in known]).T


def _plain_plan(draw: Draw, parts: list[Record], mean: Array, variance: Array) -> tuple[float, float]:
    """The litres and the weekly lines of a plan in which every part meets its family's target by itself."""
    term = draw.terms.get
    fortnightly = {one["supplier"] for one in parts if one["family"] == "batteries"}
    cycles = [2 if one["supplier"] in fortnightly else 4 for one in parts]
    lead = [
        ceil(one["source"]["days"] / 7) + _weeks_to_shelf(draw, one, n) for one, n in zip(parts, cycles, strict=True)
    ]
    found = audit(mean, variance, np.array(lead), np.array(cycles))
    target = np.array([term("vital_pct" if one["criticality"] == term("vital_code") else "fill_pct") for one in parts])
    levels = (found.unsupplied > (mean * (1 - target / 100))[:, None] + 1e-9).sum(axis=1)
    return round(float(levels @ [one["litres"] for one in parts]), 1), round(float(found.lines.sum()), 1)


def _weeks_to_shelf(draw: Draw, part: Record, cycle: int) -> int:
    term = draw.terms.get
    in_yard = cycle * part["source"]["weekly_litres"] > term("yard_litres", inf)
    return int(in_yard + (part["family"] == term("inspected_family")) * term("inspection_weeks", 0))


def _receipts(draw: Draw, supplier: Record, parts: list[Record]) -> Iterator[Record]:
    """A line from each of its last orders. Early and late ones pair off, so their mean is the supplier's usual time."""
    early = [draw.dice.randint(0, 4) for _ in range(6)]
    for number, off in enumerate(draw.dice.sample([*early, *(-days for days in early)], 12)):
        part, ordered = draw.dice.choice(parts), FIRST_DAY + timedelta(weeks=92 - number * supplier["present_cycle"])
        received = ordered + timedelta(supplier["days"] + off)
        days = {
            "ordered": ordered,
            "received": received,
            "shelved": received + timedelta(7 * _weeks_to_shelf(draw, part, supplier["present_cycle"])),
        }
        yield {"supplier": supplier["supplier"], "part": part["part"]} | {key: str(day) for key, day in days.items()}


def _due(suppliers: list[Record], week: int) -> list[Record]:
    return [one for number, one in enumerate(suppliers) if (week + number) % one["present_cycle"] == 0]


def _invoice(draw: Draw, supplier: Record) -> Record:
    goods = round(supplier["present_cycle"] * supplier["weekly_value"] * draw.dice.uniform(0.8, 1.2))
    carriage = draw.terms["carriage_pounds" if supplier["origin"] == "UK" else "import_pounds"]
    carriage += (goods > draw.terms["secure_value"]) * draw.terms["secure_pounds"]
    return {"supplier": supplier["supplier"], "goods": goods, "invoiced": goods + carriage}
