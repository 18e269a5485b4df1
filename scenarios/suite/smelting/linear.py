"""A linear programme to maximise that stays in HiGHS, so that a small change is solved from the last basis."""

from collections.abc import Iterable, Mapping
from math import inf

import highspy
import numpy as np

from scenarios.suite.inside.mip import OPTIONS
from scenarios.suite.inside.search import Floats


class Programme:
    def __init__(self) -> None:
        self.highs = highspy.Highs()
        for option, value in OPTIONS.items():
            self.highs.setOptionValue(option, value)
        self.highs.changeObjectiveSense(highspy.ObjSense.kMaximize)

    def column(self, gain: float = 0, most: float = inf, rows: Iterable[int] = ()) -> int:
        """A new variable, which counts once in each of these rows."""
        indices = np.array([*rows], dtype=np.int32)
        self.highs.addCol(gain, 0, most, len(indices), indices, np.ones(len(indices)))
        return int(self.highs.getNumCol()) - 1

    def row(self, weights: Mapping[int, float], least: float = -inf, most: float = inf) -> int:
        indices, values = np.array([*weights], dtype=np.int32), np.array([*weights.values()], dtype=float)
        self.highs.addRow(least, most, len(weights), indices, values)
        return int(self.highs.getNumRow()) - 1

    def keep(self, column: int, least: float, most: float) -> None:
        self.highs.changeColBounds(column, least, most)

    def solve(self) -> float:
        self.highs.run()
        solved = self.highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
        return float(self.highs.getObjectiveValue()) if solved else -inf

    def values(self) -> Floats:
        return np.array(self.highs.getSolution().col_value)

    def gains(self) -> Floats:
        """What one more unit of each variable would bring."""
        return np.array(self.highs.getSolution().col_dual)

    def prices(self) -> Floats:
        return np.array(self.highs.getSolution().row_dual)
