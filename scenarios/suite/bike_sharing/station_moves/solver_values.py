"""What it is worth to leave each station with each number of bikes: this round's loss, and all that follows from it."""

from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from verifiers.rules.kit import Plan, Terms, table
from verifiers.rules.station_moves_data import Scheme, importance

Floats = NDArray[np.float64]
HORIZON, SAMPLES = 4, 8
OUT_OF_SERVICE = 1.0, 40.0  # The price of an empty or a full station, as a rule and when the service level is at risk.


class Later(NamedTuple):
    """What later rounds are taken to be like."""

    calls: float
    call_cost: float
    bike_cost: float
    reach: int  # The most bikes that a call moves.
    access: float  # The chance that a station can have a call when it wants one.


class Round:
    """Arrays run over stations, then the bikes left there, then outlooks."""

    def __init__(self, case: Path, state: Plan, terms: Terms) -> None:
        self.scheme, self.terms, self.earlier = Scheme(case, terms), terms, state["earlier"]
        scheme, self.store = self.scheme, state.get("store", 0)
        self.number, self.names, self.rows = len(self.earlier) + 1, [*scheme.stations], [*scheme.stations.values()]
        self.bikes = np.array([state["bikes"][name] for name in self.names])
        self.docks = np.array([*scheme.docks.values()])
        self.stations, self.levels = np.arange(len(self.names)), np.arange(self.docks.max() + 1)
        self.outlooks = np.array([scheme.flows(row) for row in table(Path(state["files"]["forecast.csv"]))]).T
        self.expected = np.array([scheme.flows(row) for row in table(case / "expected.csv")])[self.number - 1 :]
        self.empty = np.array([terms.get("empty_cost", 1) * importance(row, terms) for row in self.rows])
        self.open = np.isin(self.names, [*scheme.barred(self.number)], invert=True)
        allowed = (1 - terms["service_percent"] / 100) * len(self.names) * (self.number - 1)
        price = OUT_OF_SERVICE[state["out_of_service"] > 0.85 * allowed]
        room = self.docks[:, None] - self.levels
        self.standing = np.where(room < 0, inf, price * ((room == 0) | (self.levels == 0)))

    def losses(self, flows: Floats, spaces: int = 0) -> Floats:
        level = self.levels[:, None] + flows[:, None, :]
        over = level - self.docks[:, None, None] - spaces
        losses: Floats = self.empty[:, None, None] * (-level).clip(0) + self.terms.get("full_cost", 1) * over.clip(0)
        return losses

    def gains(self, costs: Floats) -> Floats:
        """Costs by level, less that of the level as it stands. A barred station can have no other."""
        kept = self.levels == self.bikes[:, None]
        return np.where(self.open[:, None] | kept, costs - costs[kept][:, None], inf)

    def future(self, later: Later, passes: int) -> Floats:
        """The cost of the next rounds, by dynamic programming on each station alone.

        Each pass prices a round's calls afresh, so that about as many are made as there can be.
        """
        calls, call_cost, bike_cost, reach, access = later
        spread = self.outlooks - self.outlooks.mean(axis=1, keepdims=True)
        noise = np.quantile(spread, (np.arange(SAMPLES) + 0.5) / SAMPLES, axis=1).T
        means = [self.outlooks.mean(axis=1), *self.expected[1 : 1 + HORIZON]]
        flows = [mean[:, None] + noise for mean in means]
        afters = [(self.levels[:, None] + one[:, None]).round().clip(0, self.docks[:, None, None]) for one in flows]
        places = [one.astype(int) + len(self.levels) * self.stations[:, None, None] for one in afters]
        losses = [self._later_loss(one) for one in flows]
        moved = abs(self.levels - self.levels[:, None])
        moving, prices = np.where(moved <= reach, bike_cost * moved, inf), np.full(len(flows), call_cost + 8.0)
        shut = [np.isin(self.names, [*self.scheme.barred(self.number + at)]) for at in range(len(flows))]
        ahead = np.zeros(self.standing.shape)
        for _ in range(passes):
            ahead, choices = np.zeros(self.standing.shape), list[tuple[Floats, NDArray[np.int64]]]()
            for at in reversed(range(len(flows))):
                costs = losses[at] + ahead + np.where(np.isinf(self.standing), 1e6, 0)
                options = costs[:, None, :] + moving
                gain = np.where(shut[at][:, None], 0, costs - options.min(axis=2))
                choices.insert(0, (gain, options.argmin(axis=2)))
                if at:
                    ahead = (costs - access * (gain - prices[at]).clip(0)).take(places[at - 1]).mean(axis=2)
            chances = (self.levels == self.bikes[:, None]).astype(float)
            for at, (gain, best) in enumerate(choices):
                ranked = np.argsort(-gain, axis=None)
                last = min(int(np.searchsorted(chances.take(ranked).cumsum(), calls / access)), gain.size - 1)
                price = max(call_cost, gain.take(ranked[last]))
                prices[at] += 0.7 * (price - prices[at])
                called = places[at][self.stations[:, None], np.where(gain > price, best, self.levels)]
                weights = np.outer([access, 1 - access], np.repeat(chances / SAMPLES, SAMPLES)).ravel()
                chances = np.bincount(np.append(called, places[at]), weights, gain.size).reshape(gain.shape)
        return ahead

    def call_costs(self) -> Floats:
        """By station, and the bikes left there."""
        costs = np.array([self.scheme.call_cost(name, self.earlier) for name in self.names])
        return np.where(self.levels != self.bikes[:, None], costs[:, None], 0.0)

    def wide(self) -> NDArray[np.bool_]:
        return np.array([float(row["footway_m"]) >= self.terms.get("footway_m", 0) for row in self.rows])

    def _later_loss(self, flows: Floats) -> Floats:
        loss: Floats = self.losses(flows).mean(axis=2)
        if spaces := self.terms.get("valet_spaces"):
            with_valet = self.losses(flows, spaces).mean(axis=2) + 1.5 * self.terms.get("valet_cost", 0)
            return np.where(self.wide()[:, None], np.minimum(loss, with_valet), loss)
        return loss
