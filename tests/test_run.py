import pytest

from tests.support import BEST, HEAVY, WASTEFUL, deliver


@pytest.mark.parametrize(
    ("command", "outcome", "quality"),
    [
        (deliver(BEST), "feasible", 1.0),
        (deliver(WASTEFUL), "feasible", 2 / 3),
        (deliver(HEAVY), "infeasible", None),
        (f"echo '{BEST}' > /output/mon.json", "not_submitted", None),
    ],
)
def test_outcomes(arena, task, command, outcome, quality):
    [session] = arena.run(task, "--agent-command", command)["sessions"]
    assert (session["outcome"], session["quality"]) == (outcome, quality)
