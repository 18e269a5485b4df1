import pytest

from tests.kills import kill_and_resume


@pytest.mark.parametrize("kills", [4, pytest.param(20, marks=pytest.mark.slow)])
def test_a_run_killed_at_random_resumes_to_the_same_scores(arena, task, kills):
    kill_and_resume(arena, task, kills, seed=kills)
