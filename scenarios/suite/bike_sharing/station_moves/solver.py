"""Each round's moves, by what they save now and later. With no effort a policy is greedy, and sees only this round."""

from math import inf
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scenarios.suite.bike_sharing.station_moves.solver_choice import Option, best_first, cheapest, packing
from scenarios.suite.bike_sharing.station_moves.solver_crews import crews
from scenarios.suite.bike_sharing.station_moves.solver_values import Floats, Later, Round
from verifiers.rules.kit import Plan, Terms
from verifiers.rules.station_moves_data import trike_load

PARTNERS = 8  # The best runs that are kept from each station, and to each.
TRIKE_CALLS, TRIKE_BIKE, TRIKE_ACCESS = 1.1, 1.2, 0.6  # The figures of `Later`.
LORRY_BIKE, LORRY_ACCESS = 2.5, 0.8


def decide(case: Path, state: Plan, terms: Terms, effort: int, seed: int) -> Plan:
    work = {"trikes": _trikes, "crews": crews, "lorries": _lorries}[terms["worked_by"]]
    return work(Round(case, state, terms), effort)


def decide_greedily(case: Path, state: Plan, terms: Terms) -> Plan:
    return decide(case, state, terms, 0, 0)


def decide_least(case: Path, state: Plan, terms: Terms) -> Plan:
    return {"runs": [], "changes": {}, "valets": []}


def _trikes(now: Round, effort: int) -> Plan:
    """A matching of stations, within this round's share of the day's kilometres."""
    scheme, term, riders = now.scheme, now.terms.get, now.scheme.riders(now.number)
    now.open &= np.isin(now.names, [*scheme.resting(now.earlier)], invert=True)
    costs, most = now.losses(now.outlooks).mean(axis=2) + now.standing, trike_load(0, now.terms)
    if effort:
        call_cost = (term("run_cost", 0) + term("run_km_cost", 0)) / 2
        costs += now.future(Later(TRIKE_CALLS * riders, call_cost, TRIKE_BIKE, most, TRIKE_ACCESS), min(effort, 3))
    gains, loads = np.pad(now.gains(costs), ((0, 0), (most, most)), constant_values=inf), np.arange(1, most + 1)
    giving, taking = (gains[now.stations[:, None], most + now.bikes[:, None] + sign * loads] for sign in (-1, 1))
    km = np.array([[scheme.km({"from": start, "to": to}) for to in now.names] for start in now.names])
    heights, banks = (np.array([row[column] for row in now.rows]) for column in ("height_m", "bank"))
    rises = heights.astype(int) - heights.astype(int)[:, None]
    possible = (km > 0) & (km <= term("reach_km", inf)) & (rises <= term("climb_m", inf))
    possible &= (banks == banks[:, None]) | ("river_barred" not in now.terms)
    fits = loads <= np.where(rises > term("uphill_m", inf), trike_load(inf, now.terms), most)[:, :, None]
    by_load = np.where(fits & possible[:, :, None], giving[:, None] + taking, inf)
    by_load += term("hard_run_bonus", 0) * (km[:, :, None] * loads > term("hard_bike_km", inf) + 1e-6)
    runs = by_load.min(axis=2) + term("run_cost", 0) + term("run_km_cost", 0) * km
    ranked = runs + 3 * km
    near = (ranked <= np.sort(ranked, axis=0)[PARTNERS]) | (ranked <= np.sort(ranked, axis=1)[:, [PARTNERS]])
    options = []
    for start, to in np.argwhere(near & (runs < 0)):
        bikes, ends = int(loads[by_load[start, to].argmin()]), (now.names[start], now.names[to])
        uses = {"riders": 1, "km": km[start, to], ends[0]: 1, ends[1]: 1}
        options.append(Option(runs[start, to], uses, {ends[0]: -bikes, ends[1]: bikes}))
    left = term("day_km", inf) - sum(scheme.km(run) for one in now.earlier for run in one["runs"])
    busy = abs(now.expected).sum(axis=1) + abs(now.expected).sum(axis=1).mean()
    limits = {"riders": riders, "km": max(0, left * min(1, 1.05 * busy[0] / busy.sum()) - 1e-4)}
    chosen = (cheapest if effort else best_first)(options, limits)
    pairs = (one.changes.items() for one in chosen)
    return {"runs": [{"from": start, "to": to, "bikes": bikes} for (start, _), (to, bikes) in pairs]}


def _lorries(now: Round, effort: int) -> Plan:
    """For a given threshold the worst case is a sum over stations, so the best of several thresholds is taken."""
    term, booked, spaces = now.terms.get, now.scheme.booked(now.earlier), now.terms.get("valet_spaces", 0)
    limits = {"store": now.store, "lorry": term("lorry_bikes", inf), "valets": term("valet_teams", inf) - len(booked)}
    later, losses = now.standing.copy(), [now.losses(now.outlooks, extra) for extra in (0, spaces)]
    if effort:
        calls = min(len(now.names), limits["lorry"] / 11)
        later += now.future(
            Later(calls, term("call_cost", 0), LORRY_BIKE, len(now.levels), LORRY_ACCESS), min(effort, 3)
        )
    valet_costs = _valet_costs(now, effort)
    centrals, extras = [one[:, :, 1] for one in losses], [one.max(axis=2) - one[:, :, 1] for one in losses]
    surprises, stays = min(term("surprises", 0), len(now.names) - 1), np.isin(now.names, [*booked])

    def priced(threshold: float) -> tuple[float, list[Option]]:
        costs = np.array(
            [one + later + (extra - threshold).clip(0) for one, extra in zip(centrals, extras, strict=True)]
        )
        costs[1] += valet_costs[:, None]
        idle = costs[stays.astype(int), now.stations, now.bikes]
        return surprises * threshold + idle.sum(), _station_options(now, costs - idle[:, None], stays)

    def relaxed(found: tuple[float, list[Option]]) -> float:
        return found[0] + (packing(found[1], limits).relax().cost if found[1] else 0)

    widest = np.sort(extras[0][now.stations, now.bikes])[-1 - surprises] if surprises else 1e6
    shares = (0.2, 0.35, 0.5, 0.65, 0.8, 1) if effort > 1 else (0.35, 0.7) if effort else (0.5,)
    _, options = min((priced(share * widest) for share in shares), key=relaxed)
    chosen = (cheapest if effort else best_first)(options, limits)
    valets = booked | {name for one in chosen if one.valet for name in one.changes}
    return {"changes": {name: by for one in chosen for name, by in one.changes.items() if by}, "valets": sorted(valets)}


def _valet_costs(now: Round, effort: int) -> Floats:
    """Today's, with what opening a valet commits us to, or what keeping one saves."""
    term, daily, fee = now.terms.get, now.terms.get("valet_cost", 0), now.terms.get("opening_fee", 0)
    new = np.isin(now.names, now.earlier[-1]["valets"] if now.earlier else [], invert=True)
    overflow = (now.expected[1:] - 0.45 * now.docks).clip(0, term("valet_spaces", 0))
    worth = (term("full_cost", 1) * overflow - daily) * bool(effort)
    committed = -worth[: term("booking_days", 1) - 1].clip(max=0).sum(axis=0)
    costs = daily + new * (fee + committed) - worth[:1].clip(0, fee).sum(axis=0)
    return np.where(now.wide(), costs, inf)


def _station_options(now: Round, costs: Floats, stays: NDArray[np.bool_]) -> list[Option]:
    """`costs` run over no valet and a valet, then stations, then levels. A collection may pay by supplying a drop."""
    changes, term, options = now.levels - now.bikes[:, None], now.terms.get, []
    standing = now.earlier[-1]["valets"] if now.earlier else []
    costs = costs + now.call_costs()
    possible = (changes % term("cage_bikes", 1) == 0) & (now.open[:, None] | (changes == 0))
    useful = possible & (costs < -2 * changes.clip(max=0))
    useful[0] &= stays[:, None] == 0
    useful[1] &= (costs[1] < costs[0]) | (stays[:, None] == 1)
    for valet, station, level in np.argwhere(useful).tolist():
        name, change = now.names[station], int(changes[station, level])
        uses: dict[str, float] = {
            name: 1,
            "store": change,
            "lorry": abs(change) + term("barrier_bikes", 0) * (valet and name not in standing),
            "valets": valet and not stays[station],
        }
        options.append(Option(costs[valet, station, level], uses, {name: change}, valet == 1))
    return options
