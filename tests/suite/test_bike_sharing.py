import json

import pytest

from scenarios.suite.importers import import_instance
from scenarios.task import TaskError
from tests.suite.test_import import published
from tests.support import needs_shared
from verifiers.inside.episodes import play
from verifiers.rules import night_vans
from verifiers.rules.station_moves import episode

TINY = {"num_vertices": 2, "demands": [0, -3], "vehicle_capacity": 5, "distance_matrix": [[0, 7], [9, 1e9]]}


@needs_shared
@pytest.mark.slow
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


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder / "case"


@pytest.mark.parametrize(
    ("risk", "cost"),
    [
        ({"worked_by": "crews"}, (23 + 3 + 4) / 3),
        ({"worked_by": "crews", "worst_outlooks": 2}, (23 + 4) / 2),
        ({"worked_by": "lorries", "surprises": 1}, 3 + 20),
    ],
)
def test_each_measure_of_risk_gives_the_figure_worked_by_hand(tmp_path, risk, cost):
    # A loses 20, 0 and 0 in the three outlooks, and B loses 3, 3 and 4.
    files = {
        "stations.csv": "station,docks,site\nA,10,Street\nB,10,Street",
        "case/periods.csv": "period\nMonday",
        "case/start.json": '{"bikes": {"A": 5, "B": 5}}',
        "forecast-1.csv": "outlook,A,B\nlow,-7,8\ncentral,0,8\nhigh,5,9",
        "actual.csv": "A,B\n0,0",
    }
    terms = {"empty_cost": 10, "full_cost": 1, "service_percent": 100} | risk
    _, result = play(episode, written(tmp_path, files), tmp_path, terms, lambda state: {"changes": {}, "valets": []})
    assert result == {"objective": pytest.approx(cost), "violations": []}


def test_a_night_is_charged_for_the_mornings_that_the_clean_history_shows(tmp_path):
    # The first Monday has an outflow of 4, one of them under the old number, and the second has none.
    trips = [f"2026-09-07,{trip},06:00,06:10,{start},B,M" for trip, start in enumerate(["A", "A", "A", "OLD"])]
    ignored = ["2026-09-07,7,10:00,10:10,A,B,M", "2026-09-07,8,07:00,07:10,A,B,T", "2026-09-08,9,07:00,07:10,A,B,M"]
    files = {
        "stations.csv": "station,docks,kerb,site,zone\nA,8,A,Street,Outer",
        "vans.csv": "vehicle\nVAN",
        "road_km.csv": "from",
        "case/counts.csv": "station,status,bikes,flagged\nA,L,3,1",
        "case/night.json": '{"morning": "2026-09-21"}',
        "history/days.csv": "date,note\n2026-09-07,\n2026-09-08,\n2026-09-14,",
        "history/renumbered.csv": "old,new\nOLD,A",
        "history/trips.csv": "\n".join([*trips, trips[0], *ignored]),
    }
    terms = dict.fromkeys(("same_weekday", "trips_once", "renumbered", "faulty_collected"), True)
    terms |= {"rush_from": "06:00", "rush_to": "10:00", "staff_account": "T", "empty_cost": 7, "faulty_fee": 9}
    assert night_vans.objective(written(tmp_path, files), {"routes": []}, terms) == 7 * (4 - 2) / 2 + 9
