"""A floor as arrays, and booking steps one after another, each behind what its machine and tools already have."""

from heapq import heapify, heappop, heappush
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from verifiers.rules.kit import Plan
from verifiers.rules.lot_schedules_data import NEVER, Floor, Lot

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]  # Not the search's, since the generator dispatches too and does without numba.
WEEK = 168
LOT, SETUP, WAIT, WINDOW, ATTENDED, LAST, LEADER, POOLS = range(8)  # A step's columns. Two pools' ranges follow.
READY, DUE, HOUR_COST, LATE_COST, PRICE, QUANTITY, FIRST, COUNT, PLACES = range(9)  # A lot's.

Bookings = dict[int, tuple[int, int]]
"""The machine and the start of each step that is run here."""


class Shop(NamedTuple):
    steps: Ints
    hours: Ints  # By step and machine, and 0 where it may not run.
    fees: Floats
    lots: Floats
    changeovers: Ints  # Between set-ups, of which 0 is a machine that has not run yet.
    service: Ints
    until_staffed: Ints
    most_sent: int
    outside_limit: float


# A `board` holds when each machine is free, then each machine's set-up, then when each copy of each tool is free.


def earliest(shop: Shop, board: Ints, step: int, machine: int, start: int) -> int:
    setup = board[len(shop.service) + machine]
    start = max(start, board[machine] + shop.changeovers[setup, shop.steps[step, SETUP]])
    for pool in range(POOLS, POOLS + 4, 2):
        free = NEVER if shop.steps[step, pool] else 0
        for copy in range(shop.steps[step, pool], shop.steps[step, pool + 1]):
            free = min(free, board[copy])
        start = max(start, free)
    if shop.steps[step, ATTENDED]:
        start += shop.until_staffed[start % WEEK]
    if start < shop.service[machine, 1] and shop.service[machine, 0] < start + shop.hours[step, machine]:
        start = shop.service[machine, 1]
        start += shop.steps[step, ATTENDED] * shop.until_staffed[start % WEEK]
    return start


def occupy(shop: Shop, board: Ints, step: int, machine: int, start: int) -> int:
    """Takes the copies that have stood idle least, and gives the step's end."""
    end: int = start + shop.hours[step, machine]
    board[machine], board[len(shop.service) + machine] = end, shop.steps[step, SETUP]
    for pool in range(POOLS, POOLS + 4, 2):
        chosen, latest = 0, -1
        for copy in range(shop.steps[step, pool], shop.steps[step, pool + 1]):
            if latest < board[copy] <= start:
                chosen, latest = copy, board[copy]
        if chosen:
            board[chosen] = end
    return end


class Model:
    def __init__(self, floor: Floor) -> None:
        self.floor, self.machines, term = floor, list(floor.machines), floor.terms.get
        self.lots = [floor.lots[name] for name in floor.live]
        self.steps = [(number, step) for number, lot in enumerate(self.lots) for step in lot.steps]
        firsts = np.cumsum([0, *(len(lot.steps) for lot in self.lots)]).tolist()
        setups = sorted({(self.lots[number].device, step.temp) for number, step in self.steps})
        edges = np.cumsum([2 * len(self.machines), *floor.pools.values()]).tolist()
        self.board_size, ranges = edges[-1], {pool: edges[at : at + 2] for at, pool in enumerate(floor.pools)}
        rows, hours, fees = [], [], []
        for at, (number, step) in enumerate(self.steps):
            lot, first = self.lots[number], firsts[number]
            setup, last = 1 + setups.index((lot.device, step.temp)), at + 1 == firsts[number + 1]
            pools = [*(edge for pool in step.pools for edge in ranges[pool]), 0, 0, 0, 0][:4]
            leader = first if lot.one_machine else at
            rows.append([number, setup, step.wait, step.window, step.attended, last, leader, *pools])
            staged = floor.staged.get(floor.live[number]) if at == first else None
            moved = np.array([staged not in (None, name) for name in self.machines])
            usable = np.array([step.hours.get(name, 0) * floor.certified(lot, name) for name in self.machines])
            hours.append(usable * ~moved if "staging_frozen" in floor.terms else usable)
            fees.append(moved * float(term("restaging_fee", 0)))
        downs = [floor.service.get(name, NEVER) for name in self.machines]
        self.shop = Shop(
            steps=np.array(rows),
            hours=np.array(hours),
            fees=np.array(fees),
            lots=np.array([_figures(lot, first) for lot, first in zip(self.lots, firsts, strict=False)]),
            changeovers=np.pad([[floor.changeover(one, other) for other in setups] for one in setups], (1, 0)),
            service=np.array([(down, down + term("service_hours", 0)) for down in downs]),
            until_staffed=np.array([next(n for n in range(WEEK) if floor.staffed(hour + n)) for hour in range(WEEK)]),
            most_sent=floor.most_sent,
            outside_limit=float(term("outside_limit", inf)),
        )

    def dispatched(self, patience: float = 0, sent: tuple[int, ...] = ()) -> Bookings:
        """First come, first served, on the machine that ends first. With `patience`, long and cheap lots give way."""
        shop, board, booked = self.shop, np.zeros(self.board_size, dtype=np.int64), Bookings()
        slowness = np.bincount(shop.steps[:, LOT], shop.hours.max(axis=1)) / shop.lots[:, HOUR_COST]
        delays, firsts = patience * slowness / np.median(slowness), shop.lots[:, FIRST].astype(int).tolist()
        queue = [(lot.ready + delays[n], firsts[n], lot.ready) for n, lot in enumerate(self.lots) if n not in sent]
        heapify(queue)
        while queue:
            _, step, ready = heappop(queue)
            machine, start = self._soonest(board, booked, step, ready)
            while not shop.steps[step, LAST] and (window := shop.steps[step + 1, WINDOW]) < NEVER:
                end = start + shop.hours[step, machine]
                reader, read = self._soonest(board, booked, step + 1, end + shop.steps[step + 1, WAIT])
                if read <= end + window:
                    occupy(shop, board, step, machine, start)
                    booked[step] = machine, start
                    step, machine, start = step + 1, reader, read
                else:
                    start = earliest(shop, board, step, machine, start + read - end - window)
            booked[step], end = (machine, start), occupy(shop, board, step, machine, start)
            if not shop.steps[step, LAST]:
                ready = end + shop.steps[step + 1, WAIT]
                heappush(queue, (max(ready, self.lots[n := shop.steps[step, LOT]].ready + delays[n]), step + 1, ready))
        return booked

    def costs(self, booked: Bookings) -> Floats:
        """Each lot's."""
        shop, costs = self.shop, np.zeros(len(self.lots))
        for step, (machine, start) in booked.items():
            number, end = shop.steps[step, LOT], start + shop.hours[step, machine]
            costs[number] += shop.fees[step, machine] + shop.steps[step, LAST] * self.lots[number].cost(end)
        return np.where(costs > 0, costs, shop.lots[:, PRICE])

    def plan(self, booked: Bookings) -> Plan:
        """It lists the steps in the order of booking, so that a later search can go on from it."""
        steps = [
            {"lot": self.floor.live[self.steps[at][0]], "step": self.steps[at][1].name}
            | {"machine": self.machines[machine], "start": int(start)}
            for at, (machine, start) in booked.items()
        ]
        here = {step["lot"] for step in steps}
        return {"steps": steps, "sent_out": [name for name in self.floor.live if name not in here]}

    def _soonest(self, board: Ints, booked: Bookings, step: int, ready: int) -> tuple[int, int]:
        shop, leader = self.shop, self.shop.steps[step, LEADER]
        machines = [booked[leader][0]] if leader != step else np.flatnonzero(shop.hours[step]).tolist()
        options = [(machine, earliest(shop, board, step, machine, ready)) for machine in machines]
        hour_cost = shop.lots[shop.steps[step, LOT], HOUR_COST]
        return min(options, key=lambda one: one[1] + shop.hours[step, one[0]] + shop.fees[step, one[0]] / hour_cost)


def _figures(lot: Lot, first: int) -> list[float]:
    price, places = inf if lot.stays else lot.price, sum(step.window == NEVER for step in lot.steps)
    return [lot.ready, lot.due, lot.hour_cost, lot.late_cost, price, lot.quantity, first, len(lot.steps), places]
