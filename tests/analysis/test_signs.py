import pytest

from replays.analysis import signs

TRACEBACK = "Traceback (most recent call last):\nIndexError: list index out of range\n"


@pytest.mark.parametrize(
    ("output", "feedback"),
    [
        (f"round 9 best 4022.5\n{TRACEBACK}", True),
        (f"read 340 orders\n{TRACEBACK}best 1", False),
        ("s.cpp:84:41: runtime error: index 9999 out of bounds", False),
    ],
)
def test_a_crash_is_feedback_only_after_a_result(output, feedback):
    assert signs.gave_feedback(output) is feedback


def test_code_that_summarises_data_is_no_solver_however_it_loops():
    code = "def fit(rows):\n  for lag in range(3):\n    print(rows[rows.age > lag].mean())\n"
    assert signs.purpose(code) == "solver"
    assert signs.purpose(f"{code}print(rows.describe())") is None
