"""Hands a case to the model that its files call for."""

from pathlib import Path

from scenarios.suite.supply_chain.solver_depots import Depots
from scenarios.suite.supply_chain.solver_inbound import Inbound
from scenarios.suite.supply_chain.solver_spares import Spares
from verifiers.rules.kit import Plan, Terms


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    return _plan_and_bound(case, terms, effort, seed)[0]


def bound(case: Path, terms: Terms) -> float | None:
    return _plan_and_bound(case, terms, 10, 0)[1]


def _plan_and_bound(case: Path, terms: Terms, effort: int, seed: int) -> tuple[Plan, float]:
    return _problem(case, terms).solve(effort, seed)


def greedy(case: Path, terms: Terms) -> Plan:
    return _problem(case, terms).greedy()


def _problem(case: Path, terms: Terms) -> Depots | Inbound | Spares:
    if (case / "customers.csv").exists():
        return Depots(case, terms)
    return Inbound(case, terms) if (case / "flows.csv").exists() else Spares(case, terms)
