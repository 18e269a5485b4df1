"""Three warehouses' products and order books, as their systems export them."""

from typing import Any

from scenarios.suite.kit import Draw, clock, csv_file, json_file
from scenarios.suite.warehousing.order_picking.generator_history import CLASSES, VANS, batch_log, departures, scans
from verifiers.rules.order_picking_data import Place, location_of

Record = dict[str, Any]
MOST_UNITS = 16
# Contract, grade (whether it is the one that is signed off), hourly rate and start.
PICKERS = [
    ("staff", False, 12, "13:00"),
    ("staff", True, 21, "13:00"),
    ("agency", False, 14, "13:00"),
    ("agency", True, 24, "13:00"),
    ("staff", False, 13, "13:30"),
    ("staff", False, 14, "14:30"),
    ("staff", True, 22, "14:00"),
    ("agency", False, 15, "13:00"),
    ("agency", False, 16, "13:00"),
    ("agency", False, 19, "13:00"),
    ("agency", False, 21, "13:00"),
    ("agency", True, 27, "13:00"),
]


class Warehouse:
    """The products as they truly are."""

    def __init__(self, draw: Draw) -> None:
        self.dice, self.method = draw.world, draw.terms["method"]
        aisles = (32 if self.method == "waves" else 24) if draw.full else 8
        positions = {"trolleys": 12, "carts": 10, "waves": 16}[self.method] if draw.full else 8
        self.site: Record = {"aisles": aisles, "bays": 24, "bay_m": 1.2, "aisle_pitch_m": 3, "positions": positions}
        if self.method == "trolleys":
            self.site["tote_litres"] = 40
        if self.method == "waves":
            each = aisles // 4
            self.site["zones"] = {
                f"Z{zone + 1}": [*range(zone * each + 1, zone * each + each + 1)] for zone in range(4)
            }
        names = [str(10001 + number) for number in range(1200 if draw.full else 72)]
        self.places = {name: self.place(1 + number % aisles) for number, name in enumerate(names)}
        kinds = ["GEN"] * len(CLASSES[self.method]) * 2 + list(CLASSES[self.method])
        kinds = self.dice.sample(kinds * len(names), len(names))
        kinds[: len(CLASSES[self.method])] = CLASSES[self.method]
        self.skus = {name: self._sku(name, kind) for name, kind in zip(names, kinds, strict=True)}
        self.seconds = {name: self.dice.choice([10, 10, 10, 15, 15, 20, 25, 35, 50, 80]) for name in names}
        self.by_class = {
            kind: [name for name in names if self.skus[name]["class"] == kind] for kind in dict.fromkeys(kinds)
        }

    def place(self, aisle: int = 0) -> Place:
        return aisle or self.dice.randint(1, self.site["aisles"]), self.dice.randint(1, self.site["bays"])

    def _sku(self, name: str, kind: str) -> Record:
        sku: Record = {"sku": name, "location": location_of(self.places[name]), "class": kind}
        if self.method == "trolleys":
            scale = 8 if kind == "SACK" else 1
            sku |= {"litres": self.dice.randint(5, 60) / 10 + scale - 1, "kg": self.dice.randint(2, 15) * scale / 10}
        return sku if self.method == "carts" else sku | {"case_size": self.dice.choice([4, 6])}


def common(draw: Draw) -> dict[str, bytes]:
    house, terms = Warehouse(draw), draw.terms
    moves = []
    for index, name in enumerate(draw.dice.sample(list(house.skus), len(house.skus) // 4)):
        state, sku, other = "CR"[index % 2], house.skus[name], location_of(house.place())
        done = state == terms["moved_state"]
        moves.append({"sku": name, "to": sku["location"] if done else other, "state": state})
        sku["location"] = other if done else sku["location"]
    files = {
        "site.json": json_file(house.site),
        "skus.csv": csv_file(list(house.skus.values())),
        "moves.csv": csv_file(moves),
    } | batch_log(draw, house.site)
    if house.method == "carts":
        files["vans.csv"] = csv_file([{"van": van, "departs": clock(time)} for van, time in departures(draw).items()])
    if house.method == "waves":
        files["scans.csv"] = scans(draw, {name: place[0] for name, place in house.places.items()}, house.seconds)
    return files


def generate(draw: Draw) -> dict[str, bytes]:
    house, dice, terms = Warehouse(draw), draw.dice, draw.terms
    names = [f"SO{number}" for number in sorted(dice.sample(range(70000, 80000), 450 if draw.full else 28))]
    # Small orders of general goods, which can share a batch under any rule: some printed, and some for one address.
    printed = len(names) // 12 * (house.method == "trolleys")
    paired = dice.sample(names[printed:], len(names) // 16 * 2 * (house.method != "carts"))
    plain = {*names[:printed], *paired}
    held = dice.sample([name for name in names if name not in plain], len(names) // 14)
    orders, lines = dict[str, Record](), list[Record]()
    for name, address in zip(names, dice.sample(range(1000, 9999), len(names)), strict=True):
        live = dice.choice([code for code in "NNPRT" if code != terms["held_status"]])
        order = orders[name] = {"order": name, "status": terms["held_status"] if name in held else live}
        order |= {"van": dice.choice(VANS)} if house.method == "carts" else {"address": f"A{address}"}
        if house.method == "waves":
            order["channel"] = dice.choice(
                [code for code in ("B2B", "WEB", "MKT") if name not in plain or code == "B2B"]
            )
        lines += [{"order": name} | line for line in _lines(house, draw, name in plain)]
    for one, other in zip(paired[::2], paired[1::2], strict=True):
        orders[other]["address"] = orders[one]["address"]
    lines.sort(key=lambda line: line["qty"] < 0)
    files = {"orders.csv": csv_file(list(orders.values())), "lines.csv": csv_file(lines)}
    if house.method == "trolleys":
        rows = [
            {"trolley": f"T{1 + min(at // 6, (printed - 2) // 6)}", "order": name}
            for at, name in enumerate(names[:printed])
        ]
        return files | {"printed.csv": csv_file(rows)}
    if house.method == "carts":
        return files | {"pickers.csv": csv_file(_pickers(draw))}
    return files | {"truth/pick_seconds.json": json_file(house.seconds)}


def _lines(house: Warehouse, draw: Draw, plain: bool) -> list[Record]:
    """General goods that tend to lie near each other, and at most one line of another class. Some were struck off."""
    dice, shares = draw.dice, CLASSES[house.method]
    if house.method == "carts" and not draw.full:  # So few orders need a larger share to fill the lockable boxes.
        shares = shares | {draw.terms["controlled_class"]: 25}
    centre = dice.randint(1, house.site["aisles"])

    def nearby(kind: str) -> str:
        some = dice.choices(house.by_class[kind], k=dice.choice([1, 4, 12]))
        return min(some, key=lambda name: abs(house.places[name][0] - centre))

    [kind] = dice.choices([*shares, "GEN"], [*shares.values(), 100 - sum(shares.values())])
    wanted = {nearby("GEN" if plain else kind): (1 if plain else dice.randint(1, 2), "EA")}
    units = 2
    for _ in range(dice.randint(0, 2 if plain else 5)):
        name, by_case = nearby("GEN"), not plain and house.method != "carts" and dice.random() < 0.15
        quantity = 1 if plain or by_case else dice.randint(1, 4)
        units += house.skus[name]["case_size"] if by_case else quantity
        if units <= MOST_UNITS:
            wanted.setdefault(name, (quantity, "CS" if by_case else "EA"))
    lines = [(name, *amount) for name, amount in wanted.items()]
    if not plain and dice.random() < 0.25 and (name := dice.choice(house.by_class["GEN"])) not in wanted:
        lines += [(name, quantity := dice.randint(1, 3), "EA"), (name, -quantity, "EA")]
    columns = ("sku", "qty") if house.method == "carts" else ("sku", "qty", "unit")
    return [dict(zip(columns, line, strict=False)) for line in lines]


def _pickers(draw: Draw) -> list[Record]:
    signed = draw.terms["signed_grade"]
    others = [grade for grade in ("G1", "G2", "G3") if grade != signed]
    return [
        {"picker": f"P{number:02}", "contract": contract, "grade": signed if senior else others[number % 2]}
        | {"hourly_rate": rate + draw.dice.randint(0, 3) / 4, "from": start}
        for number, (contract, senior, rate, start) in enumerate(PICKERS[: None if draw.full else 5], 1)
    ]
