"""Lots arriving at a test floor, a probe floor and a reliability laboratory, faster than they can be cleared."""

from collections.abc import Mapping
from typing import Any

from scenarios.suite.kit import Draw, csv_file, xlsx_file

Rows = list[dict[str, Any]]
TEST_FLOWS = [("room", "hot"), ("room", "hot", "cold"), ("hot", "cold", "room"), ("room", "cold", "hot", "room")]
SORT_FLOWS = [("hot", "room"), ("room", "hot", "cold"), ("hot", "cold"), ("room", "room", "hot")]
# Each stress's chamber, its possible lengths in days, and its load in kW.
STRESSES = {
    "HTOL": ("OVEN", (7, 14, 21), 4),
    "TC": ("CYCLER", (6, 11, 14), 5),
    "HAST": ("AUTOCLAVE", (4, 8, 11), 3),
    "HTSL": ("OVEN", (7, 10, 21), 2),
}


def generate(draw: Draw) -> dict[str, bytes]:
    floors = {"final-test": _final_test, "wafer-sort": _wafer_sort, "qualification": _qualification}
    return floors[draw.task.removeprefix("semiconductor-")](draw)


def _final_test(draw: Draw) -> dict[str, bytes]:
    dice, (count, machines, kinds, hours) = draw.dice, (90, 16, 14, 110) if draw.full else (10, 4, 4, 16)
    testers = [
        {"tester": f"T{n + 1:02}", "cert": f"C{1 + n % 2}", "pm_at": dice.randint(8, hours + 24)}
        for n in range(machines)
    ]
    flows: Rows = []
    for n, device in enumerate(devices := _devices(draw, "SL", kinds)):
        for row in _flow(device, "FT", TEST_FLOWS[n % len(TEST_FLOWS)]):
            flows.append(row | {"needs": f"LB-{device}:1 HANDLER-{row['temp'].upper()}:1"})
    lots = [
        lot | {"qty": dice.randrange(6000, 30000, 250), "grade": f"G{1 + n % 3}", "flag": dice.choice("XYZNNN")}
        for n, lot in enumerate(_lots(draw, devices, count, hours, (45, 100)))
    ]
    handlers = {"HANDLER-ROOM": machines // 2, "HANDLER-HOT": machines // 2, "HANDLER-COLD": machines // 4}
    return {
        "lots.csv": csv_file(lots),
        "flows.csv": csv_file(flows),
        "rates.csv": csv_file(_rates(draw, flows, machines, range(2200, 4600, 50))),
        "testers.csv": csv_file(testers),
        "tooling.xlsx": xlsx_file(
            {"Tooling": _tooling({f"LB-{one}": dice.randint(1, 3) for one in devices} | handlers)}
        ),
    }


def _wafer_sort(draw: Draw) -> dict[str, bytes]:
    dice, (count, machines, kinds, hours) = draw.dice, (110, 14, 12, 130) if draw.full else (11, 3, 4, 24)
    flows: Rows = []
    for n, device in enumerate(devices := _devices(draw, "QM", kinds)):
        for row in _flow(device, "CP", SORT_FLOWS[n % len(SORT_FLOWS)]):
            kind = "after-bake" if row["step"] == "CP2" and n % 3 != 2 else "sort"
            flows.append(row | {"kind": kind, "needs": f"PC-{device}:1"})
    lots = _lots(draw, devices, count, hours, (50, 100))
    for n, lot in enumerate(lots):
        wafers = dice.choice([12, 18, 24, 25, 25, 25])
        quote = wafers * (draw.terms["wafer_hour_cost"] * dice.randint(50, 80) + 40)
        lot |= {"qty": wafers, "export": ("E1", "E2", "E3")[n % 3], "quote": quote}
    return {
        "lots.csv": csv_file(lots),
        "flows.xlsx": xlsx_file({"Flows": flows}),
        "rates.csv": csv_file(
            [row | {"per_hour": row["per_hour"] / 10} for row in _rates(draw, flows, machines, range(20, 48))]
        ),
        "tooling.csv": csv_file(_tooling({f"PC-{one}": dice.randint(1, 2) for one in devices})),
    }


def _qualification(draw: Draw) -> dict[str, bytes]:
    dice, (count, scale, days) = draw.dice, (44, 4, 90) if draw.full else (5, 1, 10)
    devices = _devices(draw, "LS", count)
    lots = [
        lot | {"device": device, "per_day": dice.randint(2, 12)}
        for device, lot in zip(devices, _lots(draw, devices, count, days, (40, 80)), strict=True)
    ]
    counts = {"OVEN": 1 + 2 * scale, "CYCLER": 1 + scale, "AUTOCLAVE": 1 + scale // 2, "ATE": 1 + scale // 2}
    counts["TECH"] = 1 + scale + draw.terms["techs_away"]
    return {
        "lots.csv": csv_file(lots),
        "flows.csv": csv_file([{"device": device} | row for device in devices for row in _programme(draw)]),
        "tooling.xlsx": xlsx_file({"Laboratory": _tooling(counts)}),
    }


def _programme(draw: Draw) -> Rows:
    dice, columns = draw.dice, ("step", "kind", "time", "after", "needs", "kw")
    steps = [("PREP", "bench", dice.randint(1, 3), "", f"TECH:{dice.randint(1, 2)}", 1)]
    for name in (chosen := dice.sample(list(STRESSES), dice.randint(2, 4 if draw.full else 3))):
        chamber, lengths, kw = STRESSES[name]
        steps.append((name, "stress", dice.choice(lengths), "PREP", f"{chamber}:1", kw))
        steps.append((f"{name}-READ", "readout", dice.randint(1, 2), name, "ATE:1 TECH:1", 1))
    steps.append(("REPORT", "bench", dice.randint(1, 3), " ".join(f"{name}-READ" for name in chosen), "TECH:1", 0))
    return [dict(zip(columns, step, strict=True)) for step in steps]


def _devices(draw: Draw, prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in sorted(draw.dice.sample(range(100, 1000), count))]


def _flow(device: str, prefix: str, temps: tuple[str, ...]) -> Rows:
    return [
        {"device": device, "step": f"{prefix}{n + 1}", "after": f"{prefix}{n}" if n else "", "temp": temp}
        for n, temp in enumerate(temps)
    ]


def _lots(draw: Draw, devices: list[str], count: int, span: int, allowance: tuple[int, int]) -> Rows:
    """A fifth of the lots are waiting at the start."""
    dice = draw.dice
    arrivals = sorted(max(0, dice.randint(-span // 4, span)) for _ in range(count))
    return [
        {"lot": f"L{4001 + n}", "device": dice.choice(devices), "ready": ready, "due": ready + dice.randint(*allowance)}
        for n, ready in enumerate(arrivals)
    ]


def _rates(draw: Draw, flows: Rows, machines: int, speeds: range) -> Rows:
    """Each step has both an odd and an even tester, and so one with either certificate."""
    dice, each = draw.dice, 2 if draw.full else 1
    return [
        {"device": row["device"], "step": row["step"], "tester": f"T{n:02}", "per_hour": dice.choice(speeds)}
        for row in flows
        for n in sorted(n for first in (1, 2) for n in dice.sample(range(first, machines + 1, 2), each))
    ]


def _tooling(counts: Mapping[str, int]) -> Rows:
    return [{"name": name, "count": count} for name, count in counts.items()]
