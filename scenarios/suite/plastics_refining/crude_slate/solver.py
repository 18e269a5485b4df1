"""Fixes a first plan a fortnight at a time, and then solves the model again and again for a few of its weeks."""

from collections.abc import Collection
from pathlib import Path
from random import Random

from scenarios.suite.inside.mip import Values
from scenarios.suite.plastics_refining.crude_slate.solver_model import Slate
from verifiers.rules.crude_slate_data import PIPELINE, Refinery
from verifiers.rules.kit import Plan, Terms

ROUNDS_A_SECOND, BOUND_NODES = 2, 1
MARGIN = 2  # The weeks on either side of those set free in which the blends may change too.


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    slate, dice = Slate(site := Refinery(case, terms)), Random(seed)
    decisions = slate.decisions(start) if start else slate.relaxed_and_fixed()
    values = slate.improve(decisions, lambda _: {*slate.bids.values()}, 1, bounded=False).values

    def pick(values: Values) -> set[int]:
        """Two fortnights, so that what a seller can supply may move from one to the other."""
        one = dice.choice(site.weeks[:-1])
        other = one + 1 if dice.random() < 0.5 else dice.choice(site.weeks[:-1])
        weeks = {one, one + 1, other, other + 1}
        near = {week + by for week in weeks for by in range(-MARGIN, MARGIN + 1)}
        free = _purchases(slate, {one - 1, one, other - 1, other}, weeks)
        free |= {column for (week, _), column in slate.modes.items() if week in weeks}
        free |= {column for name, column in slate.bids.items() if site.tenders[name].weeks[0] in weeks}
        return free | {column for column, week in slate.blend_weeks.items() if week in near}

    held = {column: round(values[column]) for column in decisions} | {at: values[at] for at in slate.blend_weeks}
    return slate.plan(slate.improve(held, pick, ROUNDS_A_SECOND * effort, bounded=False).values)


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


def _purchases(slate: Slate, arrivals: Collection[int], runs: Collection[int]) -> set[int]:
    """The decisions on the cargoes that arrive in some weeks, and on the crudes that are fed in others."""
    buys = {column for name, column in slate.buys.items() if slate.site.cargoes[name].week in arrivals}
    return buys | {column for (week, _), column in slate.feeds.items() if week in runs}
