"""One night's van routes, or a round's moves. Each imports its own solver, and only when it is wanted."""

from pathlib import Path

from verifiers.rules.kit import Plan, Terms


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    return _plan_and_bound(case, terms, effort, seed)[0]


def bound(case: Path, terms: Terms) -> float | None:
    return _plan_and_bound(case, terms, 10, 0)[1]


def _plan_and_bound(case: Path, terms: Terms, effort: int, seed: int) -> tuple[Plan, None]:
    from .solver_routes import Night, searched

    night = Night(case, terms)
    return night.plan(searched(night, effort)), None


def greedy(case: Path, terms: Terms) -> Plan:
    from .solver_routes import Night, nearest_neighbour

    night = Night(case, terms)
    return night.plan(nearest_neighbour(night))


def decide(case: Path, state: Plan, terms: Terms, effort: int, seed: int) -> Plan:
    from .solver_moves import Round, optimised

    now = Round(case, state, terms)
    return now.decision(optimised(now, effort))


def decide_greedily(case: Path, state: Plan, terms: Terms) -> Plan:
    from .solver_moves import Round, best_first

    now = Round(case, state, terms)
    return now.decision(best_first(now))
