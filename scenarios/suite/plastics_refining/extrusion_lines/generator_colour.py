"""A colour masterbatch works, its order books as three sales offices keyed them, and last year's paperwork."""

from collections import Counter
from math import inf

from scenarios.suite.kit import Draw, csv_file, emails, json_file
from scenarios.suite.plastics_refining.extrusion_lines.generator_works import CLEANING, Factory, Record
from verifiers.rules.extrusion_lines_data import exchange_rate, has, is_rationed, rebate


class ColourWorks(Factory):
    def __init__(self, draw: Draw) -> None:
        super().__init__(draw)
        self.week_length, self.shifts = (15, 75) if self.full else (6, 12)
        grades = self.dealt(
            44 if self.full else 9,
            shade=[*range(1, 10)],
            carrier=["PE", "PP", "PA", "PET", "PE"],
            finish=["plain", "pearl", "plain", "metallic", "plain"],
            pigment=["oxide", "cobalt", "azo", "quinacridone"],
        )
        self.grades = [{"grade": f"MB{101 + at}"} | grade for at, grade in enumerate(grades)]
        self.lines = [
            {"line": f"L{at + 1}", "screw": "single" if at % 3 else "twin"}
            | {"set_for": self.world.choice(self.grades)["grade"]}
            for at in range(7 if self.full else 3)
        ]
        customers = self.dealt(
            60 if self.full else 12,
            office=["Ghent", "Poznan", "Lyon", "Ghent"],
            sector=["moulder", "distributor", "compounder"],
            contract=["yes"] + ["no"] * 11,
        )
        self.customers = [{"customer": f"C{301 + at}"} | one for at, one in enumerate(customers)]

    def scrap(self, old: Record, new: Record) -> int:
        drop = old["shade"] - new["shade"]
        unlike = 60 * (old["carrier"] != new["carrier"]) + 35 * (old["pigment"] != new["pigment"])
        return int(40 + (22 * drop if drop > 0 else -6 * drop) + unlike + self.world.randint(0, 40))

    def common(self) -> dict[str, bytes]:
        return self.master_files() | self._last_year() | {"emails.txt": EMAILS}

    def case(self) -> dict[str, bytes]:
        dice, count = self.dice, self.shifts * len(self.lines) * 3 // 2
        orders = [self._order(f"PO-{number}") for number in dice.sample(range(10000, 99999), count)]
        richest = sorted(orders, key=lambda order: -order["margin"])[: count // 2]
        orders += dice.sample(richest, count // 14)
        dice.shuffle(orders)
        stops = [(line["line"], dice.randint(1, self.shifts - 2)) for line in self.lines for _ in range(1 + self.full)]
        jobs = [{"line": line, "first_shift": at, "last_shift": at + 2 * self.full} for line, at in stops]
        return {
            "orders.csv": csv_file([{"order": f"W{5001 + at}"} | order for at, order in enumerate(orders)]),
            "fitters_list.csv": csv_file(jobs),
            "calendar.json": json_file({"shifts": self.shifts, "shifts_a_week": self.week_length}),
        }

    def _order(self, reference: str) -> Record:
        dice, terms, customer, grade = self.dice, self.terms, self.dice.choice(self.customers), self.popular_grade()
        promised = customer["contract"] == "yes"
        while promised and (is_rationed(grade, terms) or (not self.full and grade["carrier"] == terms["hot_carrier"])):
            grade = self.popular_grade()
        live = [code for code in "NNHPT" if code != terms["quote_status"]]
        euros = dice.randint(380, 1150) + 250 * is_rationed(grade, terms) + 200 * (grade["carrier"] in ("PA", "PET"))
        return {
            "customer": customer["customer"],
            "their_ref": reference,
            "status": terms["quote_status"] if dice.random() < 0.08 else dice.choice(live),
            "grade": grade["grade"],
            "due_shift": dice.randint(5 if promised else 2, self.shifts),
            "margin": round(euros * exchange_rate(customer, terms)),
        }

    def _last_year(self) -> dict[str, bytes]:
        dice, terms, waiting, runs, sales = self.dice, self.terms, Counter[int](), list[Record](), list[Record]()
        for shift, line, grade, spoilt in self.past_runs(46 if self.full else 30):
            if grade is None:
                runs.append({"shift": shift, "line": line["line"], "grade": CLEANING})
                continue
            wanted = dice.randint(0, terms["early_shifts"])
            early = next((at for at in range(wanted) if waiting[shift + at] >= terms["bay_batches"]), wanted)
            waiting.update(range(shift, shift + early))
            damp = has(grade, "carrier", terms.get("damp_carrier")) and early > terms.get("fresh_shifts", inf)
            customer, euros = dice.choice(self.customers), dice.randint(380, 1350)
            batch = {"batch": f"B{len(sales) + 1}"}
            runs.append(batch | {"shift": shift, "line": line["line"], "grade": grade["grade"]})
            sales.append(
                batch
                | {"customer": customer["customer"], "due_shift": shift + early}
                | {"margin": round(euros * exchange_rate(customer, terms))}
                | {"banked_eur": 0 if damp else round(euros * (1 - rebate(customer, terms)) - spoilt)}
                | {"outcome": "returned" if damp else "accepted"}
            )
        counts = [{"shift": shift, "batches_in_bay": waiting[shift]} for shift in range(1, runs[-1]["shift"] + 1)]
        tables = {"runs": runs, "sales": sales, "bay_counts": counts}
        return {f"last_year/{name}.csv": csv_file(rows) for name, rows in tables.items()}


EMAILS = emails(
    ("2026-02-09", "Maintenance", "Line stops", "Our list is in each period's folder. We need those lines stopped."),
    (
        "2026-02-10",
        "Sales",
        "Re: Line stops",
        "With this order book? Every line runs, and the fitters come on Sundays.",
    ),
    ("2026-02-16", "Laboratory", "Colour standards", "The new spectrometer agrees with the old. No recipe changes."),
)
