"""Books lots one after another, each step in the earliest gap that fits. A timeline is an integer, a bit a period."""

from copy import copy

from scenarios.suite.semiconductor_testing.solver_shop import WEEK, WORKING_DAYS, Booking, Lot, Shop, Step


class Board:
    def __init__(self, shop: Shop) -> None:
        steps = [step for lot in shop.lots for step in lot.steps]
        self.change, self.temps = shop.change, sorted({step.temp for step in steps})
        saturdays = range(WORKING_DAYS, shop.horizon, WEEK) if any(step.weekdays for step in steps) else ()
        self.weekends = sum(_span(day, WEEK - WORKING_DAYS) for day in saturdays)
        # When a tester cannot run a step at a temperature.
        self.closed = {
            (tester, temp): _span(*shop.down.get(tester, (0, 0)))
            for tester in {tester: None for step in steps for tester in step.times}
            for temp in self.temps
        }
        # Item k says when no more than k are free.
        self.scarce = {name: [0] * count for name, count in shop.counts.items()}

    def with_lot(self, lot: Lot) -> tuple["Board", list[Booking]]:
        board, bookings = copy(self), list[Booking]()
        board.closed, board.scarce = dict(self.closed), dict(self.scarce)
        for step, following in zip(lot.steps, [*lot.steps[1:], None], strict=True):
            booking = board._earliest(step, max([bookings[at].end + step.wait for at in step.after], default=lot.ready))
            while following and following.window is not None:
                read = board._earliest(following, booking.end + following.wait)
                if (too_early := read.start - following.window - booking.end) <= 0:
                    break
                booking = board._earliest(step, booking.start + too_early)
            board._book(step, booking)
            bookings.append(booking)
        return board, bookings

    def _earliest(self, step: Step, ready: int) -> Booking:
        """On the tester where it ends first."""
        lacking, best = self.weekends if step.weekdays else 0, None
        for name, count in step.needs.items():
            lacking |= self.scarce[name][count - 1]
        for tester, time in step.times.items():
            blocked, span, start = lacking | self.closed[tester, step.temp], (1 << time) - 1, ready
            while clash := blocked >> start & span:
                start += clash.bit_length()
            if best is None or (start + time, time) < best[:2]:
                best = start + time, time, tester
        assert best
        return Booking(best[2], best[0] - best[1], best[0])

    def _book(self, step: Step, booking: Booking) -> None:
        tester, start, end = booking
        span = _span(start, end - start)
        if tester:
            settling = _span(start, end - start + 2 * self.change) >> self.change
            for temp in self.temps:
                self.closed[tester, temp] |= span if temp == step.temp else settling
        for name, count in step.needs.items():
            levels = self.scarce[name]
            self.scarce[name] = [
                now | span & then for now, then in zip(levels, levels[count:] + [span] * count, strict=True)
            ]


def _span(start: int, length: int) -> int:
    return (1 << length) - 1 << start
