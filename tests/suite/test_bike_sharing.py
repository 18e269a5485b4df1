import json

import pytest

from scenarios.suite.importers import import_instance
from scenarios.task import TaskError
from tests.suite.test_import import published
from tests.support import needs_shared
from verifiers.inside.episodes import play
from verifiers.rules.bike_sharing import episode

TINY = {"num_vertices": 2, "demands": [0, -3], "vehicle_capacity": 5, "distance_matrix": [[0, 7], [9, 1e9]]}


@needs_shared
def test_the_consultant_reaches_each_published_optimum_and_does_not_pass_it(arena):
    optima = published("bike-rebalancing")
    arena("task", "import", *optima, "--out", "bikes")
    found = {one["task"]: one["objective"] for one in arena.run("bikes", "--agent", "consultant")["sessions"]}
    assert found == {path.stem: cost for path, (cost, _) in optima.items()}
    assert len(found) == 4


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"demands": [0]}, "each vertex"), ({"demands": [0, 6]}, "vehicle_capacity"), ({"shift": 8}, "unknown field")],
)
def test_what_cannot_be_represented_is_refused(tmp_path, change, cause):
    (tmp_path / "tiny.json").write_text(json.dumps(TINY | change))
    with pytest.raises(TaskError, match=f"tiny.json: .*{cause}"):
        import_instance(tmp_path / "tiny.json", None)


@pytest.mark.parametrize(
    ("risk", "cost"),
    [({}, (23 + 2 * 3 + 4) / 4), ({"tail_pct": 50}, (23 + 4 / 2) / 1.5), ({"surprises": 1}, 3 + 20)],
)
def test_each_measure_of_risk_gives_the_figure_worked_by_hand(tmp_path, risk, cost):
    # A loses 20, 0 and 0 in the three outlooks, and B loses 3, 3 and 4.
    files = {
        "stations.csv": "station,docks,bikes\nA,10,5\nB,10,5",
        "scheme.json": '{"periods": ["Monday"], "store_bikes": 0}',
        "forecast-1.csv": "outlook,weight,A,B\nlow,1,-7,8\ncentral,2,0,8\nhigh,1,5,9",
        "actual.csv": "A,B\n0,0",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    terms = {"empty_cost": 10, "full_cost": 1, "crew_fee": 9, "visit_cost": 9} | risk
    _, result = play(episode, tmp_path, tmp_path, terms, lambda state: {"changes": {}})
    assert result == {"objective": pytest.approx(cost), "violations": []}
