import csv

import pytest

from scenarios.authoring.tester import TaskTester
from scenarios.importers import import_instance
from scenarios.task import TaskError
from tests.support import SHARED, needs_shared

INSTANCES = SHARED / "instances"
# The legs are 5, 1.41 and 5.66, so the tour costs 5 + 1 + 6.
TINY = """\
NAME : tiny
TYPE : CVRP
DIMENSION : 3
EDGE_WEIGHT_TYPE : EUC_2D
CAPACITY : 10
NODE_COORD_SECTION
1 0 0
2 3 4
3 4 4.1
DEMAND_SECTION
1 0
2 4
3 5
DEPOT_SECTION
1
-1
EOF
"""


def published(*families):
    with (INSTANCES / "optima.csv").open() as file:
        return {INSTANCES / row[0] / row[1]: (float(row[2]), row[3]) for row in csv.reader(file) if row[0] in families}


@needs_shared
async def test_the_judge_gives_each_published_solution_its_published_cost():
    bench, instances = await TaskTester.local(print), published("cvrp", "vrptw")
    assert len(instances) == 8
    for path, (cost, _) in instances.items():
        task = import_instance(path, None).task()
        assert (await bench.judge(task, task.verifier.reference_plans)).objective == cost == task.references[path.stem]


@needs_shared
def test_the_consultant_nears_the_proven_optima(arena):
    proven = [path for path, (_, status) in published("cvrp").items() if status == "optimal"]
    arena("task", "import", *proven, "--out", "cvrp")
    sessions = arena.run("cvrp", "--agent", "consultant")["sessions"]
    assert [0.98 <= session["quality"] <= 1 for session in sessions] == [True] * 3


def test_a_file_as_windows_saves_it_gives_the_same_task(tmp_path):
    made = []
    for folder, options in ("clean", {}), ("mes données", {"encoding": "utf-8-sig", "newline": "\r\n"}):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "tiny.vrp").write_text(TINY, **options)
        (tmp_path / folder / "tiny.sol").write_text("Route #1: 1 2\nCost 12\n", **options)
        made.append(import_instance(tmp_path / folder / "tiny.vrp", None))
    assert made[0] == made[1]
    assert made[0].task().references == {"tiny": 12}
    assert import_instance(tmp_path / "clean" / "tiny.vrp", 11).task().references == {"tiny": 11}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("CVRP", "TSP", "TYPE TSP cannot be represented"),
        ("CAPACITY", "DISTANCE : 20\nCAPACITY", "DISTANCE cannot be represented"),
        ("EUC_2D", "GEO", "GEO is not supported"),
        ("1\n-1", "1\n2\n-1", "one depot"),
        ("3 5\n", "", "one line for each node"),
        ("3 5\n", "3 50\n", "larger than CAPACITY"),
        ("3 5\n", "3 nan\n", "DEMAND is missing"),
        ("2 3 4", "2 3", "NODE_COORD is missing"),
        ("NAME : tiny", "tiny", "cannot be read"),
        (TINY, "Dear all,", "not an instance"),
        ("2 3 4", "2 30 40", "states a cost of 12"),
    ],
)
def test_what_cannot_be_represented_is_refused(tmp_path, old, new, cause):
    (tmp_path / "tiny.vrp").write_text(TINY.replace(old, new))
    (tmp_path / "tiny.sol").write_text("Route #1: 1 2\nCost 12\n")
    with pytest.raises(TaskError, match=f"tiny.vrp: .*{cause}"):
        import_instance(tmp_path / "tiny.vrp", None)


def test_a_whole_folder_is_imported_with_its_solutions(arena):
    (arena.folder / "tiny.vrp").write_text(TINY)
    (arena.folder / "tiny.sol").write_text("Route #1: 1 2\nCost 12\n")
    assert arena("task", "import", "tiny.sol", "tiny.vrp", "--out", "all").stdout == "all/tiny: reference 12\n"
    assert "not an instance" in arena("task", "import", "tiny.sol", "--out", "none", status=2).stderr
    assert "name the files in it, as in all/*" in arena("task", "import", "all", "--out", "none", status=2).stderr


SOLOMON = """\
tiny

VEHICLE
NUMBER CAPACITY
2 10

CUSTOMER
CUST NO. XCOORD. YCOORD. DEMAND READY TIME DUE DATE SERVICE TIME

0 0 0 0 0 99 0
1 3 4 4 0 50 1
2 45 4 5 0 50 1
"""


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("0 0 0 0 0 99 0\n", "", "1 stands where 0 is due"), ("45", "4-5", "has '4-5'"), (" 5 0 50 1", "", "3 numbers")],
)
def test_a_damaged_solomon_table_is_refused(tmp_path, old, new, cause):
    (path := tmp_path / "tiny.txt").write_text(SOLOMON)
    clean = import_instance(path, None)
    path.write_text(SOLOMON, newline="\r")
    assert import_instance(path, None) == clean
    path.write_text(SOLOMON.replace(old, new))
    with pytest.raises(TaskError, match=cause):
        import_instance(path, None)
