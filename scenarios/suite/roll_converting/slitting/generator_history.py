"""Each converter's suppliers, and last quarter's paperwork, which obeys its rules."""

from collections import Counter
from itertools import accumulate
from math import inf
from typing import Any

from scenarios.suite.kit import Draw, csv_file, emails
from verifiers.rules.kit import Terms
from verifiers.rules.slitting_data import barred_lanes, edge_of, is_bought, surcharge, too_wide

Record = dict[str, Any]
Tables = dict[str, list[Record]]
Flaw = tuple[str, int, int]  # Its code, and its true sides.
RUNS = "last_quarter/runs.csv"
CUSTOMERS = ["C110", "C240", "C370", "C520"]
MILLS = ["ALPINE", "BALTIC", "DELTA"]
FLAW_CODES = ["HO", "HO", "GE", "TH", "SH", "ST"]
INTERMEDIATES = [860, 1080, 1320, 1560]
# Origin, width, price of a millimetre, and the share of a week's reels that can be had.
PAPER = [
    ("PM1", 2520, 0.125, 0.08),
    ("PM1", 2260, 0.13, 0.05),
    ("PM2", 2680, 0.125, 0.08),
    ("PM2", 2380, 0.13, 0.05),
    ("PM3", 2720, 0.205, 2),
    ("NORD", 2800, 0.135, 0.22),
    ("SUD", 2600, 0.135, 0.22),
    ("NORD", 2100, 0.165, 0.3),
    ("SUD", 1900, 0.17, 0.3),
    ("WEST", 2300, 0.175, 0.5),
]
FILM = [
    ("L1", 4150, 0.1, 0.2),
    ("L1", 3500, 0.105, 0.2),
    ("L2", 3900, 0.1, 0.2),
    ("L2", 3300, 0.105, 0.2),
    ("L3", 3700, 0.2, 2),
]


def end_uses(terms: Terms) -> list[str]:
    if "flawed" in terms:
        return ["HYG", "IND"]
    return ["GEN", "MET", "PRT", "LAM"] if "two_stage" in terms else ["BG", "SK", "WR"]


def paperwork(draw: Draw) -> dict[str, bytes]:
    terms, count = draw.terms, 900 if draw.full else 300
    tables = _masters(draw, count) if "flawed" in terms else _runs(draw, count)
    tables["last_quarter/job_costs.csv"] = [
        {"entry": 40200 + run["run"], "run": run["run"], "price": run.pop("price"), "cost": run.pop("cost")}
        for run in tables[RUNS]
    ]
    letters = [
        (
            "2026-09-21",
            "Sales",
            "Order changes",
            "Please go by the changes that we key in. The EDI feed has its own ideas.",
        ),
        (
            "2026-09-22",
            "IT",
            "Re: Order changes",
            "The EDI lines come straight from the customers. Sales' are hearsay.",
        ),
    ]
    if "two_stage" in terms:
        tables["intermediates.csv"] = [{"stock": f"INT{width}", "width_mm": width} for width in INTERMEDIATES]
    else:
        tables["last_quarter/purchases.csv"] = [_purchase(draw, number) for number in range(1, 120)]
    if "flawed" in terms:
        tables["last_quarter/sales.csv"] = [_sale(draw, number) for number in range(1, 120)]
    else:
        letters.append(
            ("2026-09-28", "Yard", "Reel count", "Our count is attached. Accounts say that the system is right.")
        )
    return {name: csv_file(rows) for name, rows in tables.items()} | {"emails.txt": emails(*letters)}


def _kinds(terms: Terms) -> list[tuple[str, int]]:
    if "flawed" in terms:
        return [(mill, width) for mill in MILLS for width in (2400, 2800, 3200)]
    return [kind[:2] for kind in (FILM if "two_stage" in terms else PAPER)]


def _runs(draw: Draw, count: int) -> Tables:
    """The run log, and the rolls that reached the store unspoilt."""
    terms, runs, receipts = draw.terms, list[Record](), list[Record]()
    for number in range(1, count + 1):
        run = _run(draw)
        runs.append({"run": number} | run)
        cuts = [int(cut) for cut in run["cuts_mm"].split()] * run["reels"]
        hung = [cut for cut, taken in zip(cuts, accumulate(cuts), strict=True) if taken <= terms.get("rail_mm", inf)]
        good = Counter(cut for cut in hung if not too_wide(cut, run["width_mm"], terms))
        receipts += [{"run": number, "width_mm": cut, "rolls": rolls} for cut, rolls in good.items()]
    return {RUNS: runs, "last_quarter/receipts.csv": receipts}


def _run(draw: Draw) -> Record:
    """A setting that the machine and the customers allow."""
    dice, terms, term = draw.dice, draw.terms, draw.terms.get
    origin, width = dice.choice(_kinds(terms))
    edge, knives, narrowest = edge_of(origin, terms), terms["max_cuts"], term("narrowest_mm", 200)
    widest = 1700 if "two_stage" in terms else 920
    if "two_stage" in terms and dice.random() < 1 / 3:
        origin, width = "INT", dice.choice(INTERMEDIATES)
        edge, knives, narrowest, widest = terms["secondary_edge_mm"], terms["secondary_cuts"], 180, 500
    spare = dice.choice([0, 0, 10, 20, 30, 40, 50, 60, 80, 100, 130, 160])
    cuts = _filled(draw, width - 2 * edge - spare, narrowest, widest)[:knives]
    reels = min(terms["max_reels"], dice.randint(1, 10))
    return _booked(draw, origin, width, reels, cuts)


def _filled(draw: Draw, room: int, narrowest: int, widest: int) -> list[int]:
    cuts = list[int]()
    while room - sum(cuts) >= narrowest:
        cuts.append(min(room - sum(cuts), draw.dice.randrange(narrowest, widest, 10)))
    return cuts


def _booked(draw: Draw, origin: str, width: int, reels: int, cuts: list[int]) -> Record:
    """A run with end uses that its reel allows, and what the accounts made of it."""
    dice, terms, term = draw.dice, draw.terms, draw.terms.get
    barred = {term("food_code")} if is_bought(origin) or origin == term("recycled_machine") else set()
    barred |= {term("fussy_code")} if origin == term("barred_origin") else set()
    price, cost = 0, terms["setting_cost"]
    if origin == "INT":
        barred = {term("optical_code")}
    else:
        price = round(width * dice.uniform(0.11, 0.17))
        cost += reels * (price + _freight(origin, terms)) + surcharge(
            width - 2 * edge_of(origin, terms), reels, cuts, terms
        )
    uses = [use for use in end_uses(terms) if use not in barred]
    run = {"origin": origin, "width_mm": width, "price": price, "reels": reels, "cost": cost}
    return run | {"cuts_mm": " ".join(map(str, cuts)), "end_uses": " ".join(dice.choice(uses) for _ in cuts)}


def _freight(origin: str, terms: Terms) -> int:
    return terms["freight"] if origin == terms.get("far_origin") else 0


def _purchase(draw: Draw, number: int) -> Record:
    origin, width = draw.dice.choice([kind for kind in _kinds(draw.terms) if is_bought(kind[0])])
    reels, price = draw.dice.randint(2, 20), round(width * draw.dice.uniform(0.13, 0.17))
    freight = _freight(origin, draw.terms)
    return {
        "invoice": 3000 + number,
        "origin": origin,
        "reels": reels,
        "price": price,
        "paid": reels * (price + freight),
    }


def _sale(draw: Draw, number: int) -> Record:
    customer, billed = draw.dice.choice(CUSTOMERS), draw.dice.randrange(800, 4000, 10)
    rebate = draw.terms["rebate_pct"] if customer == draw.terms.get("rebate_customer") else 0
    return {"invoice": 8000 + number, "customer": customer, "billed": billed, "received": billed * (100 - rebate) / 100}


def _masters(draw: Draw, count: int) -> Tables:
    """Each master's rolls and what became of them, and its flaws as reported and as found."""
    dice, terms, runs, checks = draw.dice, draw.terms, list[Record](), list[Record]()
    for number in range(1, count + 1):
        (origin, width), camera = dice.choice(_kinds(terms)), dice.choice(["C1", "C2"])
        lows = sorted(dice.sample(range(100, width - 200, 10), dice.randint(2, 5)))
        flaws = [(dice.choice(FLAW_CODES), low, low + dice.randrange(10, 90, 10)) for low in lows]
        rolls = _laid_out(draw, width, flaws)
        run = _booked(draw, origin, width, 1, [end - start for start, end in rolls])
        outcomes = [
            "returned" if any(low < end and start < high for low, high in barred_lanes(flaws, use, terms)) else "kept"
            for (start, end), use in zip(rolls, run["end_uses"].split(), strict=True)
        ]
        starts = " ".join(str(start) for start, _ in rolls)
        runs.append({"run": number} | run | {"from_mm": starts, "outcomes": " ".join(outcomes)})
        for code, low, high in flaws:
            seen = (width - high, width - low) if camera == terms["mirrored_camera"] else (low, high)
            check = {"run": number, "camera": camera, "code": code, "from_mm": seen[0], "to_mm": seen[1]}
            checks.append(check | {"found_from_mm": low, "found_to_mm": high})
    return {RUNS: runs, "last_quarter/flaw_checks.csv": checks}


def _laid_out(draw: Draw, width: int, flaws: list[Flaw]) -> list[tuple[int, int]]:
    """By eye, so the crew mostly keep clear of a flaw, but sometimes shave it or chance it."""
    dice, terms, edge = draw.dice, draw.terms, draw.terms["edge_mm"]
    heeded = [flaw[1:] for flaw in flaws if dice.random() < (0.3 if flaw[0] == terms["harmless_code"] else 0.96)]
    gap, rolls, start = terms["clearance_mm"] + dice.choice([-10, *range(0, 40, 10), *[0] * 10]), [], edge
    for low, high in [*heeded, (width - edge + gap, width)]:
        for cut in _filled(draw, low - gap - start, 200, 690):
            rolls.append((start, start := start + cut))
        start = max(start, high + gap)
    return rolls[: terms["max_cuts"]]
