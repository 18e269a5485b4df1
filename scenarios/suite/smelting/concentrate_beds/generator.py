"""Cargoes from eight mines, the laboratory's samples of them, and a half year of records that obey the rules."""

from collections.abc import Iterator
from math import inf
from random import Random
from typing import Any

from scenarios.suite.kit import Draw, csv_file, emails
from verifiers.rules.concentrate_beds_data import ELEMENTS, Assay, crusher_cost, returned_arsenic

Record = dict[str, Any]
HOUSE = {"Cu": 28.0, "S": 30.0, "As": 0.04, "Bi": 0.006, "Zn": 0.8}
MINES = {  # Each element, and then the margin.
    "Alto": (28, 30.2, 0.07, 0.008, 1.0, 22),
    "Barranca": (30, 32, 0.62, 0.012, 0.9, 112),
    "Cerro": (24, 34.5, 0.12, 0.012, 1.4, 66),
    "Dorada": (27, 30, 0.14, 0.075, 1.2, 92),
    "Estrella": (25, 32, 0.10, 0.010, 5.6, 78),
    "Fortuna": (34, 25, 0.20, 0.020, 0.7, 58),
    "Grande": (21, 30, 0.08, 0.010, 1.8, 60),
    "Honda": (27, 33, 0.36, 0.040, 3.2, 105),
}
INSTRUMENTS = ("XRF1", "XRF2", "ICP")


def common(draw: Draw) -> dict[str, bytes]:
    dice = draw.dice
    standards = [
        {"week": week, "instrument": name, "As_certified": level}
        | {"As_read": round(level * _reads(draw, name) * dice.uniform(0.98, 1.02), 4)}
        for week in range(1, 27)
        for name in INSTRUMENTS
        for level in (0.1, 0.5)
    ]
    beds = [_old_bed(draw, number) for number in range(1, 121)]
    return {
        "house_blend.csv": csv_file([HOUSE]),
        "history/standards.csv": csv_file(standards),
        "history/beds.csv": csv_file([bed for bed, _ in beds]),
        "history/layers.csv": csv_file([layer for _, layers in beds for layer in layers]),
        "history/furnace.csv": csv_file(list(_old_days(draw))),
        "emails.txt": emails(
            ("2026-02-02", "Commercial", "Frame contracts", "The FRAME cargoes have to be smelted, pay what they may."),
            ("2026-02-03", "Metallurgy", "Re: Frame contracts", "They can wait in the shed like any other."),
            ("2026-02-09", "Commercial", "Assays", "We buy on the mines' certificates. Why not blend on them too?"),
        ),
    }


def generate(draw: Draw) -> dict[str, bytes]:
    dice, days, count = draw.dice, 36 if draw.full else 6, 72 if draw.full else 16
    lots, samples = list[Record](), list[Record]()
    for index in range(count):
        mine, name = list(MINES)[index % 8], f"C{4101 + index}"
        *usual, margin = MINES[mine]
        spreads = [0.02] * 5 if mine == "Alto" else [0.06, 0.04, 0.35, 0.35, 0.3]
        assay = {e: level * dice.uniform(1 - by, 1 + by) for e, level, by in zip(ELEMENTS, usual, spreads, strict=True)}
        lands = dice.randint(-14, -8) if index < 9 else dice.randint(-8, days * 3 // 4 - 7)
        lot: Record = {
            "lot": name,
            "mine": mine,
            "terms": "FRAME" if mine == "Alto" and index else "SPOT",
            "lands": lands,
        }
        lot |= {"tonnes": 10 * dice.randint(130, 260), "moisture_pct": dice.randint(70, 115) / 10}
        certificate = assay | {element: assay[element] * dice.uniform(0.7, 0.98) for element in ("As", "Bi", "Zn")}
        lots.append(lot | {"margin": round(margin * dice.uniform(0.85, 1.15), 1)} | _rounded(certificate))
        samples += [_sample(draw, name, assay, number) for number in range(dice.randint(5, 9))]
    dice.shuffle(samples)
    beds = [
        {"bed": f"B{index + 1:02}", "built_on": first - 1, "first_day": max(1, first), "last_day": min(days, first + 3)}
        | {"max_t": 200 * dice.randint(30, 35)}
        for index, first in enumerate(range(-1, days, 2))
    ]
    draft = [{"bed": "B01", "lot": lots[index]["lot"], "dry_t": tonnes} for index, tonnes in ((0, 1100), (6, 500))]
    return {
        "lots.csv": csv_file(lots),
        "lab_samples.csv": csv_file(samples),
        "beds.csv": csv_file(beds),
        "days.csv": csv_file([_day(dice, day) for day in range(1, days + 1)]),
        "yard_draft.csv": csv_file(draft),
    }


def _day(dice: Random, day: int) -> Record:
    feed = {"day": day, "min_t": 2600, "max_t": 100 * dice.randint(29, 32), "Cu_min": 26.5, "S_min": 29, "S_max": 32}
    limits = {"As_max": dice.choice([0.22, 0.26, 0.3]), "Bi_max": dice.choice([0.026, 0.032])}
    return feed | limits | {"Zn_max": dice.choice([2, 2.4]), "works_note": ("", "W1", "", "W2", "")[day % 5]}


def _reads(draw: Draw, instrument: str) -> float:
    """The share of the arsenic that an instrument sees."""
    return (
        Random(str(draw.world.getstate())).uniform(0.68, 0.78) if instrument == draw.terms["drifting_instrument"] else 1
    )


def _rounded(assay: Assay, scale: float = 1) -> Record:
    return {element: round(level * scale, 4 if scale == 1 else None) for element, level in assay.items()}


def _sample(draw: Draw, lot: str, assay: Assay, number: int) -> Record:
    dice, spoilt = draw.dice, draw.terms["spoilt_flag"]
    instrument, flag = dice.choice(INSTRUMENTS), dice.choice(["", "", "", "Q", "R"]) if number > 2 else ""
    dilution = dice.uniform(0.5, 0.8) if flag == spoilt else 1
    read = {element: level * dilution * dice.uniform(0.985, 1.015) for element, level in assay.items()}
    read["As"] *= _reads(draw, instrument)
    unit, scale = ("ppm", 1e4) if instrument == "ICP" else ("pct", 1)
    return {"lot": lot, "instrument": instrument, "flag": flag, "unit": unit} | _rounded(read, scale)


def _old_bed(draw: Draw, number: int) -> tuple[Record, list[Record]]:
    dice, terms, name, built = draw.dice, draw.terms, f"H{number:03}", 2 * number - 260
    layers: list[Record] = [
        {"bed": name, "mine": mine, "landed": built - terms["release_days"] - dice.choice([0, 0, 1, 2, 5, 9])}
        | {"moisture_pct": dice.randint(70, 115) / 10, "margin": round(MINES[mine][-1] * dice.uniform(0.85, 1.15), 1)}
        | {"dry_t": terms["least_layer_t"] + 50 * dice.randint(0, 18)}
        for mine in dice.sample(list(MINES), dice.randint(2, terms["most_lots"]))
    ]
    tonnes = {layer["mine"]: layer["dry_t"] for layer in layers}
    hot = 100 * tonnes.get(terms.get("hot_mine"), 0) > terms.get("hot_pct", inf) * sum(tonnes.values())
    earned = sum(round(layer["margin"] * layer["dry_t"]) - terms["layer_cost"] for layer in layers)
    earned -= crusher_cost([layer["moisture_pct"] for layer in layers], terms)
    return {"bed": name, "built_on": built, "earned": earned, "incident": "smouldered" * hot}, layers


def _old_days(draw: Draw) -> Iterator[Record]:
    dice, terms, burnt = draw.dice, draw.terms, list[float]()
    for day in range(-200, -20):
        note, tonnes, bismuth = dice.choice(["", "", "W1", "W2"]), 50 * dice.randint(52, 64), dice.uniform(0.01, 0.032)
        most = terms["acid_sulphur"] if note == terms.get("acid_code") else 32
        dust = 100 * returned_arsenic(burnt, terms) / tonnes
        bedded = min(dice.uniform(0.05, 0.205), 0.3 - dust)
        arsenic = bedded + dust
        burnt.append(arsenic * tonnes / 100)
        rejected = arsenic + terms.get("bismuth_weight", 0) * bismuth > terms.get("anode_limit", inf)
        assay = {"S": min(most, dice.uniform(29.8, 32)), "As_blended": bedded, "As_at_burner": arsenic, "Bi": bismuth}
        fed = {"day": day, "works_note": note, "dry_t": tonnes} | _rounded(assay)
        yield fed | {"anodes": "rejected" if rejected else "passed"}
