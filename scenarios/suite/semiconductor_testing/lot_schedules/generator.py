"""Three floors, their lots as each exports them, and last month's runs, dispatched under the true rules."""

from collections.abc import Iterator
from random import Random
from typing import Any

from scenarios.suite.kit import Draw, csv_file, emails
from scenarios.suite.semiconductor_testing.lot_schedules.generator_plants import PLANTS, Plant, Record
from scenarios.suite.semiconductor_testing.lot_schedules.solver_shop import Model
from verifiers.rules.lot_schedules_data import Floor, freight


def common(draw: Draw) -> dict[str, bytes]:
    plant = PLANTS[draw.task](draw)
    lots = [plant.lot(draw.dice, f"H{number}", plant.periods) for number in range(1000, 1000 + 2 * plant.lots + 16)]
    model, rows = Model(_floor(plant, lots)), {lot["lot"]: lot for lot in lots}
    runs, booked = [], model.dispatched(thrift=plant.thrift)
    for at, (machine, start, end, _) in sorted(booked.items(), key=lambda booking: booking[1]):
        number, step = model.steps[at]
        lot, name = rows[model.floor.live[number]], model.machines[machine]
        facts = _some(lot, "lot", "device", "grade", "flag", "qty", "ready")
        runs.append(facts | {"step": step.name, "machine": name, "start": start, "end": end})
    costs = [
        _some(rows[name], "lot", "weekly_sales", "due") | {"cost": round(cost, 2)}
        for name, cost in zip(model.floor.live, model.costs(booked).tolist(), strict=True)
    ]
    tables = plant.tables | {"history/runs": runs, "history/lot_costs": costs}
    if "in_house_percent" in draw.terms:
        tables["history/invoices"] = list(_invoices(plant, draw.dice))
    return _files(tables) | {"emails.txt": emails(*plant.emails)}


def generate(draw: Draw) -> dict[str, bytes]:
    plant, dice = PLANTS[draw.task](draw), draw.dice
    lots = [plant.lot(dice, f"L{number}", 1) for number in sorted(dice.sample(range(2000, 9000), plant.lots))]
    for lot in dice.sample(lots, 1 + len(lots) // 20):
        lot["status"] = draw.terms["held_status"]
    floor = _floor(plant, lots)
    staged = []
    for name in sorted(floor.live, key=lambda name: floor.lots[name].ready)[: 1 + len(lots) // 7]:
        machines = [one for one in floor.lots[name].steps[0].hours if floor.certified(floor.lots[name], one)]
        staged.append({"lot": name, "machine": dice.choice(machines)})
    return _files(plant.export(dice, lots) | ({"staged": staged} if "staging" in draw.terms else {}))


def _floor(plant: Plant, lots: list[Record]) -> Floor:
    tables = plant.tables | {"lots": lots}
    return Floor(lambda name: [{k: str(v) for k, v in row.items()} for row in tables.get(name, [])], plant.terms)


def _invoices(plant: Plant, dice: Random) -> Iterator[Record]:
    """The outside house was offered more than it took, in each of twelve periods."""
    for period in range(1, 13):
        room = plant.terms["outside_limit"]
        for number in range(plant.lots // 3):
            lot = plant.lot(dice, f"X{period:02}{number:02}", 1)
            if lot["grade"] != plant.terms.get("home_grade") and lot["qty"] <= room:
                room -= lot["qty"]
                facts = _some(lot, "lot", "device", "grade", "qty", "quoting_site", "quote")
                yield {"period": period} | facts | {"invoiced": lot["quote"] + freight(lot, plant.terms)}


def _some(lot: Record, *columns: str) -> Record:
    return {column: lot[column] for column in columns if column in lot}


def _files(tables: dict[str, list[Any]]) -> dict[str, bytes]:
    return {f"{name}.csv": csv_file(rows) for name, rows in tables.items()}
