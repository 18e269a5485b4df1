"""Fixes a first plan a fortnight at a time, and then solves the model again and again for a few decisions."""

from collections.abc import Collection
from itertools import cycle
from pathlib import Path
from random import Random

from scenarios.suite.inside.mip import Values
from scenarios.suite.plastics_refining.crude_slate.solver_model import Slate
from verifiers.rules.crude_slate_data import PIPELINE, Refinery
from verifiers.rules.kit import Plan, Terms

ROUNDS_A_SECOND, BOUND_NODES = 2, 1
SPAN, CANDIDATES = 6, 9


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    slate, dice = Slate(Refinery(case, terms)), Random(seed)
    decisions = slate.decisions(start) if start else slate.relaxed_and_fixed()
    kinds = cycle([_modes_and_tenders, _some_cargoes, _three_weeks, _some_cargoes, _some_cargoes, _two_weeks])
    return slate.plan(
        slate.bettered(decisions, lambda values: next(kinds)(slate, values, dice), ROUNDS_A_SECOND * effort + 1)
    )


def greedy(case: Path, terms: Terms) -> Plan:
    """Stays in the present mode and takes no tender. Each week it buys what is best for that week and the next."""
    slate = Slate(site := Refinery(case, terms))
    weeks = iter(site.weeks)

    def pick(values: Values) -> set[int]:
        week = next(weeks)
        return _purchases(slate, range(week, week + 1), range(week, week + 2))

    return slate.plan(slate.improve(slate.on_pipeline(), pick, len(site.weeks), bounded=False).values)


def floor(case: Path, terms: Terms) -> Plan:
    site = Refinery(case, terms)
    week = {"mode": site.unit["mode_now"], "run": {PIPELINE: site.unit["least_kt"]}, "blend": {}}
    return {"cargoes": [], "tenders": [], "weeks": [week] * len(site.weeks)}


def bound(case: Path, terms: Terms) -> float:
    return -Slate(Refinery(case, terms)).solve(BOUND_NODES).bound


def _modes_and_tenders(slate: Slate, values: Values, dice: Random) -> set[int]:
    return {*slate.modes.values(), *slate.bids.values()}


def _some_cargoes(slate: Slate, values: Values, dice: Random) -> set[int]:
    """Several weeks' cargoes against a few rivals, cheap ones more often. With every offer, the model is too slow."""
    first = dice.randint(0, max(0, len(slate.site.weeks) - SPAN))
    offers = {slate.buys[name]: one for name, one in slate.site.cargoes.items() if name in slate.buys}
    near = [column for column, one in offers.items() if first <= one.week < first + SPAN]
    near.sort(key=lambda column: (values[column] < 0.5, slate.costs[column] / offers[column].kt + dice.uniform(0, 45)))
    bought = sum(values[column] > 0.5 for column in near)
    return {*near[: bought + CANDIDATES]} | _purchases(slate, (), range(first + 1, first + SPAN + 2))


def _three_weeks(slate: Slate, values: Values, dice: Random) -> set[int]:
    """Their modes, feeds and tenders, and the cargoes that come just before."""
    weeks = range(first := dice.choice(slate.site.weeks[:-2]), first + 3)
    free = {column for (week, _), column in slate.modes.items() if week in weeks}
    free |= {column for name, column in slate.bids.items() if abs(slate.site.tenders[name].weeks[0] - first) <= 1}
    return free | _purchases(slate, (first - 1, first), weeks)


def _two_weeks(slate: Slate, values: Values, dice: Random) -> set[int]:
    """Any two weeks' cargoes, so that what a seller can supply may move from one to the other."""
    weeks = dice.sample(slate.site.weeks[:-1], 2)
    return _purchases(slate, weeks, {week + by for week in weeks for by in (1, 2)})


def _purchases(slate: Slate, arrivals: Collection[int], runs: Collection[int]) -> set[int]:
    """The decisions on the cargoes that arrive in some weeks, and on the crudes that are fed in others."""
    buys = {column for name, column in slate.buys.items() if slate.site.cargoes[name].week in arrivals}
    return buys | {column for (week, _), column in slate.feeds.items() if week in runs}
