"""VRPLIB and Solomon files, with the rounding under which their solutions are published."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from vrplib.parse import parse_solomon, parse_solution, parse_vrplib

from scenarios.importers import Instance, text_of
from scenarios.suite.draft import Reference
from scenarios.suite.kit import csv_file, json_file

FORMATS = "VRPLIB, Solomon"
MAX_PLACES = 2001
TYPES = ("CVRP", "ACVRP", "VRPTW", "CVRPTW")
UNDERSTOOD = {
    *("name", "comment", "type", "dimension", "capacity", "vehicles", "depot", "demand", "time_window", "service_time"),
    *("node_coord", "node_coord_type", "edge_weight", "edge_weight_type", "edge_weight_format", "display_data_type"),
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
    return _is_solomon(text) or bool(re.search(r"^\s*(NODE_COORD|EDGE_WEIGHT)_SECTION", text, re.MULTILINE))


def convert(path: Path, text: str) -> Instance:
    found = _parse(text)
    size = len(found["demand"])
    places, km = ["DEPOT", *map(str, range(1, size))], _distances(found, size)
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
    available = int(_amounts(found, "vehicles", ())) if "vehicles" in found else size - 1
    roads = [{"from": place, **dict(zip(places, row, strict=True))} for place, row in zip(places, km, strict=True)]
    return Instance(
        problem_class="vehicle routing with time windows" if timed else "capacitated vehicle routing",
        facts=("every-order", "vehicles", "one-trip", "distance-only", *("slots", "depot-hours", "unit-pace") * timed),
        brief=BRIEF,
        files={
            "orders.csv": csv_file([{name: column[at] for name, column in columns.items()} for at in range(1, size)]),
            "fleet.csv": csv_file([{"vehicle": "van", "tote_spaces": capacity, "available": available}]),
            "road_km.csv": csv_file(roads),
            "depot.json": json_file(depot),
        },
        reference=_published(solution, km) if (solution := path.with_suffix(".sol")).exists() else None,
    )


def _is_solomon(text: str) -> bool:
    return bool(re.match(r"\s*.+\n\s*VEHICLE\s+NUMBER\s+CAPACITY", text[:1000]))


def _check_table(table: str) -> None:
    """vrplib would read a bad cell as -1, and takes the first row for the depot whatever its number."""
    for due, row in enumerate(filter(None, map(str.split, table.splitlines()))):
        if odd := [cell for cell in row if not re.fullmatch(r"-?[0-9]+", cell)]:
            raise ValueError(f"Solomon's table holds whole numbers only, but this one has {odd[0]!r}")
        if len(row) != 7:
            raise ValueError(f"the row of customer {row[0]} has {len(row)} numbers, not 7")
        if int(row[0]) != due:
            raise ValueError(f"rows are numbered from 0, the depot, but {row[0]} stands where {due} is due")


def _parse(text: str) -> dict[str, Any]:
    if _is_solomon(text):
        _check_table(text.rpartition("TIME")[2])
    try:
        found: dict[str, Any] = (parse_solomon if _is_solomon(text) else parse_vrplib)(text, compute_edge_weights=False)
    except (RuntimeError, IndexError, TypeError) as error:
        raise ValueError(f"it cannot be read: {error}") from None
    if found.get("type", "CVRP") not in TYPES:
        raise ValueError(f"TYPE {found['type']} cannot be represented, only {', '.join(TYPES)}")
    if extra := sorted(found.keys() - UNDERSTOOD):
        raise ValueError(f"{extra[0].upper()} cannot be represented, and leaving it out would change the problem")
    if np.ravel(found.get("depot", 0)).tolist() != [0]:
        raise ValueError("there must be one depot, and it must be the first node")
    if not isinstance(demand := found.get("demand"), np.ndarray) or len(demand) != found.get("dimension", len(demand)):
        raise ValueError("DEMAND_SECTION must have one line for each node")
    if not 2 <= len(demand) <= MAX_PLACES:
        raise ValueError(f"it has {len(demand):,} nodes; from 2 to {MAX_PLACES:,} can be imported")
    return found


def _distances(found: dict[str, Any], size: int) -> Any:
    kind = found.get("edge_weight_type", "EUC_2D")
    if kind == "EXPLICIT":
        return _amounts(found, "edge_weight", (size, size))
    if kind not in ("EUC_2D", "FLOOR_2D", "CEIL_2D"):
        raise ValueError(f"EDGE_WEIGHT_TYPE {kind} is not supported")
    points = np.array(_amounts(found, "node_coord", (size, 2), least=-np.inf), dtype=float)
    exact = np.sqrt(np.square(points[:, None] - points).sum(axis=2))
    if kind == "EUC_2D" and "time_window" in found:
        return (np.floor(10 * exact) / 10).tolist()
    whole = np.ceil(exact) if kind == "CEIL_2D" else np.floor(exact + 0.5 * (kind == "EUC_2D"))
    return whole.astype(int).tolist()


def _amounts(found: dict[str, Any], key: str, shape: tuple[int, ...], least: float = 0) -> Any:
    values = np.asarray(None if isinstance(found.get(key), list) else found.get(key))  # A list has ragged rows.
    if values.shape != shape or values.dtype.kind not in "if" or not (np.isfinite(values) & (values >= least)).all():
        raise ValueError(f"{key.upper()} is missing, incomplete, or holds something other than valid numbers")
    return values.tolist()


def _published(path: Path, km: list[list[float]]) -> Reference:
    try:
        solution: dict[str, Any] = parse_solution(text_of(path))
    except (IndexError, ValueError) as error:
        raise ValueError(f"{path.name} cannot be read: {error}") from None
    routes = solution["routes"]
    if sorted(stop for route in routes for stop in route) != list(range(1, len(km))):
        raise ValueError(f"{path.name} does not visit each customer once")
    cost = round(sum(km[a][b] for route in routes for a, b in pairwise([0, *route, 0])), 6)
    if solution.get("cost", cost) != cost:
        raise ValueError(f"{path.name} states a cost of {solution['cost']}, but with rounded legs it comes to {cost}")
    return Reference(cost, {"routes": [{"vehicle": "van", "stops": list(map(str, route))} for route in routes]})
