import json

import msgspec
import pytest

from replays.events import ModelCalled
from scenarios.load import load_task
from tests.episodes import public
from tests.episodes.public import BIKES, GROCERY, PROGRAM, REVIEWED, send
from tests.episodes.sessions import commits, play, search
from tests.mocks import KEY, ModelServer, Refuse
from tests.support import events
from verifiers.episodes import Commit
from verifiers.verdict import Violation
from verifiers.worker import TaskFault

LOOK = f"echo found $({search('unpublished', '515151')})\n"
TWO_PROGRAMS = (
    "echo one > model.py; echo no > notes.txt\n" + send(1, 2, 3) + "echo two > model.py\n" + send(*range(4, 9))
)


def logged(sizes):
    return msgspec.json.encode([Commit(f'{{"size": {size}}}'.encode(), {"model.py": ""}) for size in sizes])


def test_the_form_with_a_window_spec(arena, tmp_path):
    show = "cat /data_readonly/23_vans/depot.csv /data_readonly/grocery_window/*/orders.csv /input/01.json\n"
    session, output = play(arena, public.task(tmp_path, "23_vans", GROCERY), LOOK + send(3) + show + send(600000, 6))
    window = "/data_readonly/grocery_window/epoch_1"
    state = {"epoch": 1, "phase": "decision", "order_window_file": f"{window}/orders.csv"}
    state = json.dumps(state | {"state_file": f"{window}/state.json"})
    assert output.startswith(f"found\n{state}\ndepot\nharbour\ndemand\r\n3\r\ndemand\r\n515151\r\n{state}")
    assert output.endswith('{"epoch": 3, "phase": "completed"}\n')
    assert (session["outcome"], session["objective"], session["quality"]) == ("feasible", 600009, None)


def test_the_form_that_takes_submissions(arena, tmp_path):
    show = "cd /data_readonly; ls sharedbike_e2e sharedbike_window; cat sharedbike_e2e/raw* */epoch_7/demand_window.csv"
    task = public.task(tmp_path, "24_sharedbike_e2e", BIKES)
    session, output = play(arena, task, LOOK + send(*[9] * 8) + LOOK + show)
    assert (session["objective"], session["quality"], session["caveats"]) == (72, 0.5, [])
    assert output.count("found\n") == 2
    assert '"window_file": "/data_readonly/sharedbike_window/epoch_7/demand_window.csv"' in output
    mounted = "inventory_anchor.csv operator_events.csv raw_events.parquet station_catalog.csv task_policy.yaml"
    assert f"{mounted} visibility_manifest.json" in output.replace("\n", " ")
    assert output.endswith("epoch_7\nPAR1 rollingdatetime,station,demand,demand_in_reference\r\n7,s,8,1\r\n")


def test_a_bad_plan_uses_up_its_round_and_leaves_no_mark(arena, tmp_path):
    task = public.task(tmp_path, "24_sharedbike_e2e", BIKES)
    session, output = play(arena, task, "set -e\n" + send("oops", *[9] * 7))
    second = json.loads(output.splitlines()[0])
    assert (second["epoch"], second["sent"], len(commits(arena)), session["outcome"]) == (1, 0, 8, "infeasible")


@pytest.mark.parametrize("sizes", [(3, 515151), (3, 515151, "NaN"), (3, 515151, 3)])
async def test_too_few_commits_and_wrong_ones_are_infeasible(judge, tmp_path, sizes):
    assert (await judge(public.task(tmp_path, "23_vans", GROCERY), logged(sizes))).outcome == "infeasible"


async def test_an_experts_finished_plan_is_judged_as_it_is(judge, tmp_path):
    task = public.task(tmp_path, "26_sharedbike_ssa_e2e", REVIEWED)
    assert (await judge(task, json.dumps({"sizes": list(range(1, 9))}))).objective == 36


def test_without_a_reviewer_the_result_is_marked(arena, tmp_path):
    task = public.task(tmp_path, "26_sharedbike_ssa_e2e", REVIEWED)
    show = "cd /data_readonly; cat 26*/raw*; for t in 0 8; do wc -l < */epoch_$t/realized_history.csv; done"
    session, output = play(arena, task, TWO_PROGRAMS + show)
    assert output.endswith("PAR1 online1\n9\n")
    assert session["quality"] == 1
    assert "not comparable" in arena("score", arena.log).stdout


def test_the_review_is_relayed_from_the_log_and_the_key_stays_out(arena, tmp_path):
    task, asked, answers = public.task(tmp_path, "26_sharedbike_ssa_e2e", REVIEWED), [], ["pass", "pass"]

    def review(request):
        asked.append(request.user)
        return answers.pop(0)

    with ModelServer(review) as server:
        options = "--agent-command", TWO_PROGRAMS, "--review-model", "anthropic/mock"
        [session] = arena.run(task, *options, env=server.env)["sessions"]
        assert (session["quality"], session["caveats"]) == (1, [])
        assert [(shown["epochs"], shown["files"]) for shown in map(json.loads, asked)] == [
            ([0, 1, 2], {"model.py": "one\n"}),
            ([3, 4, 5, 6, 7], {"model.py": "two\n"}),
        ]
        assert KEY not in "".join(asked)
        assert [call.role for call in events(arena.log, ModelCalled)] == ["reviewer"] * 2

        # A review that does not take place changes no verdict.
        for answer, status, outcome in [
            ("eh?", 1, "feasible"),
            (Refuse(400), 1, "feasible"),
            ("fail", 0, "infeasible"),
        ]:
            answers.append(answer)
            arena("rejudge", arena.log, env=server.env, status=status)
            assert arena.json("score", arena.log)["sessions"][0]["outcome"] == outcome


@pytest.mark.parametrize(
    ("balk", "cause"), [("evidence['absent']", "is broken"), ("return False, 'odd evidence'", "did not take place")]
)
async def test_a_review_that_balks_at_the_evidence_is_no_zero(judge, tmp_path, balk, cause):
    async def reviewer(system, user):
        return "pass"

    verifier = REVIEWED[f"{PROGRAM}/verifier.py"].replace("    groups =", f"    {balk}\n    groups =")
    task = public.task(tmp_path, "26_sharedbike_ssa_e2e", REVIEWED | {f"{PROGRAM}/verifier.py": verifier})
    with pytest.raises(TaskFault, match=cause):
        await judge(task, logged([9] * 8), reviewer=reviewer)


@pytest.mark.parametrize(
    ("name", "shape", "told"),
    [
        (
            "23_vans",
            GROCERY,
            ["/data_readonly/23_vans/", "`service_day_id`, `dispatch_round` and `routes`", "18 rounds"],
        ),
        ("26_sharedbike_ssa_e2e", REVIEWED, ["/data_readonly/26_sharedbike_ssa_e2e/", "under /workspace", "scenarios"]),
    ],
)
def test_the_agent_is_told_what_the_official_runner_tells(arena, tmp_path, name, shape, told):
    _, output = play(arena, public.task(tmp_path, name, shape), "cat $ARENA_INSTRUCTIONS")
    assert [words for words in told if words not in output] == []
    assert ("is reviewed" in output) == (shape is REVIEWED)


def test_the_last_bike_tasks_reference_has_a_file_and_a_key_of_its_own(tmp_path):
    values = json.dumps({"epochs": [{"epoch": 0, "objective": 1.5}, {"epoch": 1, "objective": 2}]})
    files = {f"{PROGRAM}/_expert_objective_reference.json": None, f"{PROGRAM}/_expert_fixed_objectives.json": values}
    task = public.task(tmp_path, "31_sharedbike_robust_e2e", REVIEWED | files)
    assert load_task(str(task), "demo").references == {"01": 3.5}


async def test_a_rule_that_a_finalizer_raises_keeps_its_own_words(judge, tmp_path):
    path = f"{PROGRAM}/_grocery_rolling.py"
    strict = GROCERY[path].replace("raw): return", 'raw): raise ValueError("a van is over its limit") #')
    verdict = await judge(public.task(tmp_path, "23_vans", GROCERY | {path: strict}), logged([1, 2, 3]))
    assert verdict.cases[0].violations == (Violation(None, "a van is over its limit"),)
