"""Each round's moves, by what they save now and later. With no effort a policy is greedy, and sees only this round."""

from pathlib import Path

from scenarios.suite.bike_sharing.station_moves.solver_crews import crews
from scenarios.suite.bike_sharing.station_moves.solver_lorries import lorries
from scenarios.suite.bike_sharing.station_moves.solver_round import Round
from scenarios.suite.bike_sharing.station_moves.solver_trikes import trikes
from verifiers.rules.kit import Plan, Terms


def decide(case: Path, state: Plan, terms: Terms, effort: int, seed: int) -> Plan:
    work = {"trikes": trikes, "crews": crews, "lorries": lorries}[terms["worked_by"]]
    return work(Round(case, state, terms, effort), effort)


def decide_greedily(case: Path, state: Plan, terms: Terms) -> Plan:
    return decide(case, state, terms, 0, 0)


def decide_least(case: Path, state: Plan, terms: Terms) -> Plan:
    return {"runs": [], "changes": {}, "valets": []}
