"""Annealing over the order in which lots are booked, and then CP-SAT from the best schedule that it found."""

from math import log
from pathlib import Path
from random import Random
from typing import NamedTuple

from scenarios.suite.semiconductor_testing.solver_board import Board
from scenarios.suite.semiconductor_testing.solver_shop import Booking, Lot, Schedule, Shop
from verifiers.rules.kit import Plan, Terms

STEPS_BOOKED = 60_000  # By the annealing, for each unit of effort.
EXACT_WORK, MOST_WORK = 0.08, 0.4  # CP-SAT's deterministic seconds, likewise and in all: a large case gains little.
MAKESPAN_WORK = (
    0.5  # For each unit of effort, on a makespan, which says too little about each lot for the annealing to help.
)
HOT, COLD = 0.3, 0.015  # Temperatures, as shares of a lot's mean cost.
REACH = 12  # How far a lot moves in the order.


class Turn(NamedTuple):
    """A lot's turn to be booked, and how things stand after it."""

    lot: int
    bookings: list[Booking]
    board: Board
    total: int


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    return _plan_and_bound(case, terms, effort, seed)[0]


def bound(case: Path, terms: Terms) -> float | None:
    return _plan_and_bound(case, terms, 10, 0)[1]


def _plan_and_bound(case: Path, terms: Terms, effort: int, seed: int) -> tuple[Plan, float]:
    from scenarios.suite.semiconductor_testing.solver_exact import improve

    shop = Shop(case, terms)
    turns, work = _by_rule(shop), effort * MAKESPAN_WORK
    if not shop.makespan:
        turns, work = _anneal(shop, turns, effort, Random(seed)), min(effort * EXACT_WORK, MOST_WORK)
    best, bound = improve(shop, _schedule(turns), work, seed)
    return shop.plan(best), bound


def greedy(case: Path, terms: Terms) -> Plan:
    shop = Shop(case, terms)
    return shop.plan(_schedule(_by_rule(shop)))


def _by_rule(shop: Shop) -> list[Turn]:
    """The better of two dispatching rules: first come, and the dearest wait for each period of work first."""

    def work_over_cost(lot: Lot) -> float:
        return sum(min(step.times.values()) for step in lot.steps) / lot.waiting_cost

    numbers, start = range(len(shop.lots)), [Turn(-1, [], Board(shop), 0)]
    orders = (
        sorted(numbers, key=lambda n: shop.lots[n].ready),
        sorted(numbers, key=lambda n: work_over_cost(shop.lots[n])),
    )
    return min((_extended(shop, start, order) for order in orders), key=lambda turns: shop.cost(_schedule(turns)))


def _extended(shop: Shop, turns: list[Turn], order: list[int]) -> list[Turn]:
    """Book these lots next. One goes to the subcontractor if it may, and would cost more in the gaps that are left."""
    turns = [*turns]
    for number in order:
        lot, last = shop.lots[number], turns[-1]
        board, bookings = last.board.with_lot(lot)
        cost = lot.cost(max([booking.end for booking in bookings]))
        if lot.price is not None and lot.price < cost:
            board, bookings, cost = last.board, [], lot.price
        turns.append(Turn(number, bookings, board, last.total + cost))
    return turns


def _anneal(shop: Shop, turns: list[Turn], effort: int, dice: Random) -> list[Turn]:
    best, count = turns, len(shop.lots)
    # A move books half of the lots again, on average. A few lots have few orders to try.
    moves = effort * min(2 * STEPS_BOOKED // sum(len(lot.steps) for lot in shop.lots), 2 * count**3)
    for move in range(moves):
        order, source = [turn.lot for turn in turns[1:]], dice.randrange(count)
        reach = REACH if dice.random() < 0.7 else count
        target = dice.randint(max(0, source - reach), min(count - 1, source + reach))
        if dice.random() < 0.3:
            order[source], order[target] = order[target], order[source]
        else:
            order.insert(target, order.pop(source))
        kept = min(source, target)
        tried = _extended(shop, turns[: kept + 1], order[kept:])
        temperature = best[-1].total / count * HOT * (COLD / HOT) ** (move / moves)
        if tried[-1].total <= turns[-1].total - temperature * log(1 - dice.random()):
            turns, best = tried, min(best, tried, key=lambda turns: turns[-1].total)
    return best


def _schedule(turns: list[Turn]) -> Schedule:
    return {turn.lot: turn.bookings for turn in turns if turn.bookings}
