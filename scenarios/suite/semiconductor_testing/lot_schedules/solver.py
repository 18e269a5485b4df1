"""Dispatching rules, and annealing from the best of them or from a given plan."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from scenarios.suite.inside.search import Ints, seeded, steps
from scenarios.suite.semiconductor_testing.lot_schedules import solver_search as search
from scenarios.suite.semiconductor_testing.lot_schedules.solver_bound import lagrangian_bound
from scenarios.suite.semiconductor_testing.lot_schedules.solver_shop import (
    FIRST,
    LEADER,
    LOT,
    PRICE,
    READY,
    WINDOW,
    Bookings,
    Model,
)
from verifiers.rules.kit import Plan, Terms
from verifiers.rules.lot_schedules_data import NEVER, read_floor

MOVES_PER_SECOND = 350_000
HOT, WARM, COLD, SLACK = 0.15, 0.002, 0.002, 0.08  # As shares of a lot's mean cost.


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    model = Model(read_floor(case, terms))
    shop, dispatched = model.shop, _by_rule(model)
    scale = float(model.costs(dispatched).mean())
    booked, trace = _bookings(model, start) if start else dispatched, _trace(model)
    orders = (_genes(model, booked, rank) for rank in _ranks(model, booked))
    genes = min(orders, key=lambda genes: search.book(shop, genes, trace, 0, 0, -1.0))
    seeded(seed)
    schedule = steps(MOVES_PER_SECOND, effort), scale * (WARM if start else HOT), scale * COLD
    genes = search.annealed(shop, genes, trace, schedule, scale * SLACK)
    search.book(shop, genes, trace, 0, 0, -1.0)
    places = np.zeros(len(model.steps), dtype=np.int64)
    places[trace.steps] = np.arange(len(trace.steps))
    in_order = np.argsort(np.where(shop.steps[:, WINDOW] < NEVER, np.roll(places, 1), places), kind="stable")
    kept = [at for at in in_order.tolist() if not genes[search.SENT, shop.steps[at, LOT]]]
    return model.plan({at: (genes[search.MACHINE, shop.steps[at, LEADER]], trace.starts[at]) for at in kept})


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


def _bookings(model: Model, plan: Plan) -> Bookings:
    """A plan that was made under other terms. Lots that it does not know, or that may not now go out, come last."""
    known = {(one["lot"], one["step"]): (model.machines.index(one["machine"]), one["start"]) for one in plan["steps"]}
    names = [(model.floor.live[number], step.name) for number, step in model.steps]
    sent = [name for name in plan["sent_out"] if name in model.floor.live][: model.shop.most_sent]
    while sum(model.floor.lots[name].quantity for name in sent) > model.shop.outside_limit:
        sent.pop()
    numbers = {name: at for at, name in enumerate(names) if name[0] not in sent}
    return {numbers[name]: known.get(name, (0, NEVER + numbers[name])) for name in known | numbers if name in numbers}


def _genes(model: Model, booked: Bookings, rank: Mapping[int, float]) -> Ints:
    """Steps are booked by rank, as far as the sequence on each machine and in each lot allows."""
    shop, genes = model.shop, np.zeros((3, len(model.steps)), dtype=np.int64)
    leads = np.maximum.accumulate(np.where(shop.steps[:, WINDOW] == NEVER, np.arange(len(model.steps)), 0)).tolist()
    befores, last = {lead: set[int]() for lead in leads}, dict[int, int]()
    for at, lot in enumerate(shop.steps[:, LOT]):
        machine = booked.get(at, (0, 0))[0]
        genes[search.MACHINE, at] = machine if shop.hours[at, machine] else shop.hours[at].argmax()
        genes[search.SENT, lot] = at not in booked
        befores[leads[at]] |= {leads[at - 1]} if at > shop.lots[lot, FIRST] else set()
    for at, (machine, _) in sorted(booked.items(), key=lambda booking: booking[1]):
        befores[leads[at]].add(last.get(machine, leads[at]))
        last[machine] = leads[at]
    waiting = dict.fromkeys(sorted(befores, key=rank.__getitem__))
    for place in range(len(waiting)):
        free = (lead for lead in waiting if all(one == lead or one not in waiting for one in befores[lead]))
        del waiting[lead := next(free, next(iter(waiting)))]
        genes[search.ORDER, place] = shop.steps[lead, LOT]
    return genes


def _ranks(model: Model, booked: Bookings) -> list[dict[int, float]]:
    """Orders that may book a plan as it stands: that of its list, of its starts, and of its ends."""
    shop = model.shop
    times = {
        at: model.lots[lot].ready + 24 * (1 + at - shop.lots[lot, FIRST]) for at, (lot, _) in enumerate(model.steps)
    }
    starts = times | {at: start for at, (_, start) in booked.items()}
    ends = times | {at: start + shop.hours[at, machine] for at, (machine, start) in booked.items()}
    listed = times | dict(
        zip(booked, np.sort([ends[at] for at in booked]) + np.linspace(0, 0.5, len(booked)), strict=True)
    )
    return [listed, starts, ends]


def _trace(model: Model) -> search.Trace:
    shop, places = model.shop, int((model.shop.steps[:, WINDOW] == NEVER).sum())
    empty = np.concatenate([np.zeros(model.board_size), shop.lots[:, FIRST], shop.lots[:, READY]]).astype(np.int64)
    boards = np.tile(empty, (places // search.CHECKPOINT + 2, 1))
    steps, ends, starts = (np.zeros(size, dtype=np.int64) for size in (places, places, len(shop.steps)))
    return search.Trace(boards, np.zeros(places), steps, ends, starts)
