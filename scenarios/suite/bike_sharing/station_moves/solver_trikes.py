"""A matching of the stations that give bikes to those that take them."""

from math import inf

import numpy as np

from scenarios.suite.bike_sharing.station_moves.solver_choice import Option, best_first, cheapest
from scenarios.suite.bike_sharing.station_moves.solver_prices import Pace, cooling
from scenarios.suite.bike_sharing.station_moves.solver_round import Floats, Round
from scenarios.suite.bike_sharing.station_moves.solver_stations import NEVER, Stations
from verifiers.rules.kit import Plan
from verifiers.rules.station_moves_data import trike_load

PARTNERS = 8  # The best runs that are kept from each station, and to each. More effort adds to them.
HEAT = 1.0
FRICTION = 8.0  # Added to a later run, since its two stations may not turn out to want it at once.


def trikes(now: Round, effort: int) -> Plan:
    scheme, term, most = now.scheme, now.terms.get, trike_load(0, now.terms)
    now.open &= now.outside(scheme.resting(now.earlier))
    km = np.array([[scheme.km({"from": start, "to": to}) for to in now.names] for start in now.names])
    left = term("day_km", NEVER) - sum(scheme.km(run) for one in now.earlier for run in one["runs"])
    costs, pay, km_price = now.losses(now.outlooks).mean(axis=2) + now.standing, _pay(now, km), 0.0
    if effort and len(now.rounds) > 1:
        ahead, km_price = _later(now, pay, km, max(left, 1e-3), effort)
        costs += ahead
    else:  # This round has its share of the kilometres.
        busy = abs(now.expected).sum(axis=1) + abs(now.expected).sum(axis=1).mean()
        left *= min(1, 1.05 * busy[0] / busy.sum())
    gains, loads = np.pad(now.gains(costs), ((0, 0), (most, most)), constant_values=inf), np.arange(1, most + 1)
    giving, taking = (gains[now.stations, most + now.bikes + sign * loads[:, None]] for sign in (-1, 1))
    by_load = pay + giving[:, :, None] + taking[:, None]
    runs = by_load.min(axis=0) + km_price * km
    ranked, last = runs + 3 * km, min(PARTNERS + effort // 3, len(km) - 1)
    near = (ranked <= np.sort(ranked, axis=0)[last]) | (ranked <= np.sort(ranked, axis=1)[:, [last]])
    options = []
    for start, to in np.argwhere(near & (runs < 0)):
        bikes, ends = int(loads[by_load[:, start, to].argmin()]), (now.names[start], now.names[to])
        uses = {"riders": 1, "km": km[start, to], ends[0]: 1, ends[1]: 1}
        options.append(Option(runs[start, to], uses, {ends[0]: -bikes, ends[1]: bikes}))
    limits = {"riders": scheme.riders(now.number), "km": max(0, left - 1e-4)}
    pairs = (one.changes.items() for one in (cheapest if effort else best_first)(options, limits))
    return {"runs": [{"from": start, "to": to, "bikes": bikes} for (start, _), (to, bikes) in pairs]}


def _pay(now: Round, km: Floats) -> Floats:
    """By load, first station and second. It is infinite for a run that is not allowed."""
    term, most = now.terms.get, trike_load(0, now.terms)
    heights, banks = (np.array([row[column] for row in now.rows]) for column in ("height_m", "bank"))
    rises, loads = heights.astype(int) - heights.astype(int)[:, None], np.arange(1, most + 1)[:, None, None]
    possible = (km > 0) & (km <= term("reach_km", inf)) & (rises <= term("climb_m", inf))
    possible &= (banks == banks[:, None]) | ("river_barred" not in now.terms)
    fits = loads <= np.where(rises > term("uphill_m", inf), trike_load(inf, now.terms), most)
    bonus = term("hard_run_bonus", 0) * (km * loads > term("hard_bike_km", inf) + 1e-6)
    return np.where(fits & possible, term("run_cost", 0) + term("run_km_cost", 0) * km + bonus, inf)


def _later(now: Round, pay: Floats, km: Floats, left: float, effort: int) -> tuple[Floats, float]:
    """The later cost of each level, and the worth of a kilometre that is kept.

    Each change at each station has a price in each round, which moves until the runs that pay at those prices are the
    ones that the stations want.
    """
    most, count = len(pay), len(now.rounds)
    loads = np.arange(1, most + 1)
    stations = Stations(now, np.append(-loads, loads), NEVER * ("rest_round" in now.terms))
    losses = np.array([now.losses(flows).mean(axis=2) for flows in [now.outlooks, *stations.flows[1:]]])[:, None]
    riders = np.array([now.scheme.riders(number) for number in now.rounds])
    prices, rider, km_price = np.full((count, 2 * most, len(km)), 8.0), np.zeros(count), 2.0 * ("day_km" in now.terms)
    friction = FRICTION * (np.arange(count) > 0)
    by_call, by_rider, by_km = Pace(0.4, 0.8), Pace(1, 6), Pace(2, 10)
    for heat in cooling(HEAT, effort):
        found = stations.respond(losses, prices, heat)
        # A run is as likely as the product of its own appeal and that of the prices at its two ends.
        appeal = np.exp(-(pay + km_price * km) / heat)
        giving, taking = np.split(np.exp((prices - (rider + friction)[:, None, None] / 2) / heat).swapaxes(0, 1), 2)
        given, taken = giving * (taking @ appeal.swapaxes(1, 2)), taking * (giving @ appeal)
        served = np.concatenate([given, taken]).swapaxes(0, 1)
        prices = (prices + heat * by_call.step(found.wanted, served)).clip(-100 * heat, 320 * heat)
        # A dearer rider or kilometre is passed on to the stations at once, half to each end of a run.
        calls = found.wanted.sum(axis=(1, 2)) / 2
        raised = np.maximum(-rider, heat * by_rider.step(calls, riders))
        rider += raised
        prices += raised[:, None, None] / 2
        length = (taking * (giving @ (appeal * km))).sum() / (given.sum() + 1e-9)
        dearer = max(-km_price, heat * float(by_km.step(length * calls.sum(), np.array(left))))
        km_price += dearer
        prices += dearer * length / 2
    return found.ahead[0], km_price
