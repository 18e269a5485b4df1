"""A mixed-integer model to minimise with HiGHS, whole or a neighbourhood at a time. Nodes bound the work."""

from collections.abc import Callable, Collection, Iterable, Mapping
from math import inf
from typing import Any, NamedTuple

import highspy
import numpy as np

Sum = Iterable[tuple[int, float]]
"""Variables, each with its coefficient."""
Values = list[float]

OPTIONS = {"output_flag": False, "threads": 1, "mip_allow_restart": False, "mip_pscost_minreliable": 0}
NEIGHBOURHOOD_NODES = 20


class Solution(NamedTuple):
    values: Values
    cost: float  # Infinite if none was found.
    bound: float
    duals: Values


class Model:
    def __init__(self) -> None:
        self.costs: Values = []
        self._most: Values = []
        self._whole: list[bool] = []
        self._ranges: list[tuple[float, float]] = []
        self._starts, self._columns, self._weights = [0], list[int](), list[float]()

    def variable(self, cost: float = 0, most: float = 1, whole: bool = True) -> int:
        self.costs.append(cost)
        self._most.append(most)
        self._whole.append(whole)
        return len(self.costs) - 1

    def amount(self, cost: float = 0, most: float = inf) -> int:
        return self.variable(cost, most, whole=False)

    def limit(self, *sums: Sum, least: float = -inf, most: float = inf) -> None:
        """Keep the total of these sums, which name no variable twice, within a range."""
        for column, weight in (term for terms in sums for term in terms if term[1]):
            self._columns.append(column)
            self._weights.append(weight)
        self._starts.append(len(self._columns))
        self._ranges.append((least, most))

    def relax(self, **options: str) -> Solution:
        return self._run({}, None, solve_relaxation=True, **options)

    def solve(self, nodes: int, gap: float = 0) -> Solution:
        return self._polished(self._run({}, None, mip_max_nodes=nodes, mip_rel_gap=gap))

    def improve(
        self, start: Mapping[int, float], pick: Callable[[Values], Collection[int]], rounds: int, bounded: bool = True
    ) -> Solution:
        """From feasible values for the decisions, solve again and again for the few that `pick` sets free.

        The bound is the linear relaxation's, which can take long, so a caller with no use for it may go without.
        """
        best = self._run(start, None)
        for _ in range(rounds):
            free = pick(best.values)
            fixed = {column: best.values[column] for column in start if column not in free}
            found = self._run(fixed, best.values, mip_max_nodes=NEIGHBOURHOOD_NODES, mip_heuristic_run_rens=False)
            best = min(found, best, key=lambda one: one.cost)
        bound = self.relax(solver="ipm", run_crossover="off").cost if bounded else -inf
        return self._polished(best)._replace(bound=bound)

    def _polished(self, found: Solution) -> Solution:
        """With whole numbers made exact, so that no amount leans on the solver's tolerance for them."""
        exact = {column: round(value) for column, value in enumerate(found.values) if self._whole[column]}
        return self._run(exact, None, solve_relaxation=True)._replace(bound=found.bound)

    def _run(self, fixed: Mapping[int, float], start: Values | None, **options: Any) -> Solution:
        highs = highspy.Highs()
        for option, value in (OPTIONS | options).items():
            highs.setOptionValue(option, value)
        highs.passModel(self._problem(fixed))
        if start:
            highs.setSolution(len(start), np.arange(len(start), dtype=np.int32), np.array(start))
        highs.run()
        info, found = highs.getInfo(), highs.getSolution()
        cost = info.objective_function_value if found.value_valid else inf
        return Solution(found.col_value, cost, info.mip_dual_bound, found.row_dual)

    def _problem(self, fixed: Mapping[int, float]) -> Any:
        problem, least, most = highspy.HighsLp(), np.zeros(len(self.costs)), np.array(self._most, dtype=float)
        least[list(fixed)] = most[list(fixed)] = list(fixed.values())
        problem.num_col_, problem.num_row_ = len(self.costs), len(self._ranges)
        problem.col_cost_, problem.col_lower_, problem.col_upper_ = self.costs, least, most
        problem.row_lower_, problem.row_upper_ = zip(*self._ranges, strict=True)
        kinds = highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger
        problem.integrality_ = [kinds[whole] for whole in self._whole]
        matrix = problem.a_matrix_
        matrix.format_ = highspy.MatrixFormat.kRowwise
        matrix.start_, matrix.index_, matrix.value_ = self._starts, self._columns, self._weights
        return problem


def each(variables: Iterable[int], weight: float = 1) -> Sum:
    return ((variable, weight) for variable in variables)
