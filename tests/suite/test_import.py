import csv

import pytest

from scenarios.authoring.tester import TaskTester
from scenarios.suite.importers import import_instance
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
@pytest.mark.slow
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
        ("2 3 4", "2 3", "NODE_COORD_SECTION differ in length"),
        ("3 5\n", "2 5\n", "one line for each node"),
        ("3 4 4.1", "4 4 4.1", "one line for each node"),
        ("3 5\n", "3 5,5\n", "'5,5', which is not a number"),
        ("CAPACITY : 10", "CAPACITY : 10\nCAPACITY : 9", "CAPACITY is given twice"),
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
    said = "all/tiny: reference 12, with rounded distances and any number of vehicles\n"
    assert arena("task", "import", "tiny.sol", "tiny.vrp", "--out", "all").stdout == said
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


def imported(tmp_path, text, *published, solution=None):
    (tmp_path / "tiny.vrp").write_text(text)
    if solution:
        (tmp_path / "tiny.sol").write_text(solution)
    return import_instance(tmp_path / "tiny.vrp", *published or [None])


def distances(draft):
    rows = list(csv.reader(draft.files()["cases/tiny/road_km.csv"].decode().splitlines()))
    return [list(map(float, row[1:])) for row in rows[1:]]


@pytest.mark.parametrize("rows", ["2 4\n3 5\n", "1 0 0\n2 3 4\n3 4 4.1\n"])
def test_rows_belong_to_the_node_that_they_name(tmp_path, rows):
    backwards = "".join(reversed(rows.splitlines(keepends=True)))
    assert imported(tmp_path, TINY.replace(rows, backwards)) == imported(tmp_path, TINY)


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", "0 1 2\n3 1 0 4 5 2 4\n0 6 3 5 6 0"),
        ("UPPER_ROW", "1 2 3\n4 5\n6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2\n4 3\n5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_every_layout_of_a_matrix_is_read_however_it_is_wrapped(tmp_path, layout, numbers):
    text = f"CAPACITY: 9\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\nEDGE_WEIGHT_SECTION\n{numbers}\n"
    text += "DEMAND_SECTION\n1 0\n2 1\n3 1\n4 1\n"
    assert distances(imported(tmp_path, text)) == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
    with pytest.raises(TaskError, match=f"but {layout} needs"):
        imported(tmp_path, text.replace(numbers, f"{numbers} 7"))
    with pytest.raises(TaskError, match=r"no plan can cost 14\.5"):
        imported(tmp_path, text, 14.5)


def test_a_one_way_matrix_and_att_distances(tmp_path):
    matrix = "EXPLICIT\nEDGE_WEIGHT_FORMAT : FULL_MATRIX\nEDGE_WEIGHT_SECTION\n0 1 2 3 0 4 5 6 0"
    assert distances(imported(tmp_path, TINY.replace("EUC_2D", matrix))) == [[0, 1, 2], [3, 0, 4], [5, 6, 0]]
    assert distances(imported(tmp_path, TINY.replace("EUC_2D", "ATT")))[1] == [2, 0, 1]  # 1.58 and 0.32, rounded up.


@pytest.mark.parametrize(
    ("published", "solution", "leg"),
    [
        ([12], None, 6),
        ([11.73], None, 5.728),
        ([None], "Route #1: 1 2\nCost 11.73", 5.728),
        ([None], "Route #1:\t1\t2\nCost 12", 6),
        ([11.7, "truncated"], None, 5.7),
        ([None, "exact"], None, 5.728),
    ],
)
def test_distances_are_those_of_the_published_value(tmp_path, published, solution, leg):
    assert distances(imported(tmp_path, TINY, *published, solution=solution))[0][2] == pytest.approx(leg, abs=0.001)


# Three vehicles drive 20 + 20 + 200. Two must each serve both ends, and drive 220 + 220.
FLEET = """\
COMMENT : (Made up)
CAPACITY : 10
NODE_COORD_SECTION
1 0 0
2 10 0
3 10 0
4 -100 0
5 -100 0
DEMAND_SECTION
1 0
2 6
3 6
4 4
5 4
"""


def test_a_reference_that_assumes_a_smaller_fleet_gets_it_or_is_refused(arena):
    (arena.folder / "bare.vrp").write_text(FLEET)
    (arena.folder / "noted.vrp").write_text(FLEET.replace("up", "up, Min no of trucks: 2, Optimal value: 440"))
    refusal = arena("task", "import", "bare.vrp", "--reference", "440", "--out", "tasks", status=2).stderr
    assert "finds 240" in refusal
    assert not (arena.folder / "tasks").exists()
    arena("task", "import", "bare.vrp", "--reference", "440", "--vehicles", "2", "--out", "tasks")
    assert import_instance(arena.folder / "noted.vrp", 440).conventions == "rounded distances and at most 2 vehicles"
    assert "any number" in import_instance(arena.folder / "noted.vrp", 240).conventions
    assert [session["quality"] for session in arena.run("tasks", "--agent", "consultant")["sessions"]] == [1]
