"""Chooses sites by pricing each choice with a linear programme, which is solved again from its last basis."""

from collections.abc import Callable, Mapping
from math import inf, log
from random import Random

import highspy
import numpy as np

from scenarios.suite.inside.mip import OPTIONS, Model, Solution

Choice = dict[int, float]
"""A value for each variable that opens or sizes a site."""


class SiteModel(Model):
    def dive(self, sites: list[int]) -> Choice:
        """Settles the most nearly open of the undecided sites, one at a time, whichever way costs less."""
        lp = self.relaxation()
        lp.run()
        while True:
            values = lp.getSolution().col_value
            if not (undecided := [site for site in sites if 1e-6 < values[site] < 1 - 1e-6]):
                return {site: round(values[site]) for site in sites}
            site = max(undecided, key=lambda one: values[one])
            closed = inf if values[site] > 0.75 else priced(lp, {site: 0})
            if (opened := priced(lp, {site: 1})) == inf or closed < opened:
                priced(lp, {site: 0})

    def searched(self, start: Choice, change: Callable[[Choice, Random], Choice], trials: int, seed: int) -> Choice:
        """Annealing. The threshold is drawn first, so that the simplex method can give up on a poor choice early."""
        lp, dice = self.relaxation(), Random(seed)
        best = current = start
        least = cost = priced(lp, start)
        known: dict[tuple[float, ...], float] = {}
        for trial in range(trials):
            choice = change(current, dice)
            threshold = cost * (1 - 0.002 * (1 - trial / trials) * log(1 - dice.random()))
            if (key := tuple(choice.values())) not in known:
                lp.setOptionValue("objective_bound", threshold * 1.002)
                basis = lp.getBasis()
                known[key] = priced(lp, choice)
                if known[key] >= threshold:
                    lp.setBasis(basis)
            if known[key] < threshold:
                current, cost = choice, known[key]
                if cost < least:
                    best, least = current, cost
        return best

    def completed(self, fixed: Mapping[int, float], nodes: int, gap: float) -> Solution:
        return self._run(fixed, None, mip_max_nodes=nodes, mip_rel_gap=gap)

    def relaxation(self) -> highspy.Highs:
        lp = highspy.Highs()
        for option, value in OPTIONS.items():
            lp.setOptionValue(option, value)
        lp.setOptionValue("simplex_dual_edge_weight_strategy", 1)  # Steepest-edge weights are dear to start afresh.
        problem = self._problem({})
        problem.integrality_ = []
        lp.passModel(problem)
        return lp


def priced(lp: highspy.Highs, choice: Choice) -> float:
    values = np.array(list(choice.values()), dtype=float)
    lp.changeColsBounds(len(choice), np.array(list(choice), dtype=np.int32), values, values)
    lp.run()
    return round(lp.getObjectiveValue(), 3) if lp.getModelStatus() == highspy.HighsModelStatus.kOptimal else inf
