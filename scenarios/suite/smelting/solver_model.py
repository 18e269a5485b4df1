"""The mixed-integer model that adds batches to a part of a plan, and its linear relaxation."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from math import inf

import highspy

from scenarios.suite.smelting.solver_works import Batch, Left, Recipe, Works

Sum = dict[int, float]
OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "mip_max_nodes": 40,
    "mip_rel_gap": 2e-3,
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_pscost_minreliable": 0,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_heuristic_run_feasibility_jump": False,
}


class Model:
    """Each recipe makes at most one batch or, if the model is not `whole`, any amount that its slot has room for."""

    def __init__(self, works: Works, kept: list[Batch], recipes: list[Recipe], left: Left, whole: bool) -> None:
        self.works, self.recipes, self.left, self.whole = works, recipes, left, whole
        self.highs, self.blends = highspy.Highs(), dict[str, dict[str, int]]()
        for option, value in OPTIONS.items():
            self.highs.setOptionValue(option, value)
        self.made = [self._column(0, 1 if whole else left.batches[recipe.slot]) for recipe in recipes]
        self.drawn = [self._batch(recipe, made) for recipe, made in zip(recipes, self.made, strict=True)]
        slots, quotas, lots = (defaultdict[str, Sum](dict) for _ in range(3))
        for recipe, made, drawn in zip(recipes, self.made, self.drawn, strict=True):
            slots[recipe.slot][made] = quotas[recipe.quota][made] = 1
            for lot, column in drawn.items():
                lots[lot][column] = 1
        for slot, total in slots.items():
            self._row(total, left.batches[slot], left.batches[slot])
        for quota, total in quotas.items():
            self._row(total, left.quotas[quota] if quota else inf)
        self.supplies = {lot: self._row(total, left.loads[lot]) for lot, total in lots.items()}
        if works.change_cost:
            self._changes(kept)

    @property
    def iterations(self) -> int:
        return max(0, int(self.highs.getInfo().simplex_iteration_count))

    def relax(self) -> tuple[float, list[float], dict[str, float]]:
        """The most that can be earned, how much of each recipe is made, and what a spare load of each lot is worth."""
        self.highs.run()
        solution = self.highs.getSolution()
        duals, amounts = solution.row_dual, solution.col_value
        worth = {lot: -duals[row] for lot, row in self.supplies.items()}
        return -self.highs.getObjectiveValue(), [amounts[made] for made in self.made], worth

    def charge(self, worth: Mapping[str, float]) -> None:
        """Make each load pay what it is worth elsewhere."""
        for recipe, drawn in zip(self.recipes, self.drawn, strict=True):
            for lot, column in drawn.items():
                self.highs.changeColCost(column, worth.get(lot, 0) - recipe.loads[lot].value)

    def batches(self, to_beat: float = -inf) -> list[Batch]:
        """The best that a short search finds, which may be none."""
        self.highs.setOptionValue("objective_bound", -to_beat)
        self.highs.run()
        if not (solution := self.highs.getSolution()).value_valid:
            return []
        counts = [round(amount) for amount in solution.col_value]
        return [
            Batch(recipe, {lot: counts[column] for lot, column in drawn.items() if counts[column]})
            for recipe, made, drawn in zip(self.recipes, self.made, self.drawn, strict=True)
            if counts[made]
        ]

    def _batch(self, recipe: Recipe, made: int) -> dict[str, int]:
        works, drawn, used = self.works, dict[str, int](), dict[str, int]()
        counted = works.most_lots < len(recipe.loads) or works.least_loads > 1 or works.change_cost
        for lot, load in recipe.loads.items():
            if (most := min(self.left.loads[lot], int(recipe.most / load.tonnes + 1e-9))) >= works.least_loads:
                drawn[lot] = used[lot] = self._column(load.value, most if self.whole else inf)
                if counted and most > 1:
                    used[lot] = self._column(0, 1 if self.whole else inf)
                    self._row({drawn[lot]: 1, used[lot]: -most})
                    self._row({drawn[lot]: -1, used[lot]: works.least_loads})
                self._row({used[lot]: 1, made: -1 if counted else -most})
        loads = {column: recipe.loads[lot] for lot, column in drawn.items()}
        self._row({column: load.tonnes for column, load in loads.items()} | {made: -recipe.most})
        self._row({column: -load.tonnes for column, load in loads.items()} | {made: recipe.least})
        for limit in range(len(recipe.loads[works.filler].excess)):
            self._row({column: load.excess[limit] for column, load in loads.items()})
        if counted:
            self._row(dict.fromkeys(used.values(), 1.0) | {made: -works.most_lots})
        self.blends[recipe.slot] = used
        return drawn

    def _changes(self, kept: list[Batch]) -> None:
        """Only a blend that runs from day to day has these costs, and it has one recipe for each slot."""
        always = self._column(0, 1)
        self._row({always: 1}, 1, 1)
        blends = self.blends | {batch.recipe.slot: dict.fromkeys(batch.lots, always) for batch in kept}
        for before, now in pairwise(["", *self.works.rota]):
            for lot, used in blends.get(now, {}).items():
                if (earlier := blends.get(before, {}).get(lot)) != used:
                    change = self._column(-self.works.change_cost, 1)
                    self._row({used: 1, change: -1} | ({} if earlier is None else {earlier: -1}))

    def _column(self, value: float, most: float) -> int:
        column: int = self.highs.getNumCol()
        self.highs.addCol(-value, 0, most, 0, [], [])
        if self.whole:
            self.highs.changeColIntegrality(column, highspy.HighsVarType.kInteger)
        return column

    def _row(self, total: Sum, most: float = 0, least: float = -inf) -> int:
        self.highs.addRow(least, most, len(total), list(total), list(total.values()))
        return int(self.highs.getNumRow() - 1)
