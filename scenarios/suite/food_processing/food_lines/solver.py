"""Schedules a week of a food factory."""

from collections.abc import Callable
from math import inf
from pathlib import Path

from scenarios.suite.food_processing.food_lines.solver_bound import least_cost
from scenarios.suite.food_processing.food_lines.solver_factory import Factory
from scenarios.suite.food_processing.food_lines.solver_greedy import fill
from scenarios.suite.food_processing.food_lines.solver_search import BATCHES, FINED_RUNS, PUNCTUAL_RUNS, cooling
from scenarios.suite.inside.search import seeded, steps
from verifiers.rules.food_lines_data import Week
from verifiers.rules.kit import Plan, Terms

STEPS_PER_SECOND = 1_300_000
FEW_ORDERS = 50  # A small week is better searched several times than once for long.
WARM = 0.6  # How far into the cooling a short search begins, if it has a plan to go on from.


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    tuning = BATCHES if "in_batches" in terms else FINED_RUNS if "late_allowed" in terms else PUNCTUAL_RUNS
    count, begin = steps(STEPS_PER_SECOND, effort, least=33_000), WARM if start and effort < 10 else 0.0

    def searched(factory: Factory) -> Plan:
        factory.follow(start or floor(case, terms))
        best, least = _filled(factory), inf
        tries = 3 if len(factory.names) < FEW_ORDERS else 1
        for _ in range(tries):
            for cost in cooling(factory.state, tuning, count // tries, begin):
                if cost < least - 1e-6:
                    best, least = factory.plan(), cost
        return best

    seeded(seed)
    return _serving(Week(case, terms), searched)


def greedy(case: Path, terms: Terms) -> Plan:
    return _serving(Week(case, terms), _filled)


def floor(case: Path, terms: Terms) -> Plan:
    return {"runs": []}


def bound(case: Path, terms: Terms) -> float:
    return least_cost(Week(case, terms))


def _filled(factory: Factory) -> Plan:
    fill(factory.state)
    return factory.plan()


def _serving(week: Week, planned: Callable[[Factory], Plan]) -> Plan:
    """Shorting is made dearer until the plan meets the service level."""
    for premium in 0, 200, 2000:
        factory = Factory(week, premium)
        plan = planned(factory)
        met = len(plan["picked"]) + sum(len(run["orders"]) for run in plan["runs"])
        if 100 * met >= week.terms["service_pct"] * len(factory.names):
            break
    return plan
