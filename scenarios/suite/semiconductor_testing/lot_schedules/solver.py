"""Dispatching rules, and annealing from the best of them or a given plan. A large laboratory has its own search."""

from pathlib import Path

import numpy as np

from scenarios.suite.inside.search import seeded, steps
from scenarios.suite.semiconductor_testing.lot_schedules import solver_search as search
from scenarios.suite.semiconductor_testing.lot_schedules.solver_bound import lagrangian_bound
from scenarios.suite.semiconductor_testing.lot_schedules.solver_laboratory import rebuilt
from scenarios.suite.semiconductor_testing.lot_schedules.solver_moves import (
    CHANGED,
    END,
    KEY,
    MACHINE,
    SENT,
    START,
    Schedule,
)
from scenarios.suite.semiconductor_testing.lot_schedules.solver_shop import (
    HOUR_COST,
    LEADER,
    LOT,
    PRICE,
    WEEK,
    WINDOW,
    Booking,
    Bookings,
    Model,
    Places,
)
from verifiers.rules.kit import Plan, Terms
from verifiers.rules.lot_schedules_data import NEVER, read_floor

MOVES_PER_SECOND = 300_000
HOT, WARM, COLD, SLACK = 0.14, 0.015, 0.007, 0.25  # As shares of a lot's mean cost.
MANY_LOTS = 30


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    model = Model(read_floor(case, terms))
    shop, dispatched = model.shop, _by_rule(model)
    seeded(seed)
    has_readouts = any(step.compared_with == 2 for _, step in model.steps)
    if has_readouts and len(model.lots) >= MANY_LOTS:
        kept = _places(model, start) if start else {}
        latest = max(int(place[1]) for place in (*dispatched.values(), *kept.values()) if place[1] < NEVER)
        return model.plan(rebuilt(model, kept, latest + 4 * WEEK, effort))
    scale = float(model.costs(dispatched).mean())
    places = _places(model, start or model.plan(dispatched))
    by_time = dict(sorted(places.items(), key=lambda place: place[1][1]))
    first = min((_schedule(model, one) for one in (places, by_time)), key=lambda one: search.recorded(shop, one, 0))
    schedule = (
        steps(MOVES_PER_SECOND, effort, least=5000),
        scale * (min(HOT, WARM * (1 + effort / 10)) if start else HOT),
        scale * COLD,
    )
    order, best = search.annealed(shop, first, schedule, scale * SLACK)
    booked = [at for step in order[1 : order[0] + 1] for at in range(step, step + first.pairs[step] + 1)]
    return model.plan({at: Booking(best[MACHINE, at], best[START, at], best[END, at], 0) for at in booked})


def greedy(case: Path, terms: Terms) -> Plan:
    model = Model(read_floor(case, terms))
    return model.plan(_by_rule(model))


def floor(case: Path, terms: Terms) -> Plan:
    return {"steps": [], "sent_out": read_floor(case, terms).live}


def bound(case: Path, terms: Terms) -> float:
    model = Model(read_floor(case, terms))
    return lagrangian_bound(model, _by_rule(model))


def _by_rule(model: Model) -> Bookings:
    """The best of a few dispatching rules, after sending out the lots that would cost most above their price."""
    shop, sent, room, options = model.shop, list[int](), model.shop.outside_limit, [model.dispatched()]
    saved = model.costs(options[0]) - shop.lots[:, PRICE]
    for number in np.argsort(-saved, kind="stable").tolist():
        if saved[number] > 0 and len(sent) < shop.most_sent and model.lots[number].quantity <= room:
            sent.append(number)
            room -= model.lots[number].quantity
    options += [model.dispatched(patience, tuple(sent)) for patience in (0, 8, 24, 72, 200)]
    return min(options, key=lambda booked: model.costs(booked).sum())


def _places(model: Model, plan: Plan) -> Places:
    """A plan that was made under other terms. Lots that it does not know, or that may not now go out, come last."""
    known = {(one["lot"], one["step"]): (model.machines.index(one["machine"]), one["start"]) for one in plan["steps"]}
    names = [(model.floor.live[number], step.name) for number, step in model.steps]
    sent = [name for name in plan.get("sent_out", []) if name in model.floor.live][: model.shop.most_sent]
    while sum(model.floor.lots[name].quantity for name in sent) > model.shop.outside_limit:
        sent.pop()
    numbers = {name: at for at, name in enumerate(names) if name[0] not in sent}
    return {numbers[name]: known.get(name, (0, NEVER + numbers[name])) for name in known | numbers if name in numbers}


def _schedule(model: Model, places: Places) -> Schedule:
    """Steps are booked in the order given, as far as each lot's own order allows. A stress takes its readout's turn."""
    shop, count = model.shop, len(model.steps)
    pairs, trial = np.append(shop.steps[1:, WINDOW] < NEVER, 0), np.zeros((CHANGED + 1, count), dtype=np.int64)
    for at, leader in enumerate(shop.steps[:, LEADER]):
        machine = places.get(leader, (0, 0))[0]
        trial[MACHINE, at] = machine if shop.hours[at, machine] else shop.hours[at].argmax()
        trial[KEY, at] = 0 if at in places else SENT
    left = [
        [at for at in np.flatnonzero(shop.steps[:, LOT] == lot) if shop.steps[at, WINDOW] == NEVER]
        for lot in range(len(model.lots))
    ]
    order = [left[shop.steps[at, LOT]].pop(0) for at in places if not pairs[at]]
    return Schedule(
        now=trial.copy(),
        trial=trial,
        changed=np.zeros(count + 1, dtype=np.int64),
        order=np.pad([len(order), *order], (0, count - len(order))),
        sequences=np.zeros((len(model.machines), count + 1), dtype=np.int64),
        places=np.zeros(count, dtype=np.int64),
        pairs=pairs,
        boards=np.zeros((count // search.CHECKPOINT + 2, model.board_size), dtype=np.int64),
        costs=np.zeros(count + 1),
        span=max(2, round(shop.hours[shop.steps[:, WINDOW] == NEVER].max(axis=1).mean())),
        hour_price=float(shop.lots[:, HOUR_COST].mean()),
    )
