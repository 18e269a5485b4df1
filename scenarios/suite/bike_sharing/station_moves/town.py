"""A town's stations as they truly are, and how its bikes flow."""

from random import Random

from scenarios.suite.bike_sharing.city import City, Record
from scenarios.suite.kit import Draw
from verifiers.rules.station_moves_data import bias

SITES = ["Street"] * 4 + ["Rail", "Hospital", "Campus", "Park", "Market", "Terrace"]
TIDE = (0.9, 1.2, 0.6, 0.1, -0.1, 0.0, -0.4, -0.9, -1.1, -0.5)  # Towards work, hour by hour.
HOURS = [f"{hour:02}:00" for hour in range(8, 18)]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
OUTLOOKS = 20


class Town(City):
    def __init__(self, draw: Draw) -> None:
        dice, self.terms, self.way = draw.world, draw.terms, draw.terms["worked_by"]
        super().__init__(dice, *((160, 3.0) if draw.full else (24, 1.3)))
        self.periods = (HOURS if self.way == "trikes" else DAYS)[: None if draw.full else 5]
        self.districts = [f"D{number}" for number in range(1, 11 if draw.full else 4)]
        self.stations = {name: self._station(dice, name) for name in self.names}
        if not draw.full:  # So few stations might otherwise lack a kind of site that a rule names.
            for name, site in zip(self.names, SITES, strict=False):
                self.stations[name]["site"] = site
        self.pulls = {name: (dice.uniform(-1, 1), dice.uniform(-1, 1)) for name in self.names}

    def _station(self, dice: Random, name: str) -> Record:
        (x, y), row = self.places[name], {"station": name, "docks": dice.randint(18, 32), "site": dice.choice(SITES)}
        if self.way == "trikes":
            return row | {"height_m": round(6 + 11 * abs(y) + dice.uniform(0, 12)), "bank": "NS"[y < 0]}
        if self.way == "lorries":
            return row | {"footway_m": dice.randint(24, 60) / 10}
        rank = sum(self.places[other][0] < x for other in self.names)
        district = self.districts[rank * len(self.districts) // len(self.names)]
        return row | {"land": dice.choice("CCCCCHPR"), "district": district}

    def means(self, dice: Random) -> list[dict[str, float]]:
        """Each period's net inflows, as the forecasters expect them."""
        venues = dice.sample(self.names, len(self.names) // 6) if self.way == "lorries" else []
        shows = {name: (dice.randrange(-1, len(self.periods)), dice.randint(1, 4)) for name in venues}
        periods = []
        for at in range(len(self.periods)):
            flows = {}
            for name, (tidal, steady) in self.pulls.items():
                hourly, daily = 7 * tidal * TIDE[at] + 2.5 * steady, 5 * steady + dice.uniform(-4, 4)
                opens, days = shows.get(name, (0, 0))
                flows[name] = hourly if self.way == "trikes" else daily
                flows[name] += (opens <= at < opens + days) * dice.uniform(34, 46)
            mean = sum(flows.values()) / len(flows)
            periods.append({name: flow - mean for name, flow in flows.items()})
        return periods

    def outlook(self, dice: Random, means: dict[str, float]) -> dict[str, float]:
        """The whole town is busier or quieter, and leans one way, and each station has its own luck."""
        busy, lean, spread = dice.uniform(0.65, 1.35), dice.uniform(-2, 2), 2.5
        return {
            name: mean * busy + lean * self.pulls[name][0] + dice.uniform(-spread, spread)
            for name, mean in means.items()
        }

    def forecast(self, dice: Random, means: dict[str, float]) -> list[Record]:
        if self.way != "lorries":
            return [{"outlook": number} | whole(self.outlook(dice, means)) for number in range(1, OUTLOOKS + 1)]
        widths = {name: dice.uniform(1, 5) + 0.2 * abs(mean) for name, mean in means.items()}
        return [
            {"outlook": label} | whole({name: mean + sign * widths[name] for name, mean in means.items()})
            for label, sign in (("low", -1), ("central", 0), ("high", 1))
        ]

    def outcome(self, dice: Random, means: dict[str, float]) -> dict[str, int]:
        flows = self.outlook(dice, means)
        return whole({name: flow * bias(self.stations[name], self.terms) for name, flow in flows.items()})


def whole(flows: dict[str, float]) -> dict[str, int]:
    return {name: round(flow) for name, flow in flows.items()}
