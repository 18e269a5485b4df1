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
# A step's columns, after which come the ranges of its two pools on the board. Then a lot's columns.
LOT, SETUP, WAIT, WINDOW, ATTENDED, LAST, LEADER, SHELF, COMPARED, LOAD, POOLS = range(11)
READY, DUE, HOUR_COST, LATE_COST, PRICE, QUANTITY, FIRST, COUNT, DEVICE, ONE_MACHINE = range(10)


class Booking(NamedTuple):
    machine: int
    start: int
    end: int
    fee: float


Bookings = dict[int, Booking]
"""For each step that is run here, in the order of booking."""
Places = dict[int, tuple[int, int]]
"""The machine and the start of each step that is run here."""


class Shop(NamedTuple):
    steps: Ints
    hours: Ints  # By step and machine, and 0 where it may not run.
    fees: Floats  # By step: on each machine, then for a mismatch, then for frost.
    lots: Floats
    changeovers: Ints  # Between set-ups, of which 0 is a machine that has not run yet.
    machines: Ints  # When its service begins and ends, and the first machine whose results match its own.
    until_staffed: Ints
    cold_setups: int  # Set-ups are in order of temperature, and those from 1 to this are below freezing.
    unshelving_hours: int
    upload_wafers: int
    upload_hours: int
    most_sent: int
    outside_limit: float


# A `board` holds when each machine is free, then their set-ups, then the wafers that they have not yet uploaded, and
# then when each copy of each tool is free.


def earliest(shop: Shop, board: Ints, step: int, machine: int, start: int, since: int) -> tuple[int, int]:
    """A step's start and end, at `start` or later, for a lot that has been waiting `since` then."""
    setup = board[len(shop.machines) + machine]
    start = max(start, board[machine] + shop.changeovers[setup, shop.steps[step, SETUP]])
    for pool in range(POOLS, POOLS + 4, 2):
        free = NEVER if shop.steps[step, pool] else 0
        for copy in range(shop.steps[step, pool], shop.steps[step, pool + 1]):
            free = min(free, board[copy])
        start = max(start, free)
    start += shop.until_staffed[start % WEEK] if shop.steps[step, ATTENDED] else 0
    hours, sealed_after = shop.hours[step, machine], since + shop.steps[step, SHELF]
    end = start + hours + (start > sealed_after) * shop.unshelving_hours
    if start < shop.machines[machine, 1] and shop.machines[machine, 0] < end:
        start = shop.machines[machine, 1]
        start += shop.steps[step, ATTENDED] * shop.until_staffed[start % WEEK]
    return start, start + hours + (start > sealed_after) * shop.unshelving_hours


def fee(shop: Shop, board: Ints, step: int, machine: int, compared: int) -> float:
    """What it costs to run a step next on this machine, if the step that it is compared with ran on that one."""
    count = len(shop.machines)
    mismatch = shop.fees[step, count] * (shop.machines[machine, 2] != shop.machines[compared, 2])
    frost = shop.fees[step, count + 1] * (0 < board[count + machine] <= shop.cold_setups)
    total: float = shop.fees[step, machine] + mismatch + frost
    return total


def occupy(shop: Shop, board: Ints, step: int, machine: int, start: int, end: int) -> None:
    """Takes the copies that have stood idle least."""
    count = len(shop.machines)
    stored = board[2 * count + machine] + shop.steps[step, LOAD]
    full = stored >= shop.upload_wafers
    board[machine], board[count + machine] = end + full * shop.upload_hours, shop.steps[step, SETUP]
    board[2 * count + machine] = 0 if full else stored
    for pool in range(POOLS, POOLS + 4, 2):
        chosen, latest = 0, -1
        for copy in range(shop.steps[step, pool], shop.steps[step, pool + 1]):
            if latest < board[copy] <= start:
                chosen, latest = copy, board[copy]
        if chosen:
            board[chosen] = end


class Model:
    def __init__(self, floor: Floor) -> None:
        self.floor, self.machines, term = floor, list(floor.machines), floor.terms.get
        self.lots = [floor.lots[name] for name in floor.live]
        self.steps = [(number, step) for number, lot in enumerate(self.lots) for step in lot.steps]
        firsts = np.cumsum([0, *(len(lot.steps) for lot in self.lots)]).tolist()
        used = {(self.lots[number].device, step.temp) for number, step in self.steps}
        setups, devices = sorted(used, key=lambda setup: setup[::-1]), sorted({device for device, _ in used})
        edges = np.cumsum([3 * len(self.machines), *floor.pools.values()]).tolist()
        self.board_size, ranges = edges[-1], {pool: edges[at : at + 2] for at, pool in enumerate(floor.pools)}
        rows, hours, fees = [], [], []
        for at, (number, step) in enumerate(self.steps):
            lot, first = self.lots[number], firsts[number]
            setup, last = 1 + setups.index((lot.device, step.temp)), at + 1 == firsts[number + 1]
            pools = [*(edge for pool in step.pools for edge in ranges[pool]), 0, 0, 0, 0][:4]
            leader = first if lot.one_machine else at
            timing = step.wait, step.window, step.attended, last, leader, step.shelf_hours
            rows.append([number, setup, *timing, at - step.compared_with, lot.quantity, *pools])
            staged = floor.staged.get(floor.live[number]) if at == first else None
            moved = np.array([staged not in (None, name) for name in self.machines])
            usable = np.array([step.hours.get(name, 0) * floor.certified(lot, name) for name in self.machines])
            hours.append(usable * ~moved if "staging_frozen" in floor.terms else usable)
            fees.append([*moved * float(term("restaging_fee", 0)), step.mismatch_fee * (at > first), step.frost_fee])
        downs = np.array([floor.service.get(name, NEVER) for name in self.machines])
        alike = [[floor.mismatched(one, other) for other in self.machines].index(False) for one in self.machines]
        self.shop = Shop(
            steps=np.array(rows),
            hours=np.array(hours),
            fees=np.array(fees),
            lots=np.array([_figures(lot, firsts[n], devices.index(lot.device)) for n, lot in enumerate(self.lots)]),
            changeovers=np.pad([[floor.changeover(one, other) for other in setups] for one in setups], (1, 0)),
            machines=np.column_stack([downs, downs + term("service_hours", 0), alike]),
            until_staffed=np.array([next(n for n in range(WEEK) if floor.staffed(hour + n)) for hour in range(WEEK)]),
            cold_setups=sum(temp < 0 for _, temp in setups),
            unshelving_hours=term("unshelving_hours", 0),
            upload_wafers=term("upload_wafers", 0),
            upload_hours=term("upload_hours", 0),
            most_sent=floor.most_sent,
            outside_limit=float(term("outside_limit", inf)),
        )

    def dispatched(self, patience: float = 0, sent: tuple[int, ...] = (), thrift: float = 1) -> Bookings:
        """First come, first served, on the machine that ends first.

        With `patience`, long and cheap lots give way. `thrift` is how much a fee counts in the choice of a machine.
        """
        shop, board, booked = self.shop, np.zeros(self.board_size, dtype=np.int64), Bookings()
        slowness = np.bincount(shop.steps[:, LOT], shop.hours.max(axis=1)) / shop.lots[:, HOUR_COST]
        delays, firsts = patience * slowness / np.median(slowness), shop.lots[:, FIRST].astype(int).tolist()
        queue = [(lot.ready + delays[n], firsts[n], lot.ready) for n, lot in enumerate(self.lots) if n not in sent]
        heapify(queue)
        while queue:
            _, step, since = heappop(queue)
            last = booked[step] = self._soonest(board, booked, step, since, thrift)
            while not shop.steps[step, LAST] and (window := shop.steps[step + 1, WINDOW]) < NEVER:
                readout = self._soonest(board, booked, step + 1, last.end, thrift)
                if (too_soon := readout.start - last.end - window) <= 0:
                    occupy(shop, board, step, *last[:3])
                    step, last = step + 1, readout
                else:
                    start, end = earliest(shop, board, step, last.machine, last.start + too_soon, since)
                    last = last._replace(start=start, end=end)
                booked[step] = last
            occupy(shop, board, step, *last[:3])
            if not shop.steps[step, LAST]:
                ready, n = last.end + shop.steps[step + 1, WAIT], shop.steps[step, LOT]
                heappush(queue, (max(ready, self.lots[n].ready + delays[n]), step + 1, last.end))
        return booked

    def costs(self, booked: Bookings) -> Floats:
        """Each lot's."""
        shop, costs = self.shop, np.zeros(len(self.lots))
        for step, booking in booked.items():
            number = shop.steps[step, LOT]
            costs[number] += booking.fee + shop.steps[step, LAST] * self.lots[number].cost(booking.end)
        return np.where(costs > 0, costs, shop.lots[:, PRICE])

    def plan(self, booked: Bookings) -> Plan:
        """It lists the steps in the order of booking, so that a later search can go on from it."""
        steps = [
            {"lot": self.floor.live[self.steps[at][0]], "step": self.steps[at][1].name}
            | {"machine": self.machines[booking.machine], "start": int(booking.start)}
            for at, booking in booked.items()
        ]
        here = {step["lot"] for step in steps}
        return {"steps": steps, "sent_out": [name for name in self.floor.live if name not in here]}

    def _soonest(self, board: Ints, booked: Bookings, step: int, since: int, thrift: float) -> Booking:
        shop, (number, _, wait, *_), options = self.shop, self.shop.steps[step], []
        leader, compared = booked.get(shop.steps[step, LEADER]), booked.get(shop.steps[step, COMPARED])
        for machine in [leader.machine] if leader else np.flatnonzero(shop.hours[step]).tolist():
            paid = fee(shop, board, step, machine, compared.machine if compared else machine)
            options.append(Booking(machine, *earliest(shop, board, step, machine, since + wait, since), paid))
        return min(options, key=lambda one: one.end + thrift * one.fee / self.lots[number].hour_cost)


def _figures(lot: Lot, first: int, device: int) -> list[float]:
    costs = lot.hour_cost, lot.late_cost, inf if lot.stays else lot.price
    return [lot.ready, lot.due, *costs, lot.quantity, first, len(lot.steps), device, lot.one_machine]
