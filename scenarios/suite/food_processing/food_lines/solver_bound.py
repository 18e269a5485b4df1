"""A bound from an LP in which orders are shared out pro rata among the lines, the stock lots and shorting."""

from collections.abc import Iterator
from math import inf

from scenarios.suite.food_processing.food_lines.solver_factory import latest_end, short_cost
from scenarios.suite.inside.mip import Model, each
from verifiers.rules.food_lines_data import DAY, Order, Week, batch_limit, nightly_stop, soil, suits


def least_cost(week: Week) -> float:
    model, orders = Model(), {name: order for name, order in week.orders.items() if name not in week.void}
    ways = {name: [model.amount(short_cost(order, week.terms))] for name, order in orders.items()}
    made = [pair for line in week.lines for pair in _made(model, week, line, orders)]
    for name, share in made:
        ways[name].append(share)
    for lot in week.lots.values():
        picked = list[tuple[int, float]]()
        for name, order in orders.items():
            fresh = order.product == lot.product and order.fresh_from <= lot.made
            if fresh and not lot.held and order.quantity <= lot.cases:
                ways[name].append(share := model.amount(0))
                picked.append((share, order.quantity))
        model.limit(picked, most=lot.cases)
    for shares in ways.values():
        model.limit(each(shares), least=1)
    model.limit([(share, orders[name].scarce) for name, share in made], most=week.terms.get("scarce_limit", inf))
    return model.relax().cost


def _made(model: Model, week: Week, line: str, orders: dict[str, Order]) -> Iterator[tuple[str, int]]:
    """The share of each order that a line makes. It pays a rinse for each new product, and the washes for its soil."""
    terms, row, given = week.terms, week.lines[line], week.handover[line]
    rinse, wash = (terms.get(term, 0) * terms.get("changeover_rate", 0) for term in ("rinse_min", "wash_min"))
    rinsed = {name: model.amount(rinse * (name != given["last_product"])) for name in week.products}
    soils, times = list[tuple[int, float]](), list[tuple[int, float, float]]()
    for name, order in orders.items():
        product = week.products[order.product]
        room, lasts = batch_limit(row, product, terms), week.run_minutes(line, order.product, order.quantity)
        if suits(row, product, terms) and order.quantity <= room:
            runs = order.quantity / room if "in_batches" in terms else 1
            share = model.amount(runs * float(row.get("batch_cost", 0)) + week.move_fee(order, line))
            model.limit([(share, 1), (rinsed[order.product], -1)], most=0)
            soils.append((share, runs * soil(product, lasts, terms)))
            times.append((share, runs * lasts, latest_end(order, terms)))
            yield name, share
    if limit := terms.get("soil_limit"):
        model.limit(soils, [(model.amount(wash - rinse), -limit)], most=limit - float(given.get("soil", 0)))
    for due in sorted({latest for _, _, latest in times} - {inf}):
        free = due - week.minute(given["free_at"]) - nightly_stop(terms)[1] * max(0, due // DAY - 1)
        model.limit([(share, taken) for share, taken, latest in times if latest <= due], most=max(0, free))
