import pytest

from scenarios.references import read_references
from scenarios.task import TaskError

CLEAN = '{\n"crème": {"mon": 12.5, "tue": 20}\n}\n'


def test_a_file_as_windows_saves_it_gives_the_same_references(tmp_path):
    (path := tmp_path / "mes références.JSON").write_text(CLEAN, "utf-8-sig", newline="\r\n")
    assert read_references(path) == {"crème": {"mon": 12.5, "tue": 20}}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        *(
            ("20", bad, f"in crème, case 'tue' needs a finite number, not {bad}")
            for bad in ('"20"', "NaN", "null", "true")
        ),
        ("tue", "mon", "'mon' is given twice"),
        ("20}", "20},", "not valid JSON: .* line"),
        (CLEAN, "", "not valid JSON"),
        (CLEAN, '{"mon": 12.5}', "by task and then by case"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, old, new, cause):
    (path := tmp_path / "references.json").write_text(CLEAN.replace(old, new), "utf-8")
    with pytest.raises(TaskError, match=f"references.json: .*{cause}"):
        read_references(path)


def test_a_misspelt_task_does_not_go_unremarked(arena, task):
    (path := arena.folder / "references.json").write_text('{"Crates": {"mon": 10, "tue": 10}}')
    for command in ("run", task, "--agent", "idle", "--log", arena.log), ("rejudge", arena.log):
        assert "nothing for 'crates'. What it has for 'Crates'" in arena(*command, "--references", path).stderr
    path.write_text('{"crates": {"mon": 10, "tue": 10}, "another": {}}')
    assert "is not used" not in arena("rejudge", arena.log, "--references", path).stderr
