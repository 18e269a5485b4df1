"""Plans the slitting by column generation, which also gives the bound."""

from pathlib import Path
from random import Random

import numpy as np

from scenarios.suite.roll_converting.slitting import solver_search as search
from scenarios.suite.roll_converting.slitting.solver_model import Model, Run
from scenarios.suite.roll_converting.slitting.solver_pricing import LEAST_GAIN, offers
from verifiers.rules.kit import Plan, Terms
from verifiers.rules.slitting_data import STEP_MM, Shop

TRIES_PER_SECOND = 7
URGENT = 1000.0


def solve(case: Path, terms: Terms, effort: int, seed: int, start: Plan | None) -> Plan:
    model, dice = Model(Shop(case, terms)), Random(seed)
    runs = search.completed(model, [], _greedy(model), dice, 1 + effort // 3) or []
    if start:  # Under other terms, a fresh dive may beat anything near the old plan.
        kept = _kept(model, start)
        runs = min(search.completed(model, kept, [], dice, 1 + effort // 3) or kept, runs, key=model.cost)
    return _plan(model, search.improved(model, runs, TRIES_PER_SECOND * effort, dice))


def greedy(case: Path, terms: Terms) -> Plan:
    model = Model(Shop(case, terms))
    return _plan(model, _greedy(model))


def floor(case: Path, terms: Terms) -> Plan:
    return {"runs": []}


def bound(case: Path, terms: Terms) -> float:
    model = Model(Shop(case, terms))
    rest = model.rest([])
    # Pricing overlooks gains under LEAST_GAIN, and every run of a best plan makes a roll that is due, or its parent.
    least = search.relaxed(model, rest, _greedy(model), 10_000).cost
    least -= 2 * LEAST_GAIN * sum(order.due for order in model.shop.orders.values())
    return model.full_sales - least if model.shop.flawed else least


def _greedy(model: Model) -> list[Run]:
    """Again and again, the run that gives most for its cost. Rolls that only the secondary can cut come first."""
    orders, widths, runs = model.shop.orders.values(), np.array(model.widths, dtype=float), list[Run]()
    if model.shop.flawed:
        stages = [(np.array([order.price * (1 if order.optional else 10) for order in orders]), True)]
    else:
        direct = np.array(model.allowed)[~model.secondary].any(axis=0)
        stages = [(URGENT * widths * ~direct, False), (URGENT * widths, True)]
    per_step = model.prices[0] / model.usable[0]

    def merit(run: Run) -> float:
        film = model.secondary[run.stock] * run.reels * model.usable[run.stock] * per_step
        return float(values @ np.minimum(model.made(run), rest.useful) / (model.price(run) + film))

    for values, closed in stages:
        duals = np.pad(values, (0, len(model.short_price)))
        while found := offers(model, rest := model.rest(runs, closed), duals, most=100):
            for run in sorted(found, key=merit, reverse=True)[: None if model.shop.flawed else 1]:
                if model.admits(model.rest(runs), run):
                    runs.append(run)
    return runs


def _kept(model: Model, plan: Plan) -> list[Run]:
    """What still stands of a plan that was made under other terms."""
    runs = list[Run]()
    for one in plan["runs"]:
        names = one["cuts"]
        if model.shop.flawed:
            names = [cut["order"] for cut in sorted(names, key=lambda cut: cut["from_mm"])]
        run = Run(model.stocks.index(one["stock"]), one.get("reels", 1), tuple(map(model.cuts.index, names)))
        if names and model.can_set(run) and model.admits(model.rest(runs), run):
            runs.append(run)
    return runs


def _plan(model: Model, runs: list[Run]) -> Plan:
    def written(run: Run) -> Plan:
        stock, names = model.stocks[run.stock], [model.cuts[cut] for cut in run.cuts]
        if not model.shop.flawed:
            return {"stock": stock, "reels": run.reels, "cuts": names}
        edge, ends = model.shop.stock[stock].edge, zip(names, model.positions(run), strict=True)
        cuts = [{"order": name, "from_mm": edge + STEP_MM * end - model.shop.widths[name]} for name, end in ends]
        return {"stock": stock, "cuts": cuts}

    return {"runs": [written(run) for run in sorted(runs)]}
