"""Sessions are scored together only where they met the same conditions."""

import pytest

from arena.recording.recorder import create_log
from replays import events as e
from replays.scoring.scoreboard import warnings
from replays.scoring.scores import score
from replays.settings import Entrant, Model, Settings
from replays.state.experiment import open_experiment
from sandboxes.spec import Resources

ENTRANTS = Entrant(name="mine", agent="command"), Entrant(name="cli", agent="codex")
VERSIONS = {"code of mine": "aaaa", "codex": "1.0", "selector": "first", "trio": "1.0"}


def started(kind=e.RunStarted, versions={}, **settings):
    return None, kind(Settings(entrants=ENTRANTS, **settings), VERSIONS | versions, {})


def scores(folder, *logs):
    for number, log in enumerate(logs):
        create_log(folder / str(number), log)
    with open_experiment(sorted(folder.iterdir())) as experiment:
        return score(experiment.state, experiment.head)


@pytest.mark.parametrize(
    ("change", "pooled"),
    [
        ({"versions": {"code of mine": "bbbb"}}, {"cli"}),
        ({"versions": {"codex": "2.0"}}, {"mine"}),
        ({"versions": {"selector": "second"}}, set()),
        ({"resources": Resources(cpus=1)}, set()),
        ({"review_model": Model(name="openai/a")}, set()),
        ({"versions": {"trio": "2.0"}, "concurrency": 1, "sandbox": "qemu"}, {"mine", "cli"}),
    ],
)
def test_what_bears_on_a_score_keeps_logs_apart(tmp_path, change, pooled):
    names = {one.name for one in scores(tmp_path, [started()], [started(**change)]).entrants}
    assert names & {"mine", "cli"} == pooled


def test_code_that_changed_before_a_resume_is_told_beside_the_scores(tmp_path):
    resumed = started(e.RunResumed, {"code of mine": "bbbb"})
    assert list(warnings(scores(tmp_path, [started(), resumed]))) == [
        "mine: these scores mix versions (code of mine), as the run was resumed after a change."
    ]
