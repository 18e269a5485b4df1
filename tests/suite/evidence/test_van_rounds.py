from itertools import groupby, pairwise
from math import dist

import pytest

from tests.suite.evidence.past import Past, assert_explained
from verifiers.rules.kit import keyed, minutes


@pytest.mark.parametrize(
    ("task", "rule", "stated"),
    [
        ("grocery-home-slots", "permit_min", True),
        ("grocery-same-day", "notice_km", True),
        ("grocery-same-day", "notice_km", False),
    ],
)
def test_the_trackers_and_costs_show_the_slow_stops_and_the_far_finishes(task, rule, stated):
    past = Past(task, rule, stated)
    term, homes, fleet = (
        past.terms.get,
        keyed(past.rows("postcodes.csv"), "postcode"),
        keyed(past.rows("fleet.csv"), "vehicle"),
    )
    orders = {one["order"]: one | homes[one["postcode"]] for one in past.rows("last_month/orders.csv")}
    routes = [
        list(legs) for _, legs in groupby(past.rows("last_month/tracker.csv"), lambda one: (one["date"], one["route"]))
    ]
    slow, suspects, extra, far = [], [], [], []

    def km(*ends):
        return 1.3 * dist(*((one.get("east_km", 0), one.get("north_km", 0)) for one in ends))

    for legs, paid in zip(routes, past.rows("last_month/costs.csv"), strict=True):
        before = None
        for leg, onward in pairwise(legs):
            order = orders[leg["to"]]
            standard = term("stop_min") + term("tote_min") * order["totes"]
            standard += term("floor_min", 0) * order["floor"] * (order["lift"] == "N")
            over = minutes(onward["set_off"]) - minutes(leg["knocked"]) - standard
            slow.append(abs(over - term("break_min", 0) * (over > 25)) > 1.5)
            new_ward = bool(before) and "permit_min" in past.terms and before["ward"] != order["ward"]
            suspects.append(new_ward or (bool(before) and km(before, order) < term("notice_km", 0)))
            before = order
        vehicle = fleet[paid["vehicle"]]
        extra.append(
            round(paid["cost"] - vehicle["rate"] - term(f"{vehicle['drive']}_per_km") * sum(leg["km"] for leg in legs))
        )
        far.append(km(before, {}) > term("run_home_km"))
    assert_explained(slow, suspects, stated)
    assert_explained(extra, far)
