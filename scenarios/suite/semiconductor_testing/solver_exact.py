"""The whole problem in CP-SAT, which improves a schedule and bounds what any could cost."""

from collections import defaultdict
from typing import Any, NamedTuple

from ortools.sat.python import cp_model

from scenarios.suite.semiconductor_testing.solver_shop import WEEK, WORKING_DAYS, Booking, Lot, Schedule, Shop, Step


class Variables(NamedTuple):
    start: Any
    end: Any
    on: dict[str, Any]  # Whether it runs on each tester.


class Run(NamedTuple):
    start: Any
    time: int
    chosen: Any
    temp: str


def improve(shop: Shop, known: Schedule, work: float, seed: int) -> tuple[Schedule, float]:
    model, solver = Model(shop, known), cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.random_seed = 1, seed
    solver.parameters.max_deterministic_time, solver.parameters.cp_model_probing_level = work, 0
    solver.parameters.linearization_level = 0
    solved = solver.solve(model.cp) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return min(known, model.schedule(solver), key=shop.cost) if solved else known, solver.best_objective_bound


class Model:
    def __init__(self, shop: Shop, hint: Schedule) -> None:
        self.shop, self.cp = shop, cp_model.CpModel()
        self.horizon = shop.cost(hint) if shop.makespan else shop.horizon
        self.runs, self.uses = defaultdict[str, list[Run]](list), defaultdict[str, list[Any]](list)
        self.kept: list[Any] = []
        self.steps: list[list[Variables]] = []
        costs = [self._lot(lot, hint.get(number)) for number, lot in enumerate(shop.lots)]
        for tester, runs in self.runs.items():
            down = [self.cp.new_fixed_size_interval_var(*shop.down[tester], "")] if tester in shop.down else []
            self.cp.add_no_overlap([*map(self._interval, runs), *down])
            if shop.change:
                self._settle(runs)
        for name, uses in self.uses.items():
            self.cp.add_cumulative(*zip(*uses, strict=True), shop.counts[name])
        self.cp.minimize(self._largest(costs, self.horizon) if shop.makespan else sum(costs))

    def schedule(self, solver: Any) -> Schedule:
        def booking(step: Variables) -> Booking:
            tester = next(tester for tester, on in step.on.items() if solver.value(on))
            return Booking(tester, solver.value(step.start), solver.value(step.end))

        return {n: [*map(booking, steps)] for n, steps in enumerate(self.steps) if solver.value(self.kept[n])}

    def _lot(self, lot: Lot, hint: list[Booking] | None) -> Any:
        """Adds a lot, and gives its cost. One that is sent out has its steps at once, on no tester."""
        kept, steps = self._choice(hint is not None), list[Variables]()
        self.cp.add(kept >= (lot.price is None))
        for at, step in enumerate(lot.steps):
            steps.append(own := self._step(step, lot, kept, hint[at] if hint else Booking("-", lot.ready, lot.ready)))
            for before in step.after:
                self.cp.add(own.start >= steps[before].end + step.wait * kept)
                if step.window is not None:
                    self.cp.add(own.start <= steps[before].end + step.window)
        self.kept.append(kept)
        self.steps.append(steps)
        hinted = max(one.end for one in hint) if hint else lot.ready
        end = self._largest([one.end for one in steps], hinted)
        if self.shop.makespan:
            return end
        late = self._largest([0, end - lot.due], max(0, hinted - lot.due))
        return lot.waiting_cost * (end - lot.ready) + lot.late_cost * late + (lot.price or 0) * (1 - kept)

    def _step(self, step: Step, lot: Lot, kept: Any, hint: Booking) -> Variables:
        cp, longest = self.cp, max(step.times.values())
        start, end = self._time(lot.ready, hint.start), self._time(lot.ready, hint.end)
        length = self._time(min(step.times.values()) * (lot.price is None), hint.end - hint.start)
        on = {tester: self._choice(tester == hint.tester) for tester in step.times}
        cp.add(sum(on.values()) == kept)
        cp.add(length == sum(time * on[tester] for tester, time in step.times.items()))
        whole = cp.new_interval_var(start, length, end, "")
        if step.weekdays:
            starts = [[monday, monday + WORKING_DAYS - longest] for monday in range(0, self.horizon, WEEK)]
            cp.add_linear_expression_in_domain(start, cp_model.Domain.from_intervals(starts))
        for tester, time in step.times.items():
            if tester and time:
                self.runs[tester].append(Run(start, time, on[tester], step.temp))
        for name, count in step.needs.items():
            self.uses[name].append((whole, count))
        return Variables(start, end, on)

    def _settle(self, runs: list[Run]) -> None:
        """A run takes all of a capacity. Those at other temperatures, lengthened by a change, take one unit each."""
        for temp in sorted({run.temp for run in runs}):
            intervals = [self._interval(run, self.shop.change * (run.temp != temp)) for run in runs]
            self.cp.add_cumulative(intervals, [len(runs) if run.temp == temp else 1 for run in runs], len(runs))

    def _interval(self, run: Run, extra: int = 0) -> Any:
        return self.cp.new_optional_fixed_size_interval_var(run.start, run.time + extra, run.chosen, "")

    def _largest(self, values: list[Any], hint: int) -> Any:
        self.cp.add_max_equality(largest := self._time(0, hint), values)
        return largest

    def _time(self, least: int, hint: int) -> Any:
        self.cp.add_hint(time := self.cp.new_int_var(least, max(least, self.horizon), ""), hint)
        return time

    def _choice(self, hint: bool) -> Any:
        self.cp.add_hint(choice := self.cp.new_bool_var(""), hint)
        return choice
