"""The whole problem in CP-SAT, which shortens a schedule and bounds how short any could be."""

from collections import defaultdict
from typing import Any

from ortools.sat.python import cp_model

from scenarios.suite.semiconductor_testing.solver_shop import Booking, Shop


def improve(shop: Shop, known: list[Booking], work: float, seed: int) -> tuple[list[Booking], float]:
    model, horizon = cp_model.CpModel(), max(one.end for one in known)
    runs, uses = defaultdict[str, list[Any]](list), defaultdict[str, list[Any]](list)
    starts, ends, testers = list[Any](), list[Any](), list[dict[str, Any]]()

    def number(least: int, most: int, hint: int) -> Any:
        model.add_hint(variable := model.new_int_var(least, most, ""), hint)
        return variable

    for step, hint in zip(shop.steps, known, strict=True):
        start, end = number(0, horizon, hint.start), number(0, horizon, hint.end)
        length = number(min(step.times.values()), max(step.times.values()), hint.end - hint.start)
        on = {tester: number(0, 1, tester == hint.tester) for tester in step.times}
        model.add_exactly_one(on.values())
        model.add(length == sum(time * on[tester] for tester, time in step.times.items()))
        whole = model.new_interval_var(start, length, end, "")
        for tester, time in step.times.items():
            if tester and time:
                runs[tester].append(model.new_optional_fixed_size_interval_var(start, time, on[tester], ""))
        for name, count in step.needs.items():
            uses[name].append((whole, count))
        for before in step.after:
            model.add(start >= ends[before])
        starts.append(start)
        ends.append(end)
        testers.append(on)
    for intervals in runs.values():
        model.add_no_overlap(intervals)
    for name, needs in uses.items():
        model.add_cumulative([whole for whole, _ in needs], [count for _, count in needs], shop.counts[name])
    model.add_max_equality(makespan := number(0, horizon, horizon), ends)
    model.minimize(makespan)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.random_seed = 1, seed
    solver.parameters.max_deterministic_time, solver.parameters.cp_model_probing_level = work, 0
    solver.parameters.linearization_level = 0
    if solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        known = [
            Booking(max(on, key=lambda tester: solver.value(on[tester])), solver.value(start), solver.value(end))
            for start, end, on in zip(starts, ends, testers, strict=True)
        ]
    return known, solver.best_objective_bound
