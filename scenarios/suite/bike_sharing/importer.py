"""The bike rebalancing instances of Dell'Amico, Hadjicostantinou, Iori and Novellani (2014), as JSON."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from scenarios.suite.importers import Instance, Published
from scenarios.suite.kit import csv_file

FORMATS = "bike rebalancing JSON"
BRIEF = """\
Rebalance a bike scheme with vans from one depot. `stations.csv` has each station's bikes and target, `vans.csv` the
vans, and `road_m.csv` the metres from each row's place to each column's. A van may set out with any load.

Deliver the routes in this form, with each one's first load, and its stations in sequence and without the depot:

```json
{"routes": [{"vehicle": "van", "load": 4, "stops": ["1", "2"]}]}
```
"""


class Rebalancing(Struct, frozen=True, forbid_unknown_fields=True):
    num_vertices: Annotated[int, Meta(ge=2, le=2001)]
    demands: list[int]
    vehicle_capacity: Annotated[int, Meta(ge=1, le=10**6)]
    distance_matrix: list[list[Annotated[float, Meta(ge=0, le=1e9, multiple_of=1)]]]


def recognises(text: str) -> bool:
    return '"num_vertices"' in text and '"demands"' in text


def convert(path: Path, text: str, published: Published) -> Instance:
    try:
        found = msgspec.json.decode(text, type=Rebalancing, strict=False)
    except msgspec.DecodeError as error:
        raise ValueError(f"it cannot be read: {error}") from None
    size, metres = found.num_vertices, found.distance_matrix
    if {len(found.demands), len(metres), *map(len, metres)} != {size}:
        raise ValueError("demands and distance_matrix must have an entry for each vertex")
    if found.demands[0] or max(map(abs, found.demands)) > found.vehicle_capacity:
        raise ValueError("the depot must have no demand, and no station more than vehicle_capacity")
    places = ["DEPOT", *map(str, range(1, size))]
    stations = [
        {"station": place, "bikes": max(0, surplus), "target": max(0, -surplus)}
        for place, surplus in zip(places[1:], found.demands[1:], strict=True)
    ]
    roads = [
        {"from": start} | {to: 0 if to == start else int(leg) for to, leg in zip(places, row, strict=True)}
        for start, row in zip(places, metres, strict=True)
    ]
    vans = [{"vehicle": "van", "bike_spaces": found.vehicle_capacity, "available": size - 1}]
    return Instance(
        problem_class="one-commodity pickup and delivery routing",
        facts=("one-call", "van-load", "distance-only"),
        brief=BRIEF,
        files={"stations.csv": csv_file(stations), "vans.csv": csv_file(vans), "road_m.csv": csv_file(roads)},
    )
