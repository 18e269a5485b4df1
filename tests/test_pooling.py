"""Sessions are scored together only where they met the same conditions."""

import pytest

from arena.recording.recorder import create_log
from orsim.ledger import Ledger
from replays import events as e
from replays.scoring.metrics import Trial
from replays.scoring.ranking import places
from replays.scoring.scoreboard import warnings
from replays.scoring.scores import score
from replays.settings import Entrant, Model, Settings
from replays.state.experiment import open_experiment
from sandboxes.spec import Resources

ENTRANTS = Entrant(name="mine", agent="command"), Entrant(name="cli", agent="codex")
VERSIONS = {"code of mine": "aaaa", "codex": "1.0", "selector": "first", "trio": "1.0"}


def started(kind=e.RunStarted, versions={}, entrants=ENTRANTS, **settings):
    return None, kind(Settings(entrants=entrants, **settings), VERSIONS | versions, {})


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
        ({"versions": {"or-arena": "0.9.0"}}, set()),
        ({"versions": {"toolbox ortools": "10.0"}}, set()),
        ({"versions": {"tools of mine": "pyscipopt 6"}}, {"cli"}),
        ({"resources": Resources(cpus=2)}, set()),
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


def test_logs_that_are_kept_apart_say_why(tmp_path):
    old, new = ({"or-arena": arena, "toolbox highspy": highs} for arena, highs in (("0.1.0", "1.9"), ("0.9.0", "2.0")))
    assert next(warnings(scores(tmp_path, [started(versions=old)], [started(versions=new)]))) == (
        'mine: log 1 and log 2 are kept apart: version.or-arena is "0.1.0" and "0.9.0"; '
        'version.toolbox highspy is "1.9" and "2.0".'
    )


def test_another_entrants_version_of_a_task_keeps_nothing_apart(tmp_path):
    def log(entrant, task, digest):
        fields = dict.fromkeys(("scenario", "problem_class", "brief", "source", "verifier"), "")
        fields |= {"type": "static", "direction": "minimize", "size": None, "references": {}, "groups": {}}
        return [started(entrants=(entrant,)), (None, e.TaskLoaded(task, ledger=Ledger(()), digest=digest, **fields))]

    mine, cli = ENTRANTS
    logs = log(mine, "vans", "a"), log(mine, "crates", "a"), log(cli, "crates", "b"), log(cli, "crates", "c")
    assert [one.name for one in scores(tmp_path, *logs).entrants] == ["mine", "cli (log 3)", "cli (log 4)"]


def served(url, name="m", arm="ask", **model):
    model = Model(name="openai/a", base_url=url, endpoint=url, **model)
    return [started(entrants=(Entrant(name=name, agent="shell", model=model, arm=arm),))]


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        (served("http://127.0.0.1:1/v1"), served("http://localhost:1/v1"), ["m"]),
        (served("http://10.0.0.7:1/v1"), served("http://node12:2/v1", key_variable="OTHER"), ["m"]),
        (served("https://one.example/v1"), served("https://two.example/v1"), ["m (log 1)", "m (log 2)"]),
        (served(None, "m [told]", "told"), served(None, "m", "told"), ["m [told]"]),
        (served(None), served(None, "m", "told"), ["m [ask]", "m [told]"]),
    ],
)
def test_an_address_or_a_name_alone_keeps_nothing_apart(tmp_path, first, second, names):
    assert [one.name for one in scores(tmp_path, first, second).entrants] == names


def ranks(**entrants):
    trials = {name: [Trial(task, z > 0, z) for task, z in own.items()] for name, own in entrants.items()}
    return {name: place.rank for name, place in places(trials).items()}


def test_missing_sessions_never_help():
    whole = {"easy": 1, "fair": 0.9, "hard": 0.2}
    assert ranks(a=whole, b={"easy": 1, "fair": 0.9}, c={"easy": 1}) == {"a": 1, "b": 1}
    assert ranks(a=whole, b={"easy": 0.9, "fair": 0.9}, c=whole) == {"a": 1, "b": 3, "c": 1}
    assert ranks(a={"easy": 1}, b={"hard": 1}, c={}) == {}
