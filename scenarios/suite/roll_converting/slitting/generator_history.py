"""Each converter's suppliers, and last quarter's paperwork, which obeys its rules."""

from typing import Any

from scenarios.suite.kit import Draw, csv_file, emails
from verifiers.rules.kit import Terms
from verifiers.rules.slitting_data import edge_of, is_bought

Record = dict[str, Any]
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
    ("PM3", 2440, 0.205, 2),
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
    tables = {"last_quarter/runs.csv": [_run(draw, number) for number in range(1, count)]}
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
        tables["last_quarter/flaw_checks.csv"] = [_flaw_check(draw, number) for number in range(1, count)]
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


def _run(draw: Draw, number: int) -> Record:
    """The best-filled of a few settings that the machine and the customers allow."""
    dice, terms, term = draw.dice, draw.terms, draw.terms.get
    origin, width = dice.choice(_kinds(terms))
    edge, knives, narrowest, widest = edge_of(origin, terms), terms["max_cuts"], term("narrowest_mm", 200), 1200
    barred = {term("food_code")} if is_bought(origin) or origin == term("recycled_machine") else set()
    barred |= {term("fussy_code")} if origin == term("barred_origin") else set()
    if "two_stage" in terms and number % 3 == 0:
        origin, width, barred = "INT", dice.choice(INTERMEDIATES), {term("optical_code")}
        edge, knives, narrowest, widest = terms["secondary_edge_mm"], terms["secondary_cuts"], 180, 500
    cuts, left = list[int](), width - 2 * edge
    while len(cuts) < knives and left >= narrowest:
        cuts.append(min(left, dice.randrange(narrowest, widest, 10)))
        left -= cuts[-1]
    uses = [use for use in end_uses(terms) if use not in barred]
    reels = min(term("max_reels", 1), dice.randint(1, 12))
    return {"run": number, "origin": origin, "width_mm": width, "reels": reels} | {
        "cuts_mm": " ".join(map(str, cuts)),
        "end_uses": " ".join(dice.choice(uses) for _ in cuts),
    }


def _purchase(draw: Draw, number: int) -> Record:
    origin, width = draw.dice.choice([kind for kind in _kinds(draw.terms) if is_bought(kind[0])])
    reels, price = draw.dice.randint(2, 20), round(width * draw.dice.uniform(0.13, 0.17))
    freight = draw.terms["freight"] if origin == draw.terms.get("far_origin") else 0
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


def _flaw_check(draw: Draw, number: int) -> Record:
    """A reported flaw, where it was found, and what became of the nearest roll. A negative gap is an overlap."""
    dice, terms = draw.dice, draw.terms
    width, camera, code, use = (
        dice.choice([2400, 2800, 3200]),
        dice.choice(["C1", "C2"]),
        dice.choice(FLAW_CODES),
        dice.choice(["HYG", "IND"]),
    )
    middle, gap = dice.randrange(200, width - 200, 10), dice.randrange(-40, 110, 10)
    harmless = code == terms["harmless_code"] or (code, use) == (terms["tolerated_code"], "IND")
    return {"check": number, "width_mm": width, "camera": camera, "code": code, "reported_mm": middle} | {
        "found_mm": width - middle if camera == terms["mirrored_camera"] else middle,
        "end_use": use,
        "gap_to_roll_mm": gap,
        "roll": "accepted" if harmless or gap >= terms["clearance_mm"] else "returned",
    }
