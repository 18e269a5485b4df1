"""VRPLIB and Solomon files, with the distances and the fleet for which their values were published."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from vrplib.parse import parse_solution

from scenarios.suite.draft import Reference
from scenarios.suite.grocery_delivery.routing_files import is_solomon, read_solomon, read_vrplib
from scenarios.suite.importers import PUBLISHED_TO, Instance, Published, text_of
from scenarios.suite.kit import csv_file, json_file

FORMATS = "VRPLIB, Solomon"
TYPES = ("CVRP", "ACVRP", "VRPTW", "CVRPTW")
UNDERSTOOD = {
    *("name", "comment", "type", "dimension", "capacity", "vehicles", "depot", "demand", "time_window", "service_time"),
    *("node_coord", "node_coord_type", "edge_weight", "edge_weight_type", "edge_weight_format", "display_data_type"),
    "display_data",
}
BRIEF = """\
Route vehicles from one depot, over the least distance. `orders.csv` has each order's load in totes, `fleet.csv` the
vehicles, `road_km.csv` the distance from each row's place to each column's, and `depot.json` the depot's hours, if it
has any. Times are in minutes.

Deliver the routes in this form, with each one's orders in sequence and without the depot:

```json
{"routes": [{"vehicle": "van", "stops": ["1", "2"]}]}
```
"""


def recognises(text: str) -> bool:
    return is_solomon(text) or bool(re.search(r"^\s*(NODE_COORD|EDGE_WEIGHT)_SECTION", text, re.MULTILINE))


def convert(path: Path, text: str, published: Published) -> Instance:
    found = _parse(text)
    size = found["dimension"]
    ways = _measures(found, size)
    way, reference = _measure(ways, published, path.with_suffix(".sol"))
    places, km = ["DEPOT", *map(str, range(1, size))], ways[way].tolist()
    columns = {"order": places, "totes": _amounts(found, "demand", (size,))}
    capacity, depot = _amounts(found, "capacity", ()), {}
    if max(columns["totes"]) > capacity:
        raise ValueError("a demand is larger than CAPACITY")
    if timed := "time_window" in found:
        opens, closes = zip(*_amounts(found, "time_window", (size, 2)), strict=True)
        if any(early > late for early, late in zip(opens, closes, strict=True)):
            raise ValueError("a time window ends before it starts")
        found["service_time"] = np.broadcast_to(found.get("service_time", 0), size)
        columns |= {"slot_from": opens, "slot_to": closes, "service_min": _amounts(found, "service_time", (size,))}
        depot = {"opens": opens[0], "closes": closes[0]}
    fleet = _fleet(found, published, reference)
    if fleet and fleet * capacity < sum(columns["totes"][1:]):
        raise ValueError(f"{fleet} vehicles cannot carry the whole demand")
    roads = [{"from": place, **dict(zip(places, row, strict=True))} for place, row in zip(places, km, strict=True)]
    return Instance(
        problem_class="vehicle routing with time windows" if timed else "capacitated vehicle routing",
        facts=("every-order", "vehicles", "one-trip", "distance-only", *("slots", "depot-hours", "unit-pace") * timed),
        brief=BRIEF,
        files={
            "orders.csv": csv_file([{name: column[at] for name, column in columns.items()} for at in range(1, size)]),
            "fleet.csv": csv_file([{"vehicle": "van", "tote_spaces": capacity, "available": fleet or size - 1}]),
            "road_km.csv": csv_file(roads),
            "depot.json": json_file(depot),
        },
        reference=reference,
        conventions=f"{way} distances and {f'at most {fleet}' if fleet else 'any number of'} vehicles",
    )


def _parse(text: str) -> dict[str, Any]:
    found = read_solomon(text) if is_solomon(text) else read_vrplib(text)
    if found.get("type", "CVRP") not in TYPES:
        raise ValueError(f"TYPE {found['type']} cannot be represented, only {', '.join(TYPES)}")
    if extra := sorted(found.keys() - UNDERSTOOD):
        raise ValueError(f"{extra[0].upper()} cannot be represented, and leaving it out would change the problem")
    if found.get("depot", [1]) != [1]:
        raise ValueError("there must be one depot, and it must be the first node")
    return found


def _measures(found: dict[str, Any], size: int) -> dict[str, Any]:
    """Each way in which values are published for such a file, with its matrix. The usual way is first."""
    kind = found.get("edge_weight_type", "EUC_2D")
    if kind == "EXPLICIT":
        return {kind: np.array(_amounts(found, "edge_weight", (size, size)))}
    if kind not in ("EUC_2D", "FLOOR_2D", "CEIL_2D", "ATT"):
        raise ValueError(f"EDGE_WEIGHT_TYPE {kind} is not supported")
    points = np.array(_amounts(found, "node_coord", (size, 2), least=-np.inf), dtype=float)
    exact = np.sqrt(np.square(points[:, None] - points).sum(axis=2) / (10 if kind == "ATT" else 1))
    if kind != "EUC_2D":
        return {kind: (np.floor if kind == "FLOOR_2D" else np.ceil)(exact).astype(int)}
    ways = {"rounded": np.floor(exact + 0.5).astype(int), "exact": exact, "truncated": np.floor(10 * exact) / 10}
    return dict(reversed(ways.items())) if "time_window" in found else ways


def _measure(ways: dict[str, Any], published: Published, solution: Path) -> tuple[str, Reference | None]:
    """The first way that gives the solution its cost or, with no such solution, that could give the reference."""
    if published.distances:
        if published.distances not in ways:
            raise ValueError(f"--distances does not apply, since its EDGE_WEIGHT_TYPE is {next(iter(ways))}")
        ways = {published.distances: ways[published.distances]}
    value, usual = published.objective, next(iter(ways))
    if solution.exists():
        routes, stated = _solution(solution, len(ways[usual]))
        plan = {"routes": [{"vehicle": "van", "stops": list(map(str, route))} for route in routes]}
        legs = [leg for route in routes for leg in pairwise([0, *route, 0])]
        costs = {way: round(float(sum(km[leg] for leg in legs)), 6) for way, km in ways.items()}
        wanted = stated if value is None else value
        for way, cost in costs.items():
            if wanted in (None, cost) or (way == "exact" and abs(cost - wanted) < PUBLISHED_TO):
                return way, Reference(cost, plan)
        if value is None:
            found = ", ".join(f"{cost:.10g} with {way} distances" for way, cost in costs.items())
            raise ValueError(f"{solution.name} states a cost of {stated}, but its routes come to {found}")
    if value is None:
        return usual, None
    for way, km in ways.items():
        if not any((km.round(places) == km).all() and round(value, places) != value for places in (0, 1)):
            return way, Reference(value)
    raise ValueError(f"no plan can cost {value:.10g} with {usual} distances, so that value is for another problem")


def _fleet(found: dict[str, Any], published: Published, reference: Reference | None) -> int | None:
    """The classic sets give their fleet only in a comment, beside the value that was published for it."""
    limit = published.vehicles
    if limit is None and "vehicles" in found:
        limit = int(_amounts(found, "vehicles", (), least=1))
    stated = re.search(r"no of trucks: *(\d+), *\w+ value: *(\d+(?:\.\d+)?)", found.get("comment", ""), re.IGNORECASE)
    routes = len(reference.plan["routes"]) if reference and reference.plan else 0
    if limit is None and stated and reference and reference.objective == float(stated[2]):
        limit = max(int(stated[1]), routes)
    if limit is not None and routes > limit:
        raise ValueError(f"its solution has {routes} routes, but there are {limit} vehicles")
    return limit


def _amounts(found: dict[str, Any], key: str, shape: tuple[int, ...], least: float = 0) -> Any:
    values = np.asarray(found.get(key))
    if values.shape != shape or values.dtype.kind not in "if" or not (np.isfinite(values) & (values >= least)).all():
        raise ValueError(f"{key.upper()} is missing, incomplete, or holds something other than valid numbers")
    return values.tolist()


def _solution(path: Path, size: int) -> tuple[list[list[int]], Any]:
    """The routes, and the cost if one is stated."""
    try:
        solution: dict[str, Any] = parse_solution(text_of(path).replace("\t", " "))
        cost = float(solution["cost"]) if "cost" in solution else None
    except (IndexError, ValueError) as error:
        raise ValueError(f"{path.name} cannot be read: {error}") from None
    routes = list(filter(None, solution["routes"]))
    if sorted(stop for route in routes for stop in route) != list(range(1, size)):
        raise ValueError(f"{path.name} does not visit each customer once")
    return routes, cost
