"""Column generation over whole runs, with dives that rebuild parts of the plan; and first fit decreasing."""

from math import ceil, floor, inf
from pathlib import Path
from random import Random

import highspy

from scenarios.suite.roll_converting.solver_patterns import best_runs
from scenarios.suite.roll_converting.solver_shop import Limits, Reel, Run, Shop, after
from verifiers.rules.kit import Plan, Terms

SHORTAGE = 1e5  # The cost of a roll that is missing.
GAIN = 1e-4  # The least that a new run must save.
CLOSE = 0.001  # The gap to the bound at which the search stops.
ROUNDS = 350  # Of pricing, for each unit of effort.


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    return _plan_and_bound(case, terms, effort, seed)[0]


def bound(case: Path, terms: Terms) -> float | None:
    return _plan_and_bound(case, terms, 10, 0)[1]


def _plan_and_bound(case: Path, terms: Terms, effort: int, seed: int) -> tuple[Plan, float | None]:
    shop, dice = Shop(case, terms), Random(seed)
    best = _first_fit(shop)
    root = Master(shop, [], best)
    proven = root.improve(500, exact=True)
    # Stopping short of a gain hides at most that much for each run, and no good plan has 10,000 runs.
    bound = floor(root.cost - 10_000 * GAIN)
    best = min(best, root.dive(inf, dice), key=lambda runs: _cost(shop, runs))
    rounds = root.rounds
    allowed = ROUNDS * effort / ceil(len(shop.reels) / 16)  # A round prices every reel that is left.
    while rounds < allowed and _cost(shop, best) - bound > CLOSE * abs(bound):
        kept, freed = _split(best, dice)
        master = Master(shop, kept, freed)
        best = min(master.dive(_cost(shop, best), dice), best, key=lambda runs: _cost(shop, runs))
        rounds += master.rounds
    return shop.plan(best), (-bound if shop.prices else bound) if proven else None


def greedy(case: Path, terms: Terms) -> Plan:
    shop = Shop(case, terms)
    return shop.plan(_first_fit(shop))


class Master:
    """The linear programme that completes a part of a plan. A column is a whole run, so it carries its setup cost."""

    def __init__(self, shop: Shop, fixed: list[Run], columns: list[Run]) -> None:
        self.shop, self.fixed, self.left = shop, list(fixed), after(shop.limits, fixed)
        self.rows, self.columns = {name: row for row, name in enumerate(shop.limits)}, dict[int, Run]()
        self.rounds, self.cost, self.lp = 0, inf, highspy.Highs()
        for option, value in {"output_flag": False, "threads": 1, "presolve": "off", "simplex_strategy": 4}.items():
            self.lp.setOptionValue(option, value)
        for name, row in self.rows.items():
            self.lp.addRow(*self.left[name], 0, [], [])
            self.lp.addCol(SHORTAGE, 0, inf, 1, [row], [1])
        for run in columns:
            self._add(run)

    def improve(self, rounds: int, exact: bool = False) -> bool:
        """Add the runs that lower the cost, and say whether there are no more."""
        for _ in range(rounds):
            self._solve()
            self.rounds += 1
            duals = dict(zip(self.rows, self.lp.getSolution().row_dual, strict=True))
            values = {name: dual + self.shop.prices.get(name, 0) for name, dual in duals.items()}
            better = [
                run
                for run in best_runs(self.shop, values, self.left, exact)
                if self.shop.cost(run) + GAIN < sum(duals[name] * made for name, made in run.makes().items())
            ]
            if not better:
                return True
            for run in better:
                self._add(run)
        self._solve()
        return False

    def dive(self, to_beat: float, dice: Random) -> list[Run]:
        """Fix runs that the programme favours until it wants no more, or can no longer beat that cost."""
        uncapped = list(self.shop.intermediates)
        while True:
            for column, run in list(self.columns.items()):
                if not self._fits(run):
                    self.lp.changeColBounds(column, 0, 0)
                    del self.columns[column]
            self.improve(8)
            shares = self.lp.getSolution().col_value
            used = [(shares[column], run) for column, run in self.columns.items() if shares[column] > 1e-6]
            if not used or self.cost >= to_beat:
                return self.fixed
            # The secondary is settled first, so that the primary can be held to the intermediates that it needs.
            if uncapped and not (used := [(share, run) for share, run in used if run.reel in uncapped]):
                for name in uncapped:
                    self._limit(name, self.left[name][0], max(self.left[name][0], 0) + 1)
                uncapped = []
                continue
            whole = [run for share, run in used if share > 0.999]
            for run in whole or [max(used, key=lambda one: one[0] * dice.uniform(0.6, 1))[1]]:
                self._fix(run)

    def _solve(self) -> None:
        self.lp.run()
        self.cost = self.lp.getObjectiveValue() + sum(map(self.shop.cost, self.fixed))

    def _add(self, run: Run) -> None:
        made = run.makes()
        self.lp.addCol(self.shop.cost(run), 0, inf, len(made), [self.rows[name] for name in made], [*made.values()])
        self.columns[self.lp.getNumCol() - 1] = run

    def _fits(self, run: Run) -> bool:
        wanted = all(made <= self.left[name][1] for name, made in run.makes().items())
        return wanted and run.reels <= self.shop.supply(run.reel, self.left)

    def _fix(self, run: Run) -> None:
        self.fixed.append(run)
        for name, made in run.makes().items():
            self._limit(name, self.left[name][0] - made, self.left[name][1] - made)

    def _limit(self, name: str, least: float, most: float) -> None:
        self.left[name] = least, most
        self.lp.changeRowBounds(self.rows[name], least, most)


def _cost(shop: Shop, runs: list[Run]) -> float:
    missing = sum(max(least, 0) for least, _ in after(shop.limits, runs).values())
    return sum(map(shop.cost, runs)) + SHORTAGE * missing


def _split(runs: list[Run], dice: Random) -> tuple[list[Run], list[Run]]:
    """The runs to keep, and a few to rebuild, which tend to share orders with one of them."""
    near = dice.choice(runs).makes().keys()
    ranked = sorted(runs, key=lambda run: dice.random() - 0.3 * bool(near & run.makes().keys()))
    count = dice.randint(4, 12)
    return ranked[count:], ranked[:count]


def _first_fit(shop: Shop) -> list[Run]:
    """Fill each kind of reel, and run the one that costs least for the width filled. The secondary is planned first."""
    left, runs = shop.limits, list[Run]()
    direct = {name for reel in shop.reels.values() if reel.name not in shop.intermediates for name in reel.takes}

    def choices(name: str) -> int:
        return sum(name in reel.takes for reel in shop.reels.values())

    def rank(run: Run) -> tuple[bool, bool, float]:
        filled = sum(shop.widths[name] for name, _ in run.cuts)
        owed = any(left[name][0] > 0 for name, _ in run.cuts)
        return run.reel not in shop.intermediates, not owed, shop.reels[run.reel].cost / filled

    names = sorted(shop.widths, key=lambda name: (choices(name), -shop.prices.get(name, shop.widths[name])))
    while True:
        queue = sorted(names, key=lambda name: left[name][0] <= 0)
        narrow = [name for name in queue if name not in direct]
        reels = (reel for reel in shop.reels.values() if shop.supply(reel.name, left))
        tried = (_fill(shop, reel, narrow if reel.name in shop.intermediates else queue, left) for reel in reels)
        useful = [run for run in tried if shop.cost(run) < 0 or any(left[name][0] > 0 for name, _ in run.cuts)]
        if not useful:
            return runs
        runs.append(min(useful, key=rank))
        left = after(left, runs[-1:])


def _fill(shop: Shop, reel: Reel, queue: list[str], left: Limits) -> Run:
    """Put each roll in the first gap that holds it, and repeat the pattern until some order has enough."""
    wanted = {name: left[name][1 if shop.prices else 0] for name in queue if name in reel.takes}
    cuts: list[tuple[str, int]] = []
    for name, rolls in wanted.items():
        for _ in range(int(min(rolls, reel.across - len(cuts)))):
            at = reel.start
            for low, high in sorted([*reel.takes[name], *((start, start + shop.widths[one]) for one, start in cuts)]):
                if at + shop.widths[name] > low:
                    at = max(at, high)
            if at + shop.widths[name] > reel.end:
                break
            cuts.append((name, at))
    names = [name for name, _ in cuts]
    enough = (min(ceil(wanted[name] / names.count(name)), left[name][1] / names.count(name)) for name in names)
    return Run(reel.name, int(min([shop.supply(reel.name, left), *enough])), tuple(cuts))
