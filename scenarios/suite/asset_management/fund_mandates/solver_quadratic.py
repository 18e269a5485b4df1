"""An interior-point method for a separable quadratic programme with few rows. Each step solves one small system."""

import numpy as np

from verifiers.rules.fund_mandates_data import Vector

MOST_STEPS, GAP = 80, 1e-11


def minimised(slopes: Vector, curvatures: Vector, widths: Vector, rows: Vector, totals: Vector) -> Vector:
    """The x from 0 to `widths`, with `rows @ x == totals`, that has the least `slopes @ x + curvatures @ x**2 / 2`."""
    x, prices = widths / 2, np.zeros(len(totals))
    room, low, high = widths / 2, 100 + np.maximum(slopes, 0), 100 + np.maximum(-slopes, 0)
    centring = 0.3
    for _ in range(MOST_STEPS):
        gap, unmet = (x @ low + room @ high) / (2 * len(x)), totals - rows @ x
        if gap < GAP:
            break
        target = centring * gap
        pull = rows.T @ prices - slopes - curvatures * x + target / x - target / room
        give = 1 / (curvatures + low / x + high / room)
        d_prices = np.linalg.solve((rows * give) @ rows.T + 1e-12 * np.eye(len(totals)), unmet - rows @ (give * pull))
        d_x = give * (pull + rows.T @ d_prices)
        d_low, d_high = (target - low * d_x) / x - low, (target + high * d_x) / room - high
        step = 0.99 / max(0.99, (-d_x / x).max(), (d_x / room).max(), (-d_low / low).max(), (-d_high / high).max())
        x, room, prices = x + step * d_x, room - step * d_x, prices + step * d_prices
        low, high, centring = low + step * d_low, high + step * d_high, max(0.05, 0.5 * (1 - step))
    return x
