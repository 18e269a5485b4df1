"""A Lagrangian bound. With a price on each order and each shared limit, a line's best run is a longest path.

No order may be late here, and those of a grade may all be made equally early. So a campaign loses nothing by taking
its orders by due shift, and a path that does so cannot repeat an order within a campaign.
"""

import numpy as np

from scenarios.suite.inside.search import Floats, Ints, compiled
from scenarios.suite.plastics_refining.extrusion_lines.solver_search import (
    BAY,
    CHILLER,
    FORBIDDEN,
    NONE,
    RATION,
    SETTERS,
    Problem,
)

ITERATIONS = 3200


def upper_bound(p: Problem, promised: Floats) -> float:
    """`p.earns` holds no reward for keeping a promise. A promised order's price may be negative instead."""
    shifts, limits = np.arange(p.earns.shape[1]), np.minimum(p.limits, len(p.grade))
    order_prices, prices = np.maximum(0, p.earns.max(axis=1) - 600), np.zeros_like(limits)
    order_slope, slope, least = np.zeros_like(order_prices), np.zeros_like(limits), np.inf
    waits = shifts < p.waits_until[:, None]
    for step in np.geomspace(60, 0.6, ITERATIONS):
        bay = np.concatenate([[0], prices[BAY].cumsum()])
        net = p.earns - order_prices[:, None] - waits * (bay[p.waits_until, None] - bay[:-1])
        net -= np.outer(p.heavy, prices[CHILLER]) + np.outer(p.rationed, prices[RATION, p.week_starts])
        made, used = np.zeros(net.shape), np.zeros_like(limits)
        by_shift = np.ascontiguousarray(net.T)
        paths = 0.0
        for line in range(len(p.fits)):
            paths += best_run(p, line, by_shift, prices[SETTERS], row := np.empty_like(shifts))
            busy = shifts[row != NONE]
            made[row[busy], busy] += 1
            used[SETTERS, busy] += np.diff(p.grade[row[busy]], prepend=p.set_for[line]) != 0
        least = min(least, paths + order_prices.sum() + (prices * limits).sum())
        used[BAY], used[CHILLER] = (made.cumsum(axis=1) * waits).sum(axis=0), p.heavy @ made
        used[RATION] = np.bincount(p.week_starts, p.rationed @ made, len(shifts))
        order_slope = 0.7 * order_slope + 0.3 * (made.sum(axis=1) - 1)
        slope = 0.7 * slope + 0.3 * (used - limits) / np.maximum(limits, 1)
        order_prices = np.maximum(order_prices + step * order_slope, -FORBIDDEN * promised)
        prices = np.maximum(prices + 0.5 * step * slope, 0)
    return float(least)


@compiled
def best_run(p: Problem, line: int, net: Floats, setter_prices: Floats, row: Ints) -> float:
    """The value of the line's best path, whose order for each shift is left in `row`."""
    (shifts, orders), grades = net.shape, len(p.changeover)
    came_from: Ints = np.empty(shifts * orders, np.int64)  # A node is shift * orders + order.
    by_order, order_node = np.full(orders, -np.inf), np.full(orders, NONE)
    by_grade, grade_node = np.full(grades, -np.inf), np.full(grades, NONE)
    by_grade[p.set_for[line]] = 0
    stood, stood_node = by_grade.copy(), grade_node.copy()  # As they were a shift earlier.
    for shift in range(shifts):
        ran, ran_node = by_grade.copy(), grade_node.copy()
        for new in range(grades if p.is_open[line, shift] else 0):
            value, node = 0.0 if new == p.set_for[line] else -np.inf, NONE
            for old in range(grades):
                waits = p.cleaning[old, new] and p.week_starts[shift] != shift
                changed = (stood[old] if waits else ran[old]) - p.changeover[old, new] - setter_prices[shift]
                if changed > value and old != new:
                    value, node = changed, stood_node[old] if waits else ran_node[old]
            for order in range(p.grade_starts[new], p.grade_starts[new + 1]):
                total, earlier, earlier_node = value + net[shift, order], by_order[order], order_node[order]
                if total > earlier and net[shift, order] > -FORBIDDEN / 2 and p.fits[line, order]:
                    by_order[order], order_node[order] = total, shift * orders + order
                    came_from[shift * orders + order] = node
                    if total > by_grade[new]:
                        by_grade[new], grade_node[new] = total, order_node[order]
                if earlier > value:
                    value, node = earlier, earlier_node
        stood, stood_node = ran, ran_node
    last = by_grade.argmax()
    node = grade_node[last]
    row.fill(NONE)
    while node != NONE:
        row[node // orders] = node % orders
        node = came_from[node]
    return float(by_grade[last])
