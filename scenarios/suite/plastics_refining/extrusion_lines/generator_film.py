"""A maker of blown film, the orders that will reach it week by week, and last year's job cards."""

from collections.abc import Iterator

from scenarios.suite.kit import Draw, csv_file, emails, json_file
from scenarios.suite.plastics_refining.extrusion_lines.generator_works import CLEANING, Factory, Record
from verifiers.rules.extrusion_lines_data import MM_AN_INCH, has, is_heavy, is_rationed, levy, misfits

DIES = (400, 400, 250, 250, 300, 300, 200, 200)


class FilmWorks(Factory):
    def __init__(self, draw: Draw) -> None:
        super().__init__(draw)
        self.week_length, self.weeks = (10, 8) if self.full else (6, 3)
        grades = self.dealt(
            24 if self.full else 8,
            use=["U1", "U2", "U3", "U4"],
            resin=["LDPE", "LLDPE", "mLLDPE", "HDPE"],
            microns=[25, 120, 40, 150, 60, 180, 80, 30],
            additive=["none", "slip", "UV", "none"],
            recycled_pct=[0, 50, 10, 35],
        )
        self.grades = [{"grade": f"F{11 + at}"} | grade for at, grade in enumerate(grades)]
        self.lines = [
            {"line": f"L{at + 1}", "hall": "AB"[at % 2], "die_mm": die}
            | {"set_for": self.world.choice(self.grades)["grade"]}
            for at, die in enumerate(DIES if self.full else DIES[:3])
        ]
        count = 48 if self.full else 16
        sectors = self.dealt(count, sector=["grocer", "farm", "builder"])
        self.customers = [
            {"customer": f"K{201 + at}"}
            | sector
            | {"contract": "no" if at % 16 else "yes"}
            | {"days_overdue": self.world.randint(65, 120) if at % 8 == 3 else self.world.choice([0, 0, 0, 12, 28, 41])}
            for at, sector in enumerate(sectors)
        ]

    def scrap(self, old: Record, new: Record) -> int:
        unlike = 70 * (old["resin"] != new["resin"]) + 40 * (old["additive"] != new["additive"])
        return int(45 + unlike + abs(old["microns"] - new["microns"]) // 2 + self.world.randint(0, 40))

    def common(self) -> dict[str, bytes]:
        return self.master_files() | {"last_year/job_cards.csv": csv_file([*self._job_cards()]), "emails.txt": EMAILS}

    def case(self) -> dict[str, bytes]:
        a_week = self.week_length * len(self.lines) * 4 // 3
        weeks = [1] * (a_week // 2) + [week for week in range(1, self.weeks + 1) for _ in range(a_week)]
        orders = [self._order(f"N{1001 + at}", week, at < a_week // 2) for at, week in enumerate(weeks)]
        calendar = {"shifts": self.weeks * self.week_length, "shifts_a_week": self.week_length}
        return {"calendar.json": json_file(calendar), "future/orders.csv": csv_file(orders)}

    def _order(self, name: str, week: int, backlog: bool) -> Record:
        dice, terms, length = self.dice, self.terms, self.week_length
        customer, grade, shifts = dice.choice(self.customers), self.popular_grade(), self.weeks * length
        resin = (week - 1) * length + (dice.randint(-4, 0) if backlog else dice.randint(1, length + 2))
        due, width = min(resin + dice.randint(5, 11), shifts), dice.randrange(300, 1150, 10)
        if customer["contract"] == "yes":  # A whole week's notice of an easy job, so that no promise is a trap.
            due_week = min(week + (not backlog), self.weeks)
            resin, due, width = (due_week - 1) * length - 3, due_week * length - dice.randint(0, 1), min(width, 550)
            while is_rationed(grade, terms) or is_heavy(grade, terms):
                grade = self.popular_grade()
        return {
            "order": name,
            "week": week,
            "customer": customer["customer"],
            "their_ref": f"PO-{dice.randint(10000, 99999)}",
            "grade": grade["grade"],
            "width": self._as_keyed(width, customer),
            "resin_shift": min(resin, due - 4),
            "due_shift": due,
            "margin": dice.randint(450, 1200) + 300 * is_heavy(grade, terms) + 300 * is_rationed(grade, terms),
        }

    def _as_keyed(self, width: int, customer: Record) -> int:
        return int(width / MM_AN_INCH) if customer["sector"] == "farm" else width

    def _job_cards(self) -> Iterator[Record]:
        dice, terms = self.dice, self.terms
        paying = [one for one in self.customers if one["days_overdue"] <= terms["overdue_days"]]
        for shift, line, grade, spoilt in self.past_runs(46 if self.full else 30):
            if grade is None:
                yield {"shift": shift, "line": line["line"], "grade": CLEANING}
                continue
            widths = (dice.randrange(300, 1150, 10) for _ in range(100))
            width = next(one for one in widths if not any(misfits(line, grade, one, terms)))
            customer, margin, rested = dice.choice(paying), dice.randint(450, 1500), terms.get("silo_shifts", 0)
            due = shift + dice.randint(-terms["late_shifts"], 7)
            refused = shift > due and has(customer, "sector", terms["strict_sector"])
            banked = margin * (1 - max(0, shift - due) * terms["late_percent"] / 100) - levy(grade, terms)
            yield (
                {"shift": shift, "line": line["line"], "grade": grade["grade"], "customer": customer["customer"]}
                | {"width": self._as_keyed(width, customer), "resin_shift": shift - rested - dice.randint(0, 5)}
                | {"due_shift": due, "margin": margin, "banked_eur": 0 if refused else round(banked - spoilt)}
            )


EMAILS = emails(
    (
        "2026-03-02",
        "Accounts",
        "Slow payers",
        "Please stop making film for people who are far behind with their bills.",
    ),
    ("2026-03-03", "Sales", "Re: Slow payers", "They all pay in the end. If it is on the order book, make it."),
    ("2026-03-12", "Stores", "Cores", "We now hold three months of cardboard cores, in every width."),
)
