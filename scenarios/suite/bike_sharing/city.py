"""What the bike generators share: where a town's stations stand, and the roads between them."""

from math import sqrt
from random import Random
from typing import Any

Record = dict[str, Any]


class City:
    def __init__(self, dice: Random, stations: int, radius: float) -> None:
        self.radius, self.places = radius, dict[str, tuple[float, float]]()
        for number in sorted(dice.sample(range(100, 600), stations)):
            while f"S{number}" not in self.places:
                x, y = dice.uniform(-radius, radius), dice.uniform(-radius, radius)
                if sqrt(x * x + y * y) < radius * dice.uniform(0.5, 1):
                    self.places[f"S{number}"] = x, y
        self.names = list(self.places)

    def remoteness(self, name: str) -> float:
        """From 0 at the centre to 1 at the edge."""
        x, y = self.places[name]
        return sqrt(x * x + y * y) / self.radius

    def km(self, start: str, to: str) -> float:
        (x, y), (u, v) = self.places[start], self.places[to]
        return 0.0 if start == to else round(0.1 + 1.3 * sqrt((x - u) * (x - u) + (y - v) * (y - v)), 2)

    def roads(self) -> list[Record]:
        return [{"from": start} | {to: self.km(start, to) for to in self.places} for start in self.places]
