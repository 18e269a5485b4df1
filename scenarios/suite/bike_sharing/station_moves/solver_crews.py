"""Column generation over the crews' nights. A knapsack finds a district's best night at the master's prices."""

import numpy as np
from numpy.typing import NDArray

from scenarios.suite.bike_sharing.station_moves.solver_choice import Limits, Option, best_first, packing, taken
from scenarios.suite.bike_sharing.station_moves.solver_night import at_best, best_night
from scenarios.suite.bike_sharing.station_moves.solver_prices import Prices, cooling
from scenarios.suite.bike_sharing.station_moves.solver_round import HASTY, Floats, Round
from scenarios.suite.bike_sharing.station_moves.solver_stations import Stations
from scenarios.suite.inside.mip import Model
from verifiers.rules.kit import Plan
from verifiers.rules.station_moves_data import lifts_a_bike

HEAT, DISTRICT_HEAT = 1.5, 60.0
BAD_DAY = 0.1  # How much busier than expected a later day is taken to be, since only its worst outlooks count.
RESTACKED = 0.7  # The share of later nights on which a crew both collects and delivers.
LARGEST_CHANGE = 24


def crews(now: Round, effort: int) -> Plan:
    term, losses, later = now.terms.get, now.losses(now.outlooks), now.standing.copy()
    districts = np.array([row["district"] for row in now.rows])
    free = sorted(set(districts.tolist()) - now.scheme.tired(now.earlier))
    limits = {"store": now.store, "crews": term("crews", len(free))}
    fees = {name: now.scheme.crew_fee(name, now.number) for name in free}
    if effort and len(now.rounds) > 1:
        ahead, tiring = _later(now, districts, effort)
        later, fees = later + ahead, {name: fee + tiring[name] for name, fee in fees.items()}
    idle = losses[now.stations, now.bikes]
    tail = term("worst_outlooks", idle.shape[1])
    weights = np.isin(np.arange(idle.shape[1]), np.argsort(-idle.sum(axis=0))[:tail]) / tail
    drawn = now.changes.clip(0) if "workshop_first" in now.terms else now.changes
    call_costs, price, attempts = now.call_costs(), 0.0, 3 + effort // 3
    beside_losses = call_costs + now.gains(later)
    nights: dict[str, tuple[Option, Floats]] = {}  # With what each adds to the loss in each outlook.
    for attempt in range(attempts):
        costs = now.gains(losses @ weights + later) + call_costs
        # For a bike from the store: first a spread of prices, and then some that are near the master's.
        offer = (0, 2, 5)[attempt] if attempt < 3 else price + 0.4 * (attempt % 3 - 1)
        for district in free:
            members = np.flatnonzero(districts == district)
            if fees[district] + at_best(now, members, costs + price * drawn.clip(max=0)) >= 0:
                continue
            stations, levels = best_night(now, members, costs + offer * drawn)
            moves = {now.names[at]: int(now.changes[at, level]) for at, level in zip(stations, levels, strict=True)}
            cost = fees[district] + beside_losses[stations, levels].sum()
            uses = {district: 1, "crews": 1, "store": drawn[stations, levels].sum()}
            nights[str(moves)] = Option(cost, uses, moves), (losses[stations, levels] - idle[stations]).sum(axis=0)
        if effort and nights and attempt < attempts - 1:
            duals = _master([*nights.values()], limits, idle.sum(axis=0), tail).relax().duals
            price, weights = -duals[0], 0.5 * weights - 0.5 * np.array(duals[-len(weights) :])
    if effort and nights:
        model = _master([*nights.values()], limits, idle.sum(axis=0), tail)
        chosen = taken([option for option, _ in nights.values()], model)
    else:
        chosen = best_first([one._replace(cost=one.cost + added @ weights) for one, added in nights.values()], limits)
    return {"changes": {name: change for one in chosen for name, change in one.changes.items()}}


def _later(now: Round, districts: NDArray[np.str_], effort: int) -> tuple[Floats, dict[str, float]]:
    """The later cost of each level, and of tiring each district. A district has a chance of a crew on each night."""
    term, names, count = now.terms.get, sorted(set(districts.tolist())), len(now.rounds)
    members = (districts[:, None] == np.array(names)).astype(float)
    sizes = np.arange(LARGEST_CHANGE, 0, -1 if effort > HASTY else -4)
    changes = np.append(-sizes, sizes)
    stations = Stations(now, changes, term("call_back_fee", 0))
    stress = BAD_DAY * ("worst_outlooks" in now.terms) * now.expected[:, :, None]
    losses = np.array([now.losses(flows).mean(axis=2) for flows in stations.flows + stress])[:, None]
    fees = np.array([[now.scheme.crew_fee(name, number) for name in names] for number in now.rounds])
    lifts = abs(changes)[:, None] * np.array([lifts_a_bike(row, now.terms) for row in now.rows])
    most_calls, most_lifts = term("crew_stops", 12), term("crew_lifts", 150) - RESTACKED * term("restack_lifts", 0)
    most_crews, running = term("crews", len(names)), term("nights_running", count + now.number)
    # Each row is a stretch of nights that ends on one of ours, in which a district must rest once.
    apart = np.array(now.rounds)[:, None] - np.arange(1, now.rounds.stop)
    before, stretches = np.hsplit((apart >= 0) & (apart <= running), [len(now.earlier)])
    past = np.array([np.isin(names, [*now.scheme.districts(one)]) for one in now.earlier], float)
    nights_used = before @ past.reshape(-1, len(names))
    # What a change draws from the store, by the night whose limit it counts towards and the night of the call.
    settled, tonight = np.tri(count, k=-1)[:, :, None], np.eye(count)[:, :, None]
    drawn = settled * changes + tonight * (changes.clip(0) if "workshop_first" in now.terms else changes)
    call, lift, rest = Prices(fees.shape, 4), Prices(fees.shape, 0.4), Prices(fees.shape, 20)
    store, worked = Prices(count, 0.2), np.full(fees.shape, min(1.0, most_crews / len(names)))
    for heat in cooling(HEAT, effort):
        prices = term("call_cost", 0) + (call.now @ members.T)[:, None] + (lift.now @ members.T)[:, None] * lifts
        prices += np.tensordot(store.now, drawn, 1)[:, :, None]
        found = stations.respond(losses, prices, heat, access=worked @ members.T)
        worth = found.savings @ members + call.now * most_calls + lift.now * most_lifts - fees - stretches.T @ rest.now
        call.follow(found.wanted.sum(axis=1) @ members - most_calls)
        lift.follow((found.wanted * lifts).sum(axis=1) @ members - most_lifts)
        store.follow(np.tensordot(drawn, (found.wanted * (worked @ members.T)[:, None]).sum(axis=2), 2) - now.store)
        rest.follow(nights_used + stretches @ worked - running)
        worked += 0.15 * (_chances(worth / (DISTRICT_HEAT * heat / HEAT), most_crews) - worked)
    ahead = found.ahead[0] + store.now[1:].sum() * now.changes
    return ahead, dict(zip(names, rest.now[1:].T @ stretches[1:, 0], strict=True))


def _chances(worth: Floats, most: int) -> Floats:
    """That each district is worked, with the bar raised on each night until the crews suffice."""
    bars = np.linspace(0, 1, 100)[:, None, None] * (worth.max(axis=1, keepdims=True).clip(0) + 4)
    chances: Floats = 0.5 + 0.5 * np.tanh((worth - bars) / 2)
    enough: Floats = chances[(chances.sum(axis=2) <= most).argmax(axis=0), np.arange(len(worth))]
    return enough


def _master(nights: list[tuple[Option, Floats]], limits: Limits, idle: Floats, tail: int) -> Model:
    """The mean of the worst outlooks is a threshold, plus their shares of what passes it."""
    model = packing([option for option, _ in nights], limits)
    threshold = model.amount(1)
    for outlook, loss in enumerate(idle):
        added = [(column, night[1][outlook]) for column, night in enumerate(nights)]
        model.limit(added, [(threshold, -1), (model.amount(1 / tail), -1)], most=-loss)
    return model
