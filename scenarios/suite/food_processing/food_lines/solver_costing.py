"""What a sequence of orders costs on a line or a stock lot. An order that its place does not suit is shorted.

The rows of a state are the lines, then the stock lots, then the orders left out. Column 0 is a row's length.
"""

from math import inf
from typing import NamedTuple

from scenarios.suite.inside.search import Floats, Ints, lean
from verifiers.rules.food_lines_data import clear_start

PRODUCT, QUANTITY, READY, FRESH, LATEST, DUE, FINE, SHORT, SCARCE, LASTS, ROOM, SOIL, FEE = range(13)
NOW, LAST, DIRT, LOAD, DEADLINE, RINSES, WASHED_AT, TIDE, COST, USED, BEGUN, KIND = range(12)
RINSE, WASH, TAINTS, SWAB = range(4)
JOIN, NEW_RUN, WASH_FIRST, SHORTED = range(4)
clear = lean(clear_start)


class Arrays(NamedTuple):
    orders: Floats  # By row and order. ROOM is 0 where the row cannot take the order.
    run_costs: Floats  # Of each line.
    changes: Floats
    nearest: Ints
    trace: Floats  # How its row stands after each order, as last recorded, and then how each row begins.
    batches: bool
    rate: float
    soil_limit: float
    scarce_limit: float
    stop_from: float
    stop_lasts: float
    caustic_min: float
    reheat_min: float
    strainer_rinses: float
    strainer_min: float
    tide_litres: float
    sieve_fee: float


@lean
def costed(week: Arrays, row: int, sequence: Ints, marks: Ints, after: int, recording: bool) -> tuple[float, float]:
    """A row's cost and its use of the scarce ingredient, if this sequence follows the trace's entry `after`.

    A mark asks for a new run or an early wash.
    """
    orders, changes, trace, on_line = week.orders[row], week.changes, week.trace, row < len(week.run_costs)
    now, last, dirt, load = trace[after, NOW], int(trace[after, LAST]), trace[after, DIRT], trace[after, LOAD]
    latest, rinses, washed_at = trace[after, DEADLINE], trace[after, RINSES], trace[after, WASHED_AT]
    tide, cost, used, begun = trace[after, TIDE], trace[after, COST], trace[after, USED], trace[after, BEGUN]
    for place in range(1, sequence[0] + 1):
        at, kind = sequence[place], SHORTED
        product, quantity, end = int(orders[at, PRODUCT]), orders[at, QUANTITY], max(now, orders[at, FRESH])
        joins = week.batches and product == last and marks[at] == JOIN and load + quantity <= orders[at, ROOM]
        if not on_line:
            if load + quantity <= orders[at, ROOM]:
                load, kind = load + quantity, NEW_RUN
        elif joins and end <= min(latest, orders[at, LATEST]) and load > 0:
            cost += week.sieve_fee * (load <= tide < load + quantity)
            washed_at += (end - now) * (begun == WASH_FIRST)
            now, load, latest, kind = end, load + quantity, min(latest, orders[at, LATEST]), JOIN
        else:
            washed = changes[last, product, TAINTS] > 0 or marks[at] == WASH_FIRST
            washed = washed or dirt + orders[at, SOIL] > week.soil_limit
            lasts, count = orders[at, LASTS], 0.0 if washed else rinses + (product != last)
            if washed:
                gap = changes[last, product, WASH] + week.reheat_min * (now - washed_at < week.caustic_min)
            else:
                gap = changes[last, product, RINSE] + week.strainer_min * (count == week.strainer_rinses)
            start = max(now + gap, orders[at, READY], orders[at, FRESH] - lasts)
            start = clear(start, lasts, week.stop_from, week.stop_lasts) if week.stop_lasts else start
            if start + lasts <= orders[at, LATEST] and quantity <= orders[at, ROOM]:
                tide = inf if washed or not load else load + week.tide_litres
                cost += week.run_costs[row] + gap * week.rate + week.sieve_fee * (quantity > tide)
                cost += orders[at, FEE] + orders[at, FINE] * max(0.0, start + lasts - orders[at, DUE])
                if washed:
                    kind, dirt, washed_at = WASH_FIRST, orders[at, SOIL], start
                else:
                    kind, dirt, cost = NEW_RUN, dirt + orders[at, SOIL], cost + changes[last, product, SWAB]
                now, last, load, latest = start + lasts, product, quantity, orders[at, LATEST]
                rinses, begun = 0.0 if count == week.strainer_rinses else count, float(kind)
        if kind == SHORTED:
            cost += orders[at, SHORT]
        elif on_line:
            used += orders[at, SCARCE]
        if recording:
            trace[at, NOW], trace[at, LAST], trace[at, DIRT], trace[at, LOAD] = now, last, dirt, load
            trace[at, DEADLINE], trace[at, RINSES], trace[at, WASHED_AT] = latest, rinses, washed_at
            trace[at, TIDE], trace[at, COST], trace[at, USED] = tide, cost, used
            trace[at, BEGUN], trace[at, KIND] = begun, kind
    return cost, used
