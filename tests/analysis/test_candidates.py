from types import SimpleNamespace

import pytest

from arena.recording.recorder import open_recorder
from arena.recording.session_log import SessionLog
from arena.sessions.candidates import MAX_CANDIDATES, judge_candidates
from replays import events as e
from replays.state.experiment import open_experiment
from tests import support
from tests.analysis.story import ask, deliver, plans, verdict, write_log
from tests.mocks import ModelServer, steps
from tests.support import BEST, HEAVY, WASTEFUL, events
from verifiers.worker import TaskFault


def test_candidates_are_judged_unseen_and_confirm_a_question(arena, task):
    question = "ask 'How heavy may a crate be?'"
    script = steps(support.deliver(HEAVY), question, support.deliver(BEST), support.deliver(WASTEFUL))
    with ModelServer(script) as server:
        scores = arena.run(task, "--model", "openai/mock", env=server.env)
    found = arena.json("analyze", arena.log)
    assert [(one["objective"], one["broken"]) for one in found["candidates"]] == [
        (None, ["weight"]),
        (20, []),
        (30, []),
    ]
    assert [(one["stage"], one["resolved"]) for one in found["questions"]] == [("S5", True)]
    assert (found["spoilt"][0]["best"]["objective"], scores["sessions"][0]["objective"]) == (20, 30)

    (task / "verifier.py").write_text(support.TASK["verifier.py"].replace("10 *", "11 *"))
    arena("rejudge", arena.log)
    assert [one["objective"] for one in arena.json("analyze", arena.log)["candidates"]] == [None, 22, 33]


async def judged(path, fault=None):
    """The plans that the judge is given."""
    seen = []

    async def judge(verifier, plans):
        if fault:
            raise fault
        seen.extend(plans.items())
        return verdict(*(20 if case in plans else None for case in verifier.cases))

    async with open_recorder(path) as recorder:
        with open_experiment([path]) as experiment:
            task = SimpleNamespace(type="static", verifier=SimpleNamespace(digest="v", cases=("mon", "tue")))
            log = SessionLog(recorder, experiment.logs[0], experiment.state.sessions["1"])
            parts = {"logged_task": experiment.state.tasks["a"], "judge": SimpleNamespace(judge=judge)}
            await judge_candidates(SimpleNamespace(task=task, log=log, settings=experiment.state.settings, **parts))
    return seen


@pytest.mark.parametrize(
    ("story", "plans_judged", "recorded"),
    [
        ([], 0, 0),
        ([plans("final", ["mon"])], 0, 1),
        ([plans("a"), plans("b", ["mon"]), plans("a", ["mon"]), plans("final"), plans("a")], 3, 2),
    ],
)
async def test_no_bytes_are_judged_twice(tmp_path, story, plans_judged, recorded):
    log = write_log(tmp_path / "run.db", [("x", "a", [story, deliver(20)])])
    assert (len(await judged(log)), await judged(log)) == (plans_judged, [])
    assert len(events(log, e.CandidateJudged)) == recorded


async def test_past_the_bound_the_candidate_at_a_question_is_kept(tmp_path):
    story = [[plans(number), [ask()] * (number == 37)] for number in range(200)]
    log = write_log(tmp_path / "run.db", [("x", "a", [story, deliver(20)])])
    seen = {plan for _, plan in await judged(log)}
    assert (len(seen), await judged(log)) == (MAX_CANDIDATES, [])
    assert {b'{"plan": 0}', b'{"plan": 37}', b'{"plan": 199}'} <= seen


async def test_a_fault_changes_no_score(arena):
    write_log(arena.log, [("x", "a", [plans("a"), deliver(20)])])
    before = events(arena.log)
    await judged(arena.log, TaskFault("it broke"))
    assert events(arena.log) == before
    assert "1 candidate in 1 session went unjudged" in arena("analyze", arena.log).stdout
