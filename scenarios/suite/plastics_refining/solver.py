"""Hands a case to the refinery's model or to that of the extrusion lines."""

from pathlib import Path
from typing import Any

from scenarios.suite.plastics_refining.solver_lines import LotSizing
from scenarios.suite.plastics_refining.solver_refinery import Refinery
from scenarios.suite.plastics_refining.solver_works import Works
from verifiers.rules.kit import Plan, Terms


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    return _plan_and_bound(case, terms, effort, seed)[0]


def bound(case: Path, terms: Terms) -> float | None:
    return _plan_and_bound(case, terms, 10, 0)[1]


def _plan_and_bound(case: Path, terms: Terms, effort: int, seed: int) -> tuple[Plan, float]:
    if (case / "cargoes.csv").exists():
        return Refinery(case, terms).solve(effort, seed)
    return LotSizing(Works(case, terms)).solve(effort, seed)


def greedy(case: Path, terms: Terms) -> Plan:
    return Refinery(case, terms).greedy() if (case / "cargoes.csv").exists() else Works(case, terms).greedy()


def decide(case: Path, state: dict[str, Any], terms: Terms, effort: int, seed: int) -> Plan:
    return LotSizing(Works(case, terms, state)).solve(effort, seed)[0]


def decide_greedily(case: Path, state: dict[str, Any], terms: Terms) -> Plan:
    return Works(case, terms, state).greedy()
