"""A dynamic programme for each station alone, over the rounds that are left, at given prices for its calls.

A station's state is whether it has just had a call, a mode (the age of its valet, if there are valets), and its bikes.
Choices are soft: one that is dearer by `heat` is e times less likely. That lets the prices settle, and allows for
their being wrong.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.suite.bike_sharing.station_moves.solver_round import Floats, Ints, Round

Array = NDArray[Any]  # In single precision, for speed.
NEVER = 1e5


class Response(NamedTuple):
    ahead: Floats  # The cost of the rounds after this one, by mode, station and the bikes left there.
    wanted: Floats  # The chance of a call if one is on offer, by round, change and station.
    savings: Floats  # What that offer is worth, by round and station.
    left: Floats  # The chances after the moves, by round, mode, station and level.
    switched: Floats  # The number of stations, by round, old mode and new.


class Choices(NamedTuple):
    """The chance of each choice in a round, by state."""

    mode: Array
    call: Array
    change: Array
    saving: Array  # From being offered a call.


class Stations:
    def __init__(self, now: Round, changes: Ints, again: float, modes: Ints | int = 0) -> None:
        """A call makes one of these `changes`, and costs `again` more if there was one in the round before."""
        self.now, self.flows, self.reach = now, now.likely_flows(), int(abs(changes).max())
        self.shifts = [slice(first, first + len(now.levels)) for first in (changes + self.reach).tolist()]
        self.again = np.array([0, again], np.float32)[:, None, None, None]
        self.open = np.array([now.outside(now.scheme.barred(number)) for number in now.rounds])
        last = now.earlier[-1] if now.earlier else {}
        called = [*last.get("changes", ()), *(run[end] for run in last.get("runs", ()) for end in ("from", "to"))]
        self.start = 1 - now.outside(called), modes, now.stations, now.bikes
        self.riding = _riding(now, self.flows)

    def respond(
        self, losses: Floats, prices: Floats, heat: float, access: Floats | int = 1, switches: Floats | None = None
    ) -> Response:
        """`losses` run as `left` does, `prices` as `wanted`, and the costs of `switches` as `switched`.

        `access` is the chance that a call is on offer, by round and station.
        """
        offered = (self.open * access).astype(np.float32)[:, :, None]
        costs = (losses + self.now.standing.clip(max=NEVER)).astype(np.float32)
        (uncalled, called), choices = self._choose(costs, prices.astype(np.float32), heat, offered, switches)
        ahead = np.where(self.now.changes == 0, uncalled, called)
        return Response(*(np.array(one, float) for one in (ahead, *self._follow(choices, offered))))

    def _choose(
        self, costs: Array, prices: Array, heat: float, offered: Array, switches: Floats | None
    ) -> tuple[Array, list[Choices]]:
        """Backwards from the last round. Gives the cost of each state after the first round's moves too."""
        values, choices = np.zeros((2, *costs.shape[1:]), np.float32), list[Choices]()
        padded, mode = self._padded(values, NEVER), np.ones((1, 2, 1, 1, 1), np.float32)
        for at in reversed(range(len(costs))):
            ahead = _times(self.riding[at], values)
            idle, padded[..., self.reach : -self.reach] = costs[at] + ahead
            moves = np.array([padded[..., shift] for shift in self.shifts])
            moves += prices[at, :, None, :, None]
            moved, change = _soft_least(moves, heat)
            best, (_, call) = _soft_least(np.array([[idle, idle], moved + self.again]), heat)
            values = idle + offered[at] * (best - idle)
            if switches is not None:
                switching = switches[at].T[:, None, :, None, None].astype(np.float32)
                values, mode = _soft_least(values.swapaxes(0, 1)[:, :, None] + switching, heat)
            choices.insert(0, Choices(mode, call, change, idle - best))
        return ahead, choices

    def _follow(self, choices: list[Choices], offered: Array) -> list[tuple[Array, ...]]:
        """Forwards from the stations as they stand. Gives the fields of `Response` after the first."""
        chances, rounds = np.zeros_like(choices[0].call), []
        chances[self.start] = 1
        for at, chosen in enumerate(choices):
            switched = chosen.mode * chances
            chances = switched.sum(axis=2).swapaxes(0, 1)
            callers = chances * chosen.call * self.open[at, :, None]
            wanted, padded = chosen.change * callers.sum(axis=0), self._padded(chances, 0)
            for shift, moved in zip(self.shifts, wanted, strict=True):
                padded[..., shift] += moved
            called = offered[at] * padded[..., self.reach : -self.reach]
            left = np.array([(chances - offered[at] * callers).sum(axis=0), called])
            savings = (chances * chosen.saving).sum(axis=(0, 1, 3)) * self.open[at]
            rounds.append((np.einsum("cmsl->cs", wanted), savings, left.sum(axis=0), switched.sum(axis=(1, 3, 4)).T))
            chances = _times(self.riding[at].swapaxes(1, 2), left)
        return [*zip(*rounds, strict=True)]

    def _padded(self, states: Array, filling: float) -> Array:
        """By mode, station and level, with room at both ends for any change."""
        return np.full((*states.shape[1:3], states.shape[3] + 2 * self.reach), filling, np.float32)


def _riding(now: Round, flows: Floats) -> Array:
    """The chance that riders take a station from one level to another, by round, station and the two levels."""
    size, samples = len(now.levels), flows.shape[2]
    ends = (now.levels[:, None] + flows.round().astype(int)[:, :, None]).clip(0, now.docks[:, None, None])
    rows = size * np.arange(ends.size // samples)
    counts = np.bincount(ends.ravel() + rows.repeat(samples), minlength=size * len(rows))
    return np.asarray(counts / samples, np.float32).reshape(*ends.shape[:3], size)


def _times(matrices: Array, states: Array) -> Array:
    """Each station's matrix times its levels."""
    columns = np.ascontiguousarray(states.reshape(-1, *states.shape[2:]).transpose(1, 2, 0))
    return np.ascontiguousarray((matrices @ columns).transpose(2, 0, 1)).reshape(states.shape)


def _soft_least(costs: Array, heat: float) -> tuple[Array, Array]:
    """Over the first axis, with each choice's chance. The chances take the place of `costs`."""
    least = costs.min(axis=0)
    costs -= least
    costs *= -1 / heat
    np.exp(costs.clip(-25, 0, out=costs), out=costs)
    total = costs.sum(axis=0)
    costs /= total
    return least - heat * np.log(total), costs
