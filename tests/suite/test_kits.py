import pytest

from scenarios.suite.kit import csv_file, xlsx_file
from verifiers.rules.kit import AMOUNT, COUNT, Misshapen, shaped, table

IDS = frozenset("ab")
SHAPE = {"lots": [{"item": IDS, "batches": COUNT}], "stock?": {IDS: AMOUNT}}


def test_tables_read_back_as_written(tmp_path):
    rows = [{"name": 'Müller & <Söhne>, "Ltd"', "note": "", "kg": 2.5}, {"name": "=1+1", "note": "x", "kg": 3}]
    (tmp_path / "a.csv").write_bytes(csv_file(rows))
    (tmp_path / "a.xlsx").write_bytes(xlsx_file({"First": [{"x": 1}], "R&D": rows}))
    expected = [{key: str(cell) for key, cell in row.items()} for row in rows]
    assert table(tmp_path / "a.csv") == table(tmp_path / "a.xlsx", "R&D") == expected


def test_a_solvers_rounding_noise_is_cleaned():
    plan = {"lots": [{"item": "a", "batches": 2.9999999}], "stock": {"b": -1e-9}, "notes": "hello"}
    assert shaped(plan, SHAPE) == {"lots": [{"item": "a", "batches": 3}], "stock": {"b": 0}}


@pytest.mark.parametrize("batches", [-1, 1.5, True, "2", None, [], 10**400])
def test_a_count_is_a_whole_number(batches):
    with pytest.raises(Misshapen, match=r"plan.lots\[0\].batches must be a whole number"):
        shaped({"lots": [{"item": "a", "batches": batches}]}, SHAPE)


@pytest.mark.parametrize("plan", [[], {}, {"lots": {}}, {"lots": [{"item": ["a"]}]}, {"lots": [], "stock": {"c": 1}}])
def test_other_shapes_are_refused(plan):
    with pytest.raises(Misshapen):
        shaped(plan, SHAPE)
