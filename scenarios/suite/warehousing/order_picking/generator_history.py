"""Last month's batches and a year of handset scans, which obey the warehouse's rules."""

from collections.abc import Mapping
from math import ceil, inf
from typing import Any

import numpy as np

from scenarios.suite.kit import Draw, clock, csv_file
from verifiers.rules.order_picking_data import (
    cage_fee,
    emptying_minutes,
    entry_minutes,
    ramp_minutes,
    reload_minutes,
    spacers,
)

Record = dict[str, Any]
# The percentage of orders that have a line of each class other than GEN.
CLASSES = {
    "trolleys": {"FEED": 18, "CHEM": 10, "FERT": 10, "GLASS": 14, "SACK": 12, "TOOL": 10},
    "carts": {"S2": 10, "S4": 10, "FRIDGE": 15},
    "waves": {"PAPER": 20, "FURN": 15, "BOARD": 15, "AERO": 6, "BATT": 6},
}
VANS = ["North", "City", "Coast", "Dales", "Late"]
HANDSETS, SCANS_A_SHIFT = 8, 500


def departures(draw: Draw) -> dict[str, int]:
    first, gap = (14 * 60 + 30, 45) if draw.full else (14 * 60 + 20, 10)
    return {van: first + gap * at for at, van in enumerate(VANS)}


def batch_log(draw: Draw, site: Record) -> dict[str, bytes]:
    """A file of the batches, and one of their orders or zones."""
    dice, method, rows, parts = draw.dice, draw.terms["method"], list[Record](), list[Record]()
    for number in range(1, 900 if draw.full else 300):
        classes = ["GEN", *(kind for kind in CLASSES[method] if dice.random() < 0.3)]
        aisles = sorted(dice.sample(range(1, site["aisles"] + 1), dice.randint(2, site["aisles"] * 5 // 9)))
        details = {"trolleys": _trolley, "carts": _cart, "waves": _wave}[method](draw, site, classes, aisles)
        for part in details.pop("parts"):
            parts.append({"batch": number} | ({} if "zone" in part else {"order": f"SO{60001 + len(parts)}"}) | part)
        rows.append({"batch": number, "classes": " ".join(classes)} | details)
    return {
        "last_month.csv": csv_file(rows),
        f"last_month_{'zones' if method == 'waves' else 'orders'}.csv": csv_file(parts),
    }


def _walk(draw: Draw, site: Record, aisles: list[int]) -> tuple[Record, float]:
    """Where a batch went, and the minutes that this and its set-up took."""
    metres = round(2 * site["aisle_pitch_m"] * (aisles[-1] - 1) + len(aisles) * draw.dice.uniform(22, 32))
    entries = sum(entry_minutes(aisle, draw.terms) for aisle in aisles)
    minutes = draw.terms["setup_min"] + metres / draw.terms["pace"] + entries + draw.dice.uniform(-0.1, 0.1)
    return {"aisles": " ".join(map(str, aisles)), "metres": metres}, minutes


def _trolley(draw: Draw, site: Record, classes: list[str], aisles: list[int]) -> Record:
    dice, terms, (walk, minutes) = draw.dice, draw.terms, _walk(draw, site, aisles)
    room, usable = dice.randint(4, site["positions"]), site["tote_litres"] * terms["fill_pct"] / 100

    def totes_for(orders: list[float]) -> int:
        each = [ceil(litres / usable) for litres in orders]
        return sum(each) + spacers(each) * ("spacer_totes" in terms)

    orders = list[float]()
    while totes_for(more := [*orders, dice.randint(20, dice.choice([280, 280, 550])) / 10]) <= room:
        orders = more
    totes = totes_for(orders)
    fullest = max(max(one / ceil(one / usable), min(one, usable - dice.randint(0, 60) / 10)) for one in orders)
    goods = min(round(totes * dice.uniform(3, 8), 1), terms["most_kg"] - totes * terms["tote_kg"] - dice.randint(0, 4))
    complaints = ["smell"] * ({terms.get("taint_class"), "FEED"} <= {*classes})
    complaints += ["breakage"] * ({terms.get("crush_class"), "GLASS"} <= {*classes})
    return walk | {
        "minutes_not_picking": round(minutes + ramp_minutes(aisles[-1], goods, terms), 1),
        "parts": [{"litres": litres} for litres in orders],
        "totes": totes,
        "fullest_tote_litres": round(fullest, 1),
        "goods_kg": goods,
        "scale_kg": round(goods + totes * terms["tote_kg"], 1),
        "complaint": " ".join(complaints),
    }


def _cart(draw: Draw, site: Record, classes: list[str], aisles: list[int]) -> Record:
    dice, terms, (walk, walking) = draw.dice, draw.terms, _walk(draw, site, aisles)
    agency, controlled = dice.random() < 0.4, terms["controlled_class"] in classes
    units = list[int]()
    while sum(1 + (one > terms["big_units"]) for one in units) <= site["positions"]:
        units.append(dice.randint(1, 16))
    lines = max(len(aisles), sum(units[:-1]) * 2 // 5)
    slowness = 1 + agency * terms.get("slower_pct", 0) / 100
    minutes = (walking + lines * terms["line_sec"] / 60 + reload_minutes(lines, terms)) * slowness
    first, times = dice.randrange(len(VANS)), departures(draw)
    vans = [
        van
        for at, van in enumerate(VANS)
        if at == first or (at > first and dice.random() < (0.5 if at == first + 1 else 0.25))
    ]
    vans = vans[: len(units) - 1]
    departs, spare = times[vans[0]], dice.randint(5, 60)
    warm = "FRIDGE" in classes and minutes > terms.get("cold_min", inf)
    rate = dice.randint(12, 24)
    paid = round(rate * (1 + agency * terms.get("markup_pct", 0) / 100), 2)
    return walk | {
        "contract": "agency" if agency else "staff",
        "grade": terms["signed_grade"] if controlled else dice.choice(["G1", "G2", "G3"]),
        "hourly_rate": rate,
        "paid_per_hour": paid,
        "parts": [{"van": vans[at % len(vans)], "units": count} for at, count in enumerate(units[:-1])],
        **{
            f"{kind}_orders": (kind in classes)
            * dice.randint(1, terms["locked_boxes"] if kind == terms["controlled_class"] else 4)
            for kind in ("S2", "S4")
        },
        "lines": lines,
        "minutes": round(minutes, 1),
        "booked_cost": round(paid / 60 * slowness * walking + cage_fee([times[van] for van in vans], terms), 2),
        "finished": clock(departs - spare),
        "van_left": clock(departs),
        "outcome": "missed van" if spare < terms["checking_min"] else "quarantined" if warm else "sent",
    }


def _wave(draw: Draw, site: Record, classes: list[str], aisles: list[int]) -> Record:
    dice, terms = draw.dice, draw.terms
    units = {
        kind: (kind in classes) * dice.randint(1, terms["most_bulky"] if kind == terms["bulky_class"] else 9)
        for kind in ("FURN", "BOARD")
    }
    most, zones = terms["conveyor_units"], site["zones"]
    sent = {zone: dice.randint(most // 2, most + 1) * bool({*aisles} & {*zones[zone]}) for zone in zones}
    paper = {zone: ("PAPER" in classes and sent[zone] > 0) * dice.randint(1, 3) for zone in zones}
    loads = {zone: sent[zone] + paper[zone] * (terms["paper_units"] - 1) for zone in zones}
    chute = loads["Z4"] + loads.get(terms.get("joined_zone"), 0)
    channels = sorted(dice.sample(["B2B", "WEB", "MKT"], dice.randint(1, 3)))
    check = terms["check_min"] if terms.get("checked_class") in classes else 0
    return {f"{kind}_units": count for kind, count in units.items()} | {
        "channels": " ".join([terms["apart_channel"]] if terms.get("apart_channel") in channels else channels),
        "parts": [
            {"zone": zone, "aisles": " ".join(str(one) for one in aisles if one in zones[zone])}
            | {"units": sent[zone], "of_which_paper": paper[zone]}
            for zone in zones
        ],
        "jammed": "yes" if max(loads.values()) > most or chute > terms.get("chute_units", inf) else "no",
        "minutes_to_next_wave": round(
            terms["setup_min"] + check + emptying_minutes(aisles, site, terms) + dice.uniform(-0.1, 0.1), 1
        ),
    }


def scans(draw: Draw, aisle_of: Mapping[str, int], seconds: Mapping[str, int]) -> bytes:
    """Two handsets to a zone, one on each shift. Most picks are within 2 s of their time, so medians are exact."""
    dice, days = np.random.RandomState(draw.dice.getrandbits(32)), 260 if draw.full else 3
    names, shape = sorted(aisle_of, key=aisle_of.__getitem__), (days, HANDSETS, SCANS_A_SHIFT)
    counts = np.bincount(list(aisle_of.values()))
    each, (day, handset, step) = (len(counts) - 1) // 4, np.indices(shape)

    def rolled(below: Any) -> Any:
        return dice.randint(0, 2**30, shape, dtype=np.int64) % below

    last_choice = np.maximum.accumulate(step * rolled(2), axis=2)
    aisle = 1 + handset % 4 * each + np.take_along_axis(rolled(each), last_choice, axis=2)
    sku = (np.cumsum(counts) - counts)[aisle] + rolled(counts[aisle])
    entry = np.array([round(60 * entry_minutes(one, draw.terms)) for one in range(len(counts))])
    gap = np.array([seconds[name] for name in names])[sku] + rolled(5) - 2 + (rolled(50) == 0) * (60 + rolled(300))
    gap += entry[aisle] * (np.diff(aisle, axis=2, prepend=0) != 0)
    second = 3600 * (4 + handset // 4 * 9) + np.cumsum(gap, axis=2)
    columns = [(day + 1, 3), (handset + 1, 1), (second, 5), (aisle, 2), (np.array(names, dtype=np.int64)[sku], 5)]
    # A million rows are written a digit at a time, since the csv module would take many seconds.
    characters = []
    for values, digits in columns:
        flat = values.ravel().astype(np.int32)
        characters += [(flat // 10**power % 10 + ord("0")).astype(np.uint8) for power in reversed(range(digits))]
        characters.append(np.full(flat.size, ord(","), dtype=np.uint8))
    characters[-1][:] = ord("\n")
    in_time = np.argsort((day * 10**5 + second).ravel(), kind="stable")
    return b"day,handset,second,aisle,sku\n" + np.column_stack(characters)[in_time].tobytes()
