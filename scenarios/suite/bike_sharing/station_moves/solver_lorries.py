"""The lorries' calls and the valets. For a given threshold the worst case is a sum over stations."""

from math import inf

import numpy as np

from scenarios.suite.bike_sharing.station_moves.solver_choice import Option, best_first, cheapest, packing, rounded
from scenarios.suite.bike_sharing.station_moves.solver_prices import Prices, cooling
from scenarios.suite.bike_sharing.station_moves.solver_round import HASTY, Flags, Floats, Ints, Round, quantiles
from scenarios.suite.bike_sharing.station_moves.solver_stations import NEVER, Stations
from verifiers.rules.kit import Plan

HEAT = 2.0
WIDTHS = 3  # Samples of how far a later forecast's low and high figures are from its central one.


def lorries(now: Round, effort: int) -> Plan:
    term, booked = now.terms.get, now.scheme.booked(now.earlier)
    limits = {"store": now.store, "lorry": term("lorry_bikes", inf), "valets": term("valet_teams", inf) - len(booked)}
    surprises, stays = min(term("surprises", 0), len(now.names) - 1), ~now.outside(booked)
    wide = np.array([float(row["footway_m"]) >= term("footway_m", 0) for row in now.rows])
    ages, (centrals, extras) = _valet_ages(now), _risks(now, now.outlooks)
    later = np.array([now.standing] * 2)
    later[1] += np.where(wide, term("valet_cost", 0) + (ages == 0) * term("opening_fee", 0), inf)[:, None]
    if effort:
        ahead, threshold = _later(now, ages, wide, effort)
        later += ahead
        thresholds = [share * threshold for share in ((0.6, 0.8, 1, 1.2, 1.5) if effort > HASTY else (1,))]
    else:
        thresholds = [np.sort(extras[0, now.stations, now.bikes])[-1 - surprises] / 2]

    def priced(threshold: float) -> tuple[float, list[Option]]:
        costs = centrals + later + (extras - threshold).clip(0) * bool(surprises)
        idle = costs[stays.astype(int), now.stations, now.bikes]
        return surprises * threshold + idle.sum(), _station_options(now, costs - idle[:, None], stays)

    def relaxed(found: tuple[float, list[Option]]) -> float:
        return found[0] + (packing(found[1], limits).relax().cost if found[1] else 0)

    _, options = min(map(priced, thresholds), key=relaxed) if len(thresholds) > 1 else priced(thresholds[0])
    chosen = (cheapest if effort > HASTY else rounded if effort else best_first)(options, limits)
    valets = booked | {name for one in chosen if one.valet for name in one.changes}
    return {"changes": {name: by for one in chosen for name, by in one.changes.items() if by}, "valets": sorted(valets)}


def _risks(now: Round, outlooks: Floats) -> tuple[Floats, Floats]:
    """The central loss, and what a surprise adds to it, without a valet and with one."""
    losses = np.array([now.losses(outlooks, spaces) for spaces in (0, now.terms.get("valet_spaces", 0))])
    low, central, high = np.moveaxis(losses, 3, 0)
    return central, np.maximum(low, high) - central


def _likely_forecasts(now: Round) -> list[list[Floats]]:
    """By round and sample. Today's shows how the width of a forecast grows with its flow."""
    widths, sides = (now.outlooks[:, 2] - now.outlooks[:, 0]) / 2, np.array([-1, 0, 1])
    growth = np.polyfit(abs(now.expected[0]), widths, 1)[0].clip(0)
    samples = quantiles(widths - growth * abs(now.expected[0]), WIDTHS).clip(0)
    later = [[mean + sides * (growth * abs(mean) + one) for one in samples] for mean in now.expected[1:, :, None]]
    return [[now.outlooks] * WIDTHS, *later]


def _valet_ages(now: Round) -> Ints:
    """The days running on which each station has had a valet, up to those of a booking."""
    ages = np.zeros(len(now.names), int)
    for one in now.earlier:
        ages = (ages + 1) * ~now.outside(one["valets"])
    return ages.clip(max=now.terms.get("booking_days", 1))


def _later(now: Round, ages: Ints, wide: Flags, effort: int) -> tuple[Floats, float]:
    """The later cost of each level, without a valet and with one, and today's threshold. A mode is a valet's age."""
    term, count, days = now.terms.get, len(now.rounds), now.terms.get("booking_days", 1)
    stride = term("cage_bikes", 1) * (1 if effort > HASTY else 2)
    sizes = np.arange(stride, len(now.levels), stride)
    changes, staffed = np.append(-sizes, sizes), np.arange(days + 1).clip(max=1)
    stations = Stations(now, changes, term("call_back_fee", 0), ages)
    risks = [[_risks(now, one) for one in day] for day in _likely_forecasts(now)]
    centrals, extras = np.moveaxis(np.array(risks, np.float32), 2, 0)
    fixed = centrals[:, 0] + np.array([0 * wide, np.where(wide, term("valet_cost", 0), NEVER)])[:, :, None]
    over = (now.levels - now.docks[:, None])[:, :, None] + stations.flows[:, :, None]
    parked = over.clip(0, term("valet_spaces", 0)).mean(axis=3)
    # A valet grows a day older until its booking is served, and may then stay or go.
    switches = np.full((count, days + 1, days + 1), NEVER)
    switches[:, range(days), range(1, days + 1)] = switches[:, [0, days, days], [0, 0, days]] = 0
    lorry, store, team, threshold = Prices(count, 0.5), Prices(count, 0.2), Prices(count, 10), Prices(count, 3)
    for heat in cooling(HEAT, effort):
        bike = store.now[::-1].cumsum()[::-1]  # A bike that is drawn is missing on each later day too.
        passing = (extras - threshold.now.astype(np.float32)[:, None, None, None, None]).clip(0)
        losses = fixed + passing.mean(axis=1) * ("surprises" in now.terms)
        losses[:, 1] += team.now[:, None, None] - (bike - store.now)[:, None, None] * parked
        switches[:, 0, 1] = term("opening_fee", 0) + lorry.now * term("barrier_bikes", 0)
        prices = term("call_cost", 0) + np.outer(lorry.now, abs(changes)) + np.outer(bike, changes)
        found = stations.respond(losses[:, staffed], prices[:, :, None], heat, switches=switches)
        calls, left = found.wanted.sum(axis=2), np.add.reduceat(found.left, [0, 1], axis=1)
        returned = (left[:, 1] * parked).sum(axis=(1, 2))
        handled = calls @ abs(changes) + found.switched[:, 0, 1] * term("barrier_bikes", 0)
        lorry.follow(handled - term("lorry_bikes", inf))
        store.follow((calls @ changes - returned).cumsum() + returned - now.store)
        team.follow(left[:, 1].sum(axis=(1, 2)) - term("valet_teams", inf))
        threshold.follow(((passing > 0).sum(axis=1) * left).sum(axis=(1, 2, 3)) / WIDTHS - term("surprises", inf))
    ahead = np.array([found.ahead[0], found.ahead[(ages + 1).clip(max=days), now.stations]])
    ahead[1] -= store.now[1:].sum() * parked[0]
    return ahead + store.now[1:].sum() * now.changes, threshold.now[0]


def _station_options(now: Round, costs: Floats, stays: Flags) -> list[Option]:
    """`costs` run over no valet and a valet, then stations, then levels. A collection may pay by supplying a drop."""
    changes, term, options = now.changes, now.terms.get, []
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
