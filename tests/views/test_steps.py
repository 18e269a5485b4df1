"""What a replay's steps say of milestones, files and candidates."""

from replays import events as e
from replays.log import open_log
from replays.views.replay.cards import blocks
from replays.views.replay.session import Replay
from tests.analysis.story import ask, deliver, files, plans, run, verdict, write_log

SOLVER = "m = cp_model.CpModel()\nassert load <= 50\n"
PLANS = {f"/output/{case}.json": "[1]" for case in ("mon", "tue")}


def steps(tmp_path, *events):
    with open_log(write_log(tmp_path / "run.db", [("x", "a", list(events))])) as log:
        return [(step.milestones, blocks(step)) for step in Replay(log, "1").steps]


def test_no_check_is_shown_before_the_code_and_the_codes_diff_comes_before_the_plans(tmp_path):
    started, finished = run("ask 'Anything?'; python s.py")
    found = steps(tmp_path, started, ask(), files(PLANS | {"/workspace/s.py": SOLVER}), finished)
    shown = [name for milestones, _ in found for name in milestones]
    assert shown == ["code_written", "solver_run", "complete_candidate", "checked"]
    assert found[-1][1][0].label == "Added /workspace/s.py"


def test_a_plan_from_before_a_notice_is_not_called_infeasible(tmp_path):
    notice, judged = e.FactAmended("weight", "Now 40."), e.CandidateJudged(5, verdict("weight"))
    _, (_, draft), *_ = steps(tmp_path, plans("a"), notice, deliver(20), judged)
    assert "superseded: it breaks only weight, which a later notice changed" in [block.text for block in draft]
