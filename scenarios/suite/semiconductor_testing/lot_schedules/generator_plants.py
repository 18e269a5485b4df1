"""What is particular to each floor: its machines, its devices, its lots, and what is wrong with its exports."""

from random import Random
from typing import Any

from scenarios.suite.kit import Draw

Record = dict[str, Any]
Tables = dict[str, list[Record]]
GRADES = ("G1", "G2", "G3", "G4")


class Plant:
    emails: tuple[tuple[str, str, str, str], ...]
    lots: int
    arrivals: int  # The hours over which a case's lots come in.
    periods: int  # How many times as long the lots of the history took to come in.
    thrift: float  # How much its dispatcher minded a fee, beside a lot's time.

    def __init__(self, draw: Draw, devices: list[str]) -> None:
        self.dice, self.terms, self.devices = draw.world, draw.terms, devices
        self.shares = [1 / (rank + 2) for rank in range(len(devices))]
        self.tables: Tables = {"machines": [], "flows": [], "rates": [], "tools": []}

    def add_machines(self, prefix: str, models: list[str]) -> None:
        rows = self.tables["machines"]
        rows += [{"machine": f"{prefix}{number:02}", "model": model} for number, model in enumerate(models, 1)]

    def add_tools(self, prefix: str, total: int) -> None:
        """About `total` in working order, in proportion to demand, and more that are marked for repair."""
        for device, share in zip(self.devices, self.shares, strict=True):
            working = max(1, round(total * share / sum(self.shares)))
            for status in [self.dice.choice("AB") for _ in range(working)] + ["R"] * (self.dice.random() < 0.7):
                serial = f"SN{4100 + len(self.tables['tools'])}"
                self.tables["tools"].append({"serial": serial, "tool": f"{prefix}-{device}", "status": status})

    def add_step(self, device: str, step: str, kind: str, temp: int, tool: str, rates: dict[str, Record]) -> None:
        key = {"device": device, "step": step}
        self.tables["flows"].append(key | {"kind": kind, "temp_c": temp, "tool": tool})
        self.tables["rates"] += [key | {"model": model} | rate for model, rate in rates.items()]

    def lot(self, dice: Random, name: str, periods: int) -> Record:
        ready = max(0, dice.randint(-self.arrivals // 2, self.arrivals * periods))
        return {
            "lot": name,
            "device": dice.choices(self.devices, self.shares)[0],
            "status": dice.choice([code for code in "NPQW" if code != self.terms["held_status"]]),
            "grade": dice.choice(GRADES),
            "ready": ready,
        }

    def export(self, dice: Random, lots: list[Record]) -> Tables:
        raise NotImplementedError

    def service(self, dice: Random, hours: int) -> list[Record]:
        return [{"machine": row["machine"], "starts": dice.randint(8, hours)} for row in self.tables["machines"]]


class WaferSort(Plant):
    emails = (
        ("2026-07-13", "Sales", "Dates", "We have given customers the dates in sales_dates.csv. Please work to them."),
        ("2026-07-14", "Planning", "Re: Dates", "The due column is what we agreed with assembly, and it stands."),
        ("2026-07-20", "Card room", "Rebuilds", "Several cards are with the vendor. No word yet on their return."),
    )

    periods, thrift = 4, 0.25

    def __init__(self, draw: Draw) -> None:
        super().__init__(draw, [f"EF{number}" for number in range(310, 320 if draw.full else 313)])
        self.lots, self.arrivals = (120, 84) if draw.full else (11, 20)
        self.add_machines("PR", ["P200", "P300", "P450"] * (4 if draw.full else 1))
        self.add_tools("CARD", 15 if draw.full else 3)
        for device in self.devices:
            models = self.dice.sample([("P200", 0.8), ("P300", 1.0), ("P450", 1.25)], self.dice.choice([2, 2, 3]))
            flow = [("CP1", "probe", 85), ("CP2", "after-bake", 25), ("CP3", "probe", 125)]
            for step, kind, temp in flow[: self.dice.choice([2, 3])]:
                pace = self.dice.uniform(2.6, 5)
                rates = {model: {"per_hour": round(pace * speed, 1)} for model, speed in sorted(models)}
                self.add_step(device, step, kind, temp, f"CARD-{device}", rates)

    def lot(self, dice: Random, name: str, periods: int) -> Record:
        lot, wafers = super().lot(dice, name, periods), dice.choice([6, 8, 12, 16, 20, 25, 25])
        due = lot["ready"] + dice.randint(*((20, 60) if lot["grade"] == self.terms["home_grade"] else (45, 120)))
        site, least = dice.choice([("LOCAL", 70), ("LOCAL", 70), ("OVERSEAS", 15)])
        quoted = {"quoting_site": site, "quote": 10 * round(wafers * dice.uniform(least, least + 20) / 10)}
        return lot | {"due": due, "flag": dice.choice("SSTU"), "qty": wafers} | quoted

    def export(self, dice: Random, lots: list[Record]) -> Tables:
        damaged = dice.sample([lot for lot in lots if lot["qty"] > 6], len(lots) // 4)
        scrap = [
            {"ticket": f"SC{700 + number}", "lot": lot["lot"], "wafers": dice.randint(2, lot["qty"] // 2)}
            for number, lot in enumerate(damaged)
        ]
        promised = dice.sample(lots, len(lots) // 5)
        return {
            "lots": lots,
            "scrap": sorted(scrap + scrap[::3], key=lambda row: row["lot"]),
            "sales_dates": [{"lot": lot["lot"], "due": lot["ready"] + dice.randint(30, 44)} for lot in promised],
        }


class FinalTest(Plant):
    emails = (
        ("2026-03-16", "Test engineering", "Trials", "Our timings are in rate_trials.csv. The standards are fiction."),
        ("2026-03-17", "Industrial engineering", "Re: Trials", "One afternoon's trial is no standard. Use rates.csv."),
        ("2026-03-24", "Maintenance", "Vendor visits", "The hours in service.csv are the vendor's proposal."),
    )

    periods, thrift = 8, 0.3

    def __init__(self, draw: Draw) -> None:
        super().__init__(draw, [f"{'KMS'[number % 3]}{number}0" for number in range(21, 33 if draw.full else 24)])
        self.lots, self.arrivals = (110, 72) if draw.full else (10, 16)
        self.add_machines("T", ["LX", "MX", "VX"] * 6 if draw.full else ["LX", "MX"] * 2)
        models = sorted({row["model"] for row in self.tables["machines"]})
        for number, row in enumerate(self.tables["machines"]):
            row["cert"] = self.terms["auto_cert"] if number // len(models) % 3 == 0 else "C3"
            if row["cert"] == "C3" and number % 2:
                row["cert"] = "C1" if self.terms["auto_cert"] == "C2" else "C2"
        self.add_tools("BOARD", 18 if draw.full else 3)
        self.tables["tools"] = [{"serial": row["serial"], "tool": row["tool"]} for row in self.tables["tools"]]
        for number, device in enumerate(self.devices):
            flow = [("FT1", "room", 25), ("FT2", "hot", 125), ("FT3", "cold", -40)]
            for step, kind, temp in flow[: 2 if number % 4 == 2 else 3]:
                chosen = sorted(self.dice.sample(models, 2))
                rates = {model: {"per_hour": 50 * self.dice.randint(26, 56)} for model in chosen}
                self.add_step(device, step, kind, temp, f"BOARD-{device}", rates)
        tried = self.dice.sample(self.tables["rates"], len(self.tables["rates"]) // 4)
        self.tables["rate_trials"] = [row | {"per_hour": row["per_hour"] * 7 // 10} for row in tried]

    def lot(self, dice: Random, name: str, periods: int) -> Record:
        lot, units = super().lot(dice, name, periods), self.terms["tray_units"] * dice.randint(8, 48)
        return lot | {"due": lot["ready"] + dice.randint(30, 110), "flag": dice.choice("-----XYZ"), "qty": units}

    def export(self, dice: Random, lots: list[Record]) -> Tables:
        in_trays = [lot["lot"] for lot in dice.sample(lots, len(lots) // 5)]
        rows = [
            lot | ({"qty": lot["qty"] // self.terms["tray_units"], "unit": "TRAY"} if lot["lot"] in in_trays else {})
            for lot in lots
        ]
        return {"lots": [row | {"unit": row.get("unit", "EA")} for row in rows], "service": self.service(dice, 80)}


class Qualification(Plant):
    emails = (
        ("2026-02-09", "Metrology", "Calibration", "The visits are in service.csv. We regard them as fixed."),
        (
            "2026-02-10",
            "Business units",
            "Re: Calibration",
            "Surely a certificate can wait until the launches are out.",
        ),
        ("2026-02-18", "Stores", "Stress boards", "The boards marked R have burnt sockets. Spares are on order."),
    )

    periods, thrift = 7, 1.5

    def __init__(self, draw: Draw) -> None:
        super().__init__(draw, [f"LN{number}" for number in range(71, 79 if draw.full else 74)])
        self.lots, self.arrivals = (90, 500) if draw.full else (9, 100)
        self.add_machines("CH", ["OVEN", "OVEN", "HAST", "CYCLER"] * (5 if draw.full else 1))
        self.add_machines("BE", ["BENCH"] * (4 if draw.full else 1))
        self.add_tools("BOARD", 19 if draw.full else 4)
        stresses = [("THB", "humidity", "HAST", (85, 110, 130)), ("TC", "cycling", "CYCLER", (125, 150))]
        ovens = [("HTOL", "oven", "OVEN", (125, 150)), ("HTS", "oven", "OVEN", (150, 175))]
        for number, device in enumerate(self.devices):
            flow = [stresses[number % 2], ovens[0], self.dice.choice([ovens[1], stresses[1 - number % 2]])]
            for step, kind, model, temps in self.dice.sample(flow, 3):
                stress = {model: {"hours": self.dice.choice([24, 48, 48, 72, 96]), "per_hour": ""}}
                self.add_step(device, step, kind, self.dice.choice(temps), f"BOARD-{device}", stress)
                reading = {"BENCH": {"hours": "", "per_hour": self.dice.randint(20, 36)}}
                self.add_step(device, f"{step}-READ", "readout", 25, "", reading)

    def lot(self, dice: Random, name: str, periods: int) -> Record:
        lot = super().lot(dice, name, periods) | {"revision": 1, "qty": dice.choice([45, 77, 77, 120])}
        sales, quote = 500 * dice.randint(8, 60), 100 * dice.randint(90, 190)
        due = lot["ready"] + dice.randint(*((150, 450) if lot["grade"] == self.terms["home_grade"] else (350, 900)))
        return lot | {"due": due, "weekly_sales": sales, "quote": quote}

    def export(self, dice: Random, lots: list[Record]) -> Tables:
        superseded = []
        for lot in dice.sample(lots, len(lots) // 5):
            superseded.append(self.lot(dice, lot["lot"], 1) | {"device": lot["device"], "grade": lot["grade"]})
            lot["revision"] = 2
        rows = [*lots, *superseded]
        dice.shuffle(rows)
        return {"lots": rows, "service": self.service(dice, self.arrivals + 100)}


PLANTS: dict[str, type[WaferSort | FinalTest | Qualification]] = {
    "semiconductor-wafer-sort": WaferSort,
    "semiconductor-final-test": FinalTest,
    "semiconductor-qualification": Qualification,
}
