from itertools import permutations, product

from verifiers.rules.kit import document, keyed, table

IDLE_WEEK = {"mode": "IDLE", "run": {}, "blend": {}}


def mutants(case, plan, terms):
    yield from (films if isinstance(plan, list) else refinery if "weeks" in plan else colours)(case, plan, terms)


def refinery(case, plan, terms):
    crudes, cargoes = keyed(table(case / "refinery.xlsx", "Crudes"), "crude"), table(case / "cargoes.csv")
    sweet, _, other, *_ = crudes
    idle = {"cargoes": [], "tenders": [], "weeks": [IDLE_WEEK] * len(plan["weeks"])}

    def last_week(run, blend={}, mode="MOGAS", bought=()):
        return idle | {
            "cargoes": list(bought),
            "weeks": [*idle["weeks"][1:], {"mode": mode, "run": run, "blend": blend}],
        }

    yield "throughput", last_week({sweet: 10}, mode="IDLE")
    yield "turndown", last_week({sweet: 10})
    yield "tankage", idle | {"cargoes": [cargo["cargo"] for cargo in cargoes]}
    yield "sales", idle | {"tenders": ["T01"]}
    yield "components", last_week({sweet: 140}, {"feedstock": {"naphtha": 100}})
    yield "specification", last_week({sweet: 140}, {"regular": {"naphtha": 1}})
    for cargo in cargoes:
        name, crude, kt = cargo["cargo"], cargo["crude"], int(cargo["kt"])
        yield "crude-stock", last_week({sweet: 135, crude: 5}, bought=[name])
        yield "crude-count", last_week({sweet: 130, other: 5, crude: 5}, bought=[name])
        yield "feed-sulphur", last_week({sweet: 140 - kt, crude: kt}, bought=[name])


def colours(case, plan, terms):
    orders, shifts = keyed(table(case / "orders.csv"), "order"), plan["lines"]["L1"]
    yield "firm", {"lines": {}}
    for name, at in product(orders, range(len(shifts))):
        moved = ["IDLE" if one == name else one for one in shifts]
        for rule in "timing", "strip-down", "shelf-life", "storage", "maintenance":
            if rule == "timing" or int(orders[name]["from_shift"]) <= at + 1 <= int(orders[name]["due_shift"]):
                yield rule, {"lines": {"L1": [*moved[:at], name, *moved[at + 1 :]]}}


def films(case, plan, terms):
    orders = keyed(table(case.parent.parent / "future" / case.name / "orders.csv"), "order")
    length = document(case / "calendar.json")["shifts_a_week"]

    def only(week, lines):
        weeks = [{"lines": {}} for _ in plan]
        weeks[week - 1] = {"lines": lines}
        return weeks

    for name, order in orders.items():
        week, wait = int(order["week"]), ["IDLE"] * ((int(order["from_shift"]) - 1) % length)
        for line in "L1", "L2":
            yield "credit" if order["status"] == terms["stop_status"] else "hygiene", only(week, {line: [*wait, name]})
            yield "once", only(week, {line: [*wait, name, name]})
    for a, b in permutations([name for name, order in orders.items() if order["week"] == "1"], 2):
        yield "setter", only(1, {"L1": ["IDLE", a], "L2": ["IDLE", b]})
