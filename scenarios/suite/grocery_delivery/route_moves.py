"""The changes that the search tries: ruin and recreate, and exchanges of whole parts of routes."""

from math import inf
from typing import Any

from numpy.random import random

from scenarios.suite.grocery_delivery.route_model import (
    OUTSOURCED,
    SLACK,
    UNSERVED,
    WIDTH,
    Day,
    Route,
    Stop,
    assign,
    copy,
    driving_cost,
    fullest,
    guidance,
    load_cost,
    measure,
    on_time,
)
from scenarios.suite.inside.search import below, lean


@lean
def changed(day: Day, route: Route) -> None:
    route.touched = 1
    measure(day, route)
    assign(day, route, -1)


@lean
def price(day: Day, stop: Stop) -> float:
    """What leaving it out costs the search."""
    return stop.price if stop.price < inf else day.weights[UNSERVED] * day.vehicles[0].rate / 2


@lean
def ruin(day: Day, free: Any) -> int:
    """Cut strings of stops out of the routes around one order. They, and some unrouted orders, go into `free`."""
    count, strings, unrouted = 0, 2 + below(3), below(4)
    longest, specials = 3 if below(3) else 6 if below(4) else 12, below(10) == 0
    whole = below(len(day.stops)) < 5  # On a small day, emptying a route is the quickest way to save a vehicle.
    for order in day.nearest[1 + below(len(day.stops) - 1)]:
        number = day.stops[order].route
        if number == -1 and unrouted:
            free[count], count, unrouted, day.stops[order].route = order, count + 1, unrouted - 1, -2
        elif number >= 0 and not day.routes[number].touched and below(6):
            count = _cut(
                day, day.routes[number], order, 99 * WIDTH if whole else 1 + below(longest), specials, free, count
            )
            strings, specials, whole = strings - 1, False, False
            if not strings:
                break
    for order in range(1, len(day.stops)):
        if day.stops[order].route == -1 and (day.stops[order].price == inf or below(25) == 0):
            free[count], count = order, count + 1
    return count


@lean
def _cut(day: Day, route: Route, order: int, length: int, specials: bool, free: Any, count: int) -> int:
    """A string may spare one of its stops, and take another from anywhere, or all the special ones."""
    first, kept, middle = _place(route, order) - below(length), 1, route.middle
    spared, extra = first + 1 + below(3 * length), 1 + below(4 * route.end)
    for place in range(1, route.end + 1):
        stop = route.stops[place]
        in_string = first <= place < first + length and (place != spared or stop == order)
        if stop and (in_string or place == extra or (specials and day.stops[stop].special)):
            free[count], count, day.stops[stop].route = stop, count + 1, -2
        else:
            route.middle = kept if place == middle else route.middle
            route.stops[kept], kept = stop, kept + 1
    route.end = kept - 1
    changed(day, route)
    return count


@lean
def _place(route: Route, order: int) -> int:
    place = 1
    while route.stops[place] != order:
        place += 1
    return place


@lean
def rank(day: Day, free: Any, keys: Any, count: int) -> None:
    """Sort the free orders by one of several rules, and often with those that must be routed first."""
    rule, musts = below(10), 1e6 * below(2)
    for done in range(count):
        order, place = free[done], done
        stop = day.stops[order]
        key = random() + musts * (stop.price == inf)
        if rule >= 3:
            key += (
                stop.load if rule < 6 else day.km[0][order] if rule < 8 else stop.special if rule < 9 else -stop.closes
            )
        while place and keys[place - 1] < key:
            free[place], keys[place], place = free[place - 1], keys[place - 1], place - 1
        free[place], keys[place] = order, key


@lean
def recreate(day: Day, free: Any, count: int, may_open: int, free_to_open: int, noisy: bool) -> None:
    """Put each free order where it adds least. Noise, and overlooking some rates, varies the result."""
    over, weight = -day.limits.outsourced, day.weights[OUTSOURCED]
    for stop in day.stops:
        over += stop.load if stop.route == -1 else 0.0
    for index in range(count):
        over -= day.stops[free[index]].load if day.stops[free[index]].route == -1 else 0.0
    overlooked = 1.0 if noisy and below(4) == 0 else 0.0
    per_load = weight * random() * below(2) if noisy and over > -inf else 0.0
    for index in range(count):
        stop = day.stops[free[index]]
        limit = price(day, stop) + max(per_load * stop.load, weight * min(stop.load, over + stop.load))
        opening = -1.0 if may_open <= 0 else 1.0 if free_to_open > 0 else 0.0
        stop.route = -1
        _insert(day, free[index], limit, overlooked, opening, 0.015 * noisy)
        if stop.route < 0:
            over += stop.load
        elif day.routes[stop.route].orders == 1:
            may_open, free_to_open = may_open - 1, free_to_open - 1


@lean
def _insert(day: Day, order: int, limit: float, overlooked: float, opening: float, blink: float) -> None:
    """`overlooked` and `opening` are the shares of a rate to ignore, on changing a vehicle and on taking a new one."""
    stop, best, best_place, pace = day.stops[order], -1, 0, day.limits.pace
    for touched in 1, 0:  # The best place is most often in a route just cut, and finding it early prunes the rest.
        for route in day.routes:
            if route.touched != touched or (opening < 0 and not route.orders) or route.end + 1 >= WIDTH:
                continue
            if route.earliest[0] > stop.closes or route.latest[route.end] < stop.opens + stop.at_door:
                continue
            rate = day.vehicles[route.vehicle].rate if route.orders else 0.0
            share, opening = (overlooked, opening) if route.orders else (opening, -1.0)
            others = route.fees + stop.own_fee + guidance(day.weights, route.special + stop.special) - route.cost
            last_fee = day.stops[route.stops[route.end - 1]].last_fee
            for number in range(len(day.vehicles)):
                one = day.vehicles[number]
                spare = number == route.vehicle or one.used < one.available
                if not ((route.vehicles & stop.vehicles) >> number & 1 and spare and route.starts & one.starts):
                    continue
                base, kg, frozen = (
                    others - share * max(0.0, one.rate - rate),
                    route.kg + stop.kg,
                    route.frozen + stop.frozen,
                )
                least = driving_cost(day.weights, one, route.km, 0.0, 0.0) - last_fee
                for trip in range(1 + (route.middle < route.end)):
                    added = 0.0 if day.collecting else stop.load  # With collections, it depends on the place.
                    first, second = route.first_load + added * (1 - trip), route.second_load + added * trip
                    loaded = load_cost(day.weights, one, first, second, kg, frozen)
                    if base + loaded + least >= limit:
                        continue
                    for place in range(route.middle + 1 if trip else 1, 1 + (route.end if trip else route.middle)):
                        before, after = route.stops[place - 1], route.stops[place]
                        inward, onward = day.km[before][order], day.km[order][after]
                        begins = max(stop.opens, route.earliest[place - 1] + pace * inward)
                        if begins > stop.closes + SLACK:
                            break
                        if begins + stop.at_door + pace * onward > route.latest[place] + SLACK:
                            continue
                        detour = inward + onward - day.km[before][after]
                        km, first_km = route.km + detour, route.first_km + detour * (1 - trip)
                        cost = base + driving_cost(day.weights, one, km, first_km, day.limits.long_second_fee)
                        cost += stop.last_fee - last_fee if place == route.end else 0.0
                        if cost + loaded >= limit or random() < blink:
                            continue
                        cost += _tried(day, route, place, order, number, loaded)
                        if cost < limit:
                            limit, best, best_place = cost, route.number, place
    if best >= 0:
        _put(day.routes[best], best_place, order)
        changed(day, day.routes[best])


@lean
def _tried(day: Day, route: Route, place: int, order: int, vehicle: int, loaded: float) -> float:
    """The cost of the vehicle and its load with the order at this place, or infinity if it would be late."""
    trial, one, stop = day.saved[len(day.routes)], day.vehicles[vehicle], day.stops[order]
    spared = day.delay[route.stops[place - 1]][route.stops[place]]
    if route.busy + stop.at_door - spared + day.limits.loading > day.limits.shift + SLACK:
        return inf
    copy(route, trial)
    _put(trial, place, order)
    for number in range(len(day.starts) - 1, -1, -1):
        if (route.starts & one.starts) >> number & 1 and on_time(day, trial, day.starts[number]):
            if not day.collecting:
                return loaded
            first, second = fullest(day, trial, 0, trial.middle), fullest(day, trial, trial.middle, trial.end)
            return load_cost(day.weights, one, first, second, route.kg + stop.kg, route.frozen + stop.frozen)
    return inf


@lean
def _put(route: Route, place: int, order: int) -> None:
    for later in range(route.end, place - 1, -1):
        route.stops[later + 1] = route.stops[later]
    route.stops[place], route.middle, route.end = order, route.middle + (place <= route.middle), route.end + 1


@lean
def exchange(day: Day) -> None:
    """Two routes swap their tails, the tails of a trip or whole trips. Or one route's two trips change places."""
    order = 1 + below(len(day.stops) - 1)
    way = below(5) if day.limits.max_trips > 1 else 0
    other = day.nearest[order][below(len(day.stops) - 1 if way > 2 else min(20, len(day.stops) - 1))]
    if min(day.stops[order].route, day.stops[other].route) < 0:
        return
    one, two = day.routes[day.stops[order].route], day.routes[day.stops[other].route]
    old, other_old = day.saved[one.number], day.saved[two.number]
    if one.number == two.number:
        if one.middle < one.end:
            one.end = 0
            _extend(one, old, old.middle + 1, old.end + 1)
            _extend(one, old, 1, old.middle + 1)
            one.middle = old.end - old.middle
            changed(day, one)
        return
    cut, other_cut = _place(one, order) + 1, _place(two, other)
    second, other_second = cut > one.middle, other_cut > two.middle
    to, other_to = one.end if second else one.middle, two.end if other_second else two.middle
    if way == 0 and second == other_second:
        to, other_to = one.end, two.end
    elif way > 1:
        cut, other_cut = 1 + one.middle * second, 1 + two.middle * other_second
    if max(one.end - (to - cut) + other_to - other_cut, two.end - (other_to - other_cut) + to - cut) < WIDTH:
        _splice(day, one, cut, to, other_old, other_cut, other_to)
        _splice(day, two, other_cut, other_to, old, cut, to)


@lean
def _splice(day: Day, route: Route, cut: int, to: int, source: Route, first: int, last: int) -> None:
    old, route.end = day.saved[route.number], cut - 1
    _extend(route, source, first, last)
    _extend(route, old, to, old.end + 1)
    route.middle = _place(route, 0)
    changed(day, route)


@lean
def _extend(route: Route, source: Route, first: int, last: int) -> None:
    for place in range(first, last):
        route.end += 1
        route.stops[route.end] = source.stops[place]
