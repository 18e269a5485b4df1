"""For imported job shops and projects: a list schedule, and CP-SAT from there."""

from pathlib import Path

from scenarios.suite.semiconductor_testing.solver_exact import improve
from scenarios.suite.semiconductor_testing.solver_shop import Shop
from verifiers.rules.kit import Plan, Terms

WORK = 0.5  # CP-SAT's deterministic seconds, for each unit of effort.


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    shop = Shop(case)
    return shop.plan(improve(shop, shop.listed(), effort * WORK, seed)[0])


def greedy(case: Path, terms: Terms) -> Plan:
    shop = Shop(case)
    return shop.plan(shop.listed())


def floor(case: Path, terms: Terms) -> Plan:
    return {"steps": []}


def bound(case: Path, terms: Terms) -> float:
    shop = Shop(case)
    return improve(shop, shop.listed(), 10 * WORK, 0)[1]
