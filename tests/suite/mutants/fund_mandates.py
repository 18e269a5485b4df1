from scenarios.suite.asset_management.fund_mandates.solver import decide
from verifiers.inside.episodes import play
from verifiers.rules.fund_mandates import SWITCHES, episode


def mutants(case, plan, terms):
    """What the solver decides when it mistakes one limit."""

    def believing(believed):
        future = case.parents[1] / "future" / case.name
        return play(episode, case, future, terms, lambda state: decide(case, state, believed, 1, 0))[0]

    if "net_pct" in terms:
        yield "service", [{"weights": {}}] * len(plan)
        yield "name", believing(terms | {"name_limit": 2 * terms["name_limit"]})
    if "least_invested" in terms:
        yield "invested", believing(terms | {"least_invested": 95, "net_pct": 98.5})
    for rule, switch in SWITCHES.items():
        if switch in terms:
            yield rule, believing({term: value for term, value in terms.items() if term != switch})
