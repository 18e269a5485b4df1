"""The open round, and what can be expected of those that follow it."""

from collections.abc import Container
from math import inf
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from verifiers.rules.kit import Plan, Terms, table
from verifiers.rules.station_moves_data import Scheme, bias, importance

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
HASTY = 2  # Up to this effort, which is a demo's, the policies cut corners.
SAMPLES = 16
# The price of an empty or a full station: as a rule, when the service level is at risk, and then with no look-ahead.
OUT_OF_SERVICE, AT_RISK, AT_RISK_IF_GREEDY = 1.0, 40.0, 120.0


class Round:
    """Arrays run over stations, then the bikes left there, then outlooks."""

    def __init__(self, case: Path, state: Plan, terms: Terms, effort: int) -> None:
        self.scheme, self.terms, self.earlier = Scheme(case, terms), terms, state["earlier"]
        scheme, self.store = self.scheme, state.get("store", 0)
        self.number, self.names, self.rows = len(self.earlier) + 1, [*scheme.stations], [*scheme.stations.values()]
        self.bikes = np.array([state["bikes"][name] for name in self.names])
        self.docks = np.array([*scheme.docks.values()])
        self.stations, self.levels = np.arange(len(self.names)), np.arange(self.docks.max() + 1)
        self.changes = self.levels - self.bikes[:, None]
        self.outlooks = np.array([scheme.flows(row) for row in table(Path(state["files"]["forecast.csv"]))]).T
        self.expected = np.array([scheme.flows(row) for row in table(case / "expected.csv")])[self.number - 1 :]
        self.rounds = range(self.number, self.number + len(self.expected))
        self.empty = np.array([terms.get("empty_cost", 1) * importance(row, terms) for row in self.rows])
        self.open = self.outside(scheme.barred(self.number))
        allowed = (1 - terms["service_percent"] / 100) * len(self.names)
        patient = effort > HASTY  # Then a bad start is no cause for alarm while it can be made good.
        alarm = allowed * (0.85 * len(self.earlier) + 0.15 * patient * (len(self.rounds) - 1))
        price = OUT_OF_SERVICE if state["out_of_service"] <= alarm else AT_RISK if effort else AT_RISK_IF_GREEDY
        room = self.docks[:, None] - self.levels
        self.standing = np.where(room < 0, inf, price * ((room == 0) | (self.levels == 0)))

    def outside(self, names: Container[str]) -> Flags:
        return np.array([name not in names for name in self.names])

    def losses(self, flows: Floats, spaces: int = 0) -> Floats:
        level = self.levels[:, None] + flows[:, None, :]
        over = level - self.docks[:, None, None] - spaces
        losses: Floats = self.empty[:, None, None] * (-level).clip(0) + self.terms.get("full_cost", 1) * over.clip(0)
        return losses

    def gains(self, costs: Floats) -> Floats:
        """Costs by level, less that of the level as it stands. A barred station can have no other."""
        kept = self.changes == 0
        return np.where(self.open[:, None] | kept, costs - costs[kept][:, None], inf)

    def likely_flows(self) -> Floats:
        """By round, station and sample. The history shows how far flows stray, which is further for larger ones."""
        history = table(self.scheme.case.parent / "history" / "accuracy.csv")
        biases = {name: bias(row, self.terms) for name, row in self.scheme.stations.items()}
        said = np.array([float(row["expected"]) for row in history])
        errors = np.array([float(row["actual"]) / biases[row["station"]] for row in history]) - said
        # The variance is a line in the square of the flow. Large flows are noisier evidence, so they weigh less.
        growth, least = np.polyfit(said**2, errors**2, 1, w=1 / (100 + said**2)).clip(1e-3)
        shape = quantiles(errors / np.sqrt(least + growth * said**2), SAMPLES)
        spread = np.sqrt(least * np.array([*biases.values()]) ** 2 + growth * self.expected**2)
        flows: Floats = self.expected[:, :, None] + spread[:, :, None] * shape
        return flows

    def call_costs(self) -> Floats:
        """By station, and the bikes left there."""
        costs = np.array([self.scheme.call_cost(name, self.earlier) for name in self.names])
        return np.where(self.changes != 0, costs[:, None], 0.0)


def quantiles(values: Floats, count: int) -> Floats:
    """So many equally likely values."""
    return np.sort(values)[(2 * np.arange(count) + 1) * len(values) // (2 * count)]
